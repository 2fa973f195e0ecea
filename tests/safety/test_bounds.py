"""Kernels touch no memory but their operands', and no more of that than they need."""

import pytest

import cyops
from cyops import _runtime, lazy
from tests.safety import fenced_fuzz
from tests.support import arrays
from tests.support.differential import check, check_into, expect
from tests.support.fences import ENDS, PAGE, READ_ONLY, fenced, pages, protect
from tests.support.isolation import run_code
from tests.support.kernel_calls import calls_with_out, every_call

LAYOUTS = ("c", "fortran", "stepped", "reversed", "sliced-rows", "record-field", "byte-swapped")
# Tiny matrices, rows that end inside a vector, and rows of several words.
SHAPES = ((23, 3, 3), (2, 17, 19), (1, 2, 131))


@pytest.mark.parametrize(("end", "step"), [("low", -1), ("high", 3)])
def test_one_byte_beyond_a_fence_is_fatal(end, step):
    code = f"""
        import os, numpy as np
        from tests.support.fences import fenced
        if os.name == "posix":
            import resource
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        else:
            import ctypes
            ctypes.windll.kernel32.SetErrorMode(2)  # no dialog about the crash
        x = fenced(np.ones(3, np.uint8), {end!r})
        np.lib.stride_tricks.as_strided(x, (2,), ({step},))[1]
    """
    with pytest.raises(AssertionError, match=r"Segmentation fault|Bus error|access violation|SEGV"):
        run_code(code)


@pytest.mark.parametrize("end", ENDS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_inputs_against_a_guard_page(engine, rng, layout, end):
    def place(x):
        return fenced(arrays.arrange(x, layout), end)

    # Leaves read contiguous input directly, and have one loop a dtype; gathers have one a width.
    for dtype in (*arrays.NUMBERS, arrays.TIMEDELTA) if layout == "c" else arrays.ONE_PER_WIDTH:
        for shape in SHAPES:
            for call in every_call(rng, shape, dtype, place):
                check(*call)


def test_random_calls_against_guard_pages():
    fenced_fuzz.run(seed=1, numbers=range(1500))


@pytest.mark.parametrize("dtype", arrays.ONE_PER_WIDTH, ids=str)
def test_nothing_is_written_around_out(engine, rng, dtype):
    for shape in SHAPES:
        x, other = (arrays.draw(rng, shape, dtype) for _ in range(2))
        diagonal = arrays.draw(rng, (shape[0], min(shape[1:])), dtype)
        for call in calls_with_out(x, other, arrays.hits(rng, shape), diagonal):
            expected = expect(*call)
            for end in ENDS:
                check(*call, out=fenced(arrays.blank(expected.shape, expected.dtype), end))
            for canaries_in_gaps in ("sliced-rows", "flipped-fortran", "record-field"):
                check_into(canaries_in_gaps, *call)


@pytest.mark.parametrize("dtype", arrays.ONE_PER_WIDTH, ids=str)
@pytest.mark.parametrize(
    ("call", "kept_rows"),
    [
        (("matrix_set_diag", 7, -2), slice(0, 2)),
        (("triu", -1), slice(0, 2)),
        (("tril", PAGE - 3), slice(2, 4)),
        (("matrix_band_part", 1, -1), slice(0, 2)),
    ],
    ids=["matrix_set_diag", "triu", "tril", "matrix_band_part"],
)
def test_in_place_ops_write_only_what_changes(engine, dtype, call, kept_rows):
    x = pages(4 * PAGE * dtype.itemsize).view(dtype).reshape(4, PAGE)
    x[...] = 1
    protect(x[kept_rows], READ_ONLY)
    check(call[0], x, *call[1:], out=x)


@pytest.mark.parametrize("dtype", arrays.ONE_PER_WIDTH, ids=str)
def test_diagonal_ops_do_not_read_the_rest_of_a_matrix(engine, dtype):
    x = pages(4 * 2 * PAGE * dtype.itemsize).view(dtype).reshape(4, 2 * PAGE)
    for row in x:
        protect(row[PAGE:])
    assert cyops.matrix_set_diag(x, 5, out=x) is x
    assert cyops.trace(x) == 20
    assert cyops.matrix_diag_part(x).tolist() == [5] * 4


@pytest.mark.parametrize("dtype", ["uint8", "float32", "int64"])
@pytest.mark.parametrize("threads", [1, None])
def test_searches_do_not_read_far_past_their_answer(tier, dtype, threads):
    readable = 2**20
    memory = pages(64 * readable)
    protect(memory[readable:-readable])
    x = memory.view(dtype)
    x[[100, 300, -100]] = 1
    rows = x.reshape(-1, 4)
    rows[200] = 1
    with _runtime.forced(threads=threads):
        assert cyops.find_first(x) == cyops.find_first(lazy(x)) == 100
        first = cyops.find_first(lazy(x) > 0)  # pytest's `assert` would name the formula
        assert first == 100
        assert cyops.find_last(x) == x.size - 100
        assert cyops.find_first(rows, axis=0).tolist() == [25, 200, 200, 200]
        assert cyops.first_unsorted(x) == 101
        assert not cyops.is_sorted(x)
        assert not cyops.is_sorted(rows, axis=0).any()
        assert cyops.flatnonzero(x, limit=2).tolist() == [100, 300]
        assert cyops.argwhere(rows, limit=2).tolist() == [[25, 0], [75, 0]]
        assert cyops.nonzero(x, limit=1)[0].tolist() == [100]
