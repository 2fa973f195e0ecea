"""`out=` in any layout, in place, and overlapping an input in other ways."""

import itertools
import mmap

import numpy as np
import pytest

import cyops
from tests.support import arrays, differential
from tests.support.differential import check, check_into, expect
from tests.support.twice import assert_exact

# Each op whose result may take the place of its matrices, with the arguments that follow them.
IN_PLACE_CALLS = [
    ("triu", 0),
    ("triu", 2),
    ("tril", -1),
    ("tril", 10**30),
    ("matrix_band_part", 1, 2),
    ("matrix_band_part", 0, 0),
    ("matrix_set_diag", True, 0),
    ("matrix_set_diag", True, -1),
]


def calls_with_out(rng, dtype, shape=(5, 6, 7)):
    """Return a call of each op that takes `out`, as a name followed by the arguments."""
    x, y = arrays.draw(rng, (2, *shape), dtype)
    return [
        ("where", arrays.hits(rng, shape), x, y),
        ("trace", x, 1),
        ("diag", x[:2, 0]),
        ("diag_part", arrays.draw(rng, (3, 4, 3, 4), dtype)),
        ("matrix_diag", x[0], -1),
        ("matrix_diag_part", x, -1),
        ("matrix_set_diag", x, y[..., 0, :1], 1),
        ("matrix_band_part", x, 1, 2),
        ("triu", x, 1),
        ("tril", x[0, 0]),
    ]


def test_out_in_every_layout(engine, rng):
    for dtype, layout in itertools.product(arrays.ONE_PER_WIDTH, arrays.WRITEABLE_LAYOUTS):
        for call in calls_with_out(rng, dtype) + calls_with_out(rng, dtype, (3, 17, 35)):
            check_into(layout, *call)


def test_out_of_every_dtype(rng):
    for dtype in arrays.DTYPES:
        for name, *args in calls_with_out(rng, dtype):
            if (name, dtype.kind) != ("trace", "M"):
                check_into("stepped", name, *args)


def test_zero_dimensional_empty_and_many_axes(rng):
    check_into("c", "trace", np.eye(3))
    check_into("c", "where", True, np.float32(1), 2)
    for shape, layout in itertools.product(arrays.AWKWARD_SHAPES, ("c", "flipped-fortran")):
        x = arrays.draw(rng, shape, np.float32)
        check_into(layout, "where", arrays.hits(rng, shape), x, 0)
        if x.ndim >= 2:
            for name in ("trace", "triu", "matrix_diag_part"):
                check_into(layout, name, x)


def test_out_may_be_a_subclass_such_as_a_memmap(tmp_path):
    out = np.memmap(tmp_path / "out", np.float64, "w+", shape=(3, 3))
    check("triu", np.ones((3, 3)), out=out)


def test_out_may_interleave_its_axes_without_overlapping_itself():
    # Offsets 2i + 3j are all distinct for i < 3, though neither stride spans the other axis.
    out = np.lib.stride_tricks.as_strided(np.zeros(14), (3, 4), (2 * 8, 3 * 8))
    check("triu", np.ones((3, 4)), out=out)


def test_matrices_in_place(engine, rng):
    shapes = ((40, 3, 3), (2, 9, 5), (37, 70))
    dtypes = itertools.cycle(arrays.NUMBERS)
    for shape, layout in itertools.product(shapes, arrays.WRITEABLE_LAYOUTS):
        for name, *args in IN_PLACE_CALLS:
            x = arrays.arrange(arrays.draw(rng, shape, next(dtypes)), layout)
            check(name, x, *args, out=x)
            arrays.assert_gaps_intact(x)


@pytest.mark.skipif(not hasattr(mmap, "MADV_NOHUGEPAGE"), reason="counts Linux's page faults")
def test_matrix_set_diag_in_place_touches_only_the_diagonal():
    resource = pytest.importorskip("resource")
    pages = 50_000
    memory = mmap.mmap(-1, pages * mmap.PAGESIZE, mmap.MAP_PRIVATE)
    memory.madvise(mmap.MADV_NOHUGEPAGE)
    x = np.frombuffer(memory, np.uint8).reshape(4, -1)
    # A fresh page faults when it is first touched, even to be rewritten with the same values.
    faults_before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    cyops.matrix_set_diag(x, 7, out=x)
    assert resource.getrusage(resource.RUSAGE_SELF).ru_minflt - faults_before < pages // 10
    assert x.diagonal().tolist() == [7] * 4


def test_where_in_place_of_any_operand(engine, rng):
    for dtype, layout in itertools.product(arrays.ONE_PER_WIDTH, arrays.WRITEABLE_LAYOUTS):
        for position in range(3):
            operands = [arrays.arrange(arrays.hits(rng, (9, 41), dtype), layout) for _ in range(3)]
            check("where", *operands, out=operands[position])


OVERLAPPING_VIEWS = {
    "same": lambda buffer: buffer[1:-1],
    "ahead": lambda buffer: buffer[2:],
    "behind": lambda buffer: buffer[:-2],
    "reversed": lambda buffer: buffer[-2:0:-1, ::-1],
    "transposed": lambda buffer: buffer[1:-1].T,
    "first-row-repeated": lambda buffer: np.broadcast_to(buffer[1], buffer[1:-1].shape),
    "other-byte-order": lambda buffer: buffer[1:-1].view(buffer.dtype.newbyteorder()),
}


@pytest.mark.parametrize("view", OVERLAPPING_VIEWS.values(), ids=OVERLAPPING_VIEWS)
def test_an_input_that_overlaps_out_is_read_as_it_was(engine, rng, view):
    mask, other = arrays.hits(rng, (40, 40)), arrays.draw(rng, (40, 40), np.int32)
    calls = [
        lambda x: ("where", mask, x, other),
        lambda x: ("where", mask, other, x),
        lambda x: ("where", x, other, 5),
        lambda x: ("where", lambda lazy: lazy(x) > 0, other, 5),
        lambda x: ("where", lambda lazy: mask & ~(lazy(other) < x), other, x),
        lambda x: ("where", lambda lazy: lazy(other) > x[0, :1].reshape(()), 5, other),
        lambda x: ("triu", x, 1),
        lambda x: ("tril", x[3]),
        lambda x: ("matrix_band_part", x, 3, 5),
        lambda x: ("matrix_set_diag", x, x[-1], 0),
        lambda x: ("matrix_set_diag", other, x[:, 0], 0),
        lambda x: ("matrix_diag", x[0]),
        lambda x: ("diag", x[:, 5]),
    ]
    for call in calls:
        buffer = arrays.draw(rng, (42, 40), np.int32)
        check(*call(view(buffer)), out=buffer[1:-1])


def test_a_smaller_result_may_land_inside_its_input(engine, rng):
    cases = [
        ("trace", lambda x: x[::-1, 0, 0]),
        ("trace", lambda x: x.ravel()[-len(x) :]),
        ("matrix_diag_part", lambda x: x[::-1, 0]),
        ("matrix_diag_part", lambda x: x[:, -1, ::-1]),
    ]
    for name, part in cases:
        x = arrays.draw(rng, (300, 3, 3), np.int64)
        check(name, x, out=part(x))
    x = arrays.draw(rng, (70, 70), np.int64)
    check("diag_part", x, out=x[-1, ::-1])


def test_out_may_share_memory_with_an_input_of_another_width(engine, rng):
    out = arrays.draw(rng, 1000, np.int32)
    check("where", out.view(bool)[:1000], out.view(np.int8)[:1000], np.int32(7), out=out)


def test_a_failing_call_writes_nothing(engine):
    x = np.zeros((500, 3, 3), np.uint8)
    v = np.ones((500, 3), np.int64)
    v[-1, -1] = 256
    for out in (x, np.full_like(x, 9)):
        before = out.copy()
        with pytest.raises(OverflowError, match=r"^matrix_set_diag.*256"):
            cyops.matrix_set_diag(x, v, out=out)
        assert_exact(out, before)


def unusable_outs(shape, dtype):
    """Return the ways to get `out` wrong: the array, the error and what its message shows."""
    read_only = arrays.blank(shape, dtype)
    read_only.flags.writeable = False
    strides = (0, *read_only.strides[1:])
    repeated = np.lib.stride_tricks.as_strided(arrays.blank(shape, dtype), strides=strides)
    longer = (*shape[:-1], shape[-1] + 1)
    unusable = [
        (arrays.blank(longer, dtype), ValueError, str(longer)),
        (arrays.blank((1, *shape), dtype), ValueError, str((1, *shape))),
        (arrays.blank(shape, np.float64), TypeError, "float64"),
        (arrays.blank(shape, np.int32), TypeError, "int32"),
        (read_only, ValueError, "out"),
        (repeated, ValueError, "overlap"),
        (read_only.tolist(), TypeError, "list"),
    ]
    if len(shape) > 1:
        strides = (dtype.itemsize,) * len(shape)
        windows = np.lib.stride_tricks.as_strided(arrays.blank(shape, dtype), strides=strides)
        unusable.append((windows, ValueError, "overlap"))
    return unusable


def test_an_unusable_out_is_refused_and_left_untouched(rng):
    for name, *args in calls_with_out(rng, np.float32):
        result = expect(name, *args)
        for out, error, shown in unusable_outs(result.shape, result.dtype):
            before = np.array(out)
            with pytest.raises(error, match=rf"^{name}\b") as raised:
                getattr(cyops, name)(*args, out=out)
            assert shown in str(raised.value)
            arrays.assert_same_values(np.array(out), before)


def test_out_may_have_either_byte_order(engine, rng):
    for dtype in (np.int16, np.float32, np.complex128, arrays.TIMEDELTA):
        for name, *args in calls_with_out(rng, dtype):
            expected = expect(name, *args)
            out = arrays.blank(expected.shape, expected.dtype.newbyteorder(), "stepped")
            assert differential.call(cyops, name, *args, out=out) is out
            arrays.assert_same_values(
                out.astype(expected.dtype), np.asarray(expected), any_nan=True
            )


def test_swapped_data_is_changed_in_place(engine, rng):
    values = arrays.draw(rng, (3, 9, 9), np.float32, special=False)
    for name, *args in IN_PLACE_CALLS:
        x = arrays.byte_swapped(values)
        getattr(cyops, name)(x, *args, out=x)
        arrays.assert_same_values(x.astype(np.float32), expect(name, values, *args))
    x = arrays.byte_swapped(values)
    cyops.where(cyops.lazy(x) < 0, 0, x, out=x)
    np.testing.assert_array_equal(x, np.maximum(values, 0))


def test_large_arrays(default_tiles, rng):
    for shape in ((20_001, 3, 3), (503, 503)):
        values = arrays.draw(rng, shape, np.float32)
        check_into("fortran", "where", arrays.hits(rng, shape), values, 0)
        check_into("unaligned", "triu", values)
        for name, *args in IN_PLACE_CALLS:
            x = values.copy()
            check(name, x, *args, out=x)
        check("tril", values.mT, out=values)
