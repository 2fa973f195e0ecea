"""A ufunc's call with `out=`, its reductions under a condition, and its other methods."""

import numpy as np
import pytest

import cyops
from tests.support import arrays
from tests.support.numpy_calls import bare, computed, method, on_kernels, ours, refused, twice

GRID = np.array([[3.0, np.nan, -1.0], [0.0, 5.0, 2.0]])
COUNTS = np.array([[3, 9, -1], [0, 5, 2]], np.int16)


def positive(lazy):
    return lazy(GRID) > 0


@pytest.mark.parametrize("where", [True, False, positive, [True, False, True]])
def test_a_call_with_out(where):
    for dtype in ("f8", "f4", ">f8", "c16"):
        out = np.full((2, 3), 7, dtype)
        ours(np.add, bare(GRID), COUNTS, out=out, where=where)
        ours(np.sqrt, computed(COUNTS[1]), out=out, where=where)
        ours(np.greater, 2, bare(GRID), out=out, where=where)
    ours(np.multiply, bare(COUNTS), 1.5, out=COUNTS, where=where, casting="unsafe")


def test_a_call_whose_only_lazy_argument_is_where():
    ours(np.divide, COUNTS, GRID, out=np.zeros((2, 3)), where=positive)
    ours(np.add, 1, 2.5, out=np.zeros((2, 3)), where=positive)


def test_an_element_that_is_left_out_raises_nothing():
    ours(np.power, 2, bare(COUNTS), out=np.zeros_like(COUNTS), where=COUNTS >= 0)


def test_an_error_half_way_is_not_retried_on_what_was_written():
    x = np.full(100_000, 2)
    x[-1] = -1
    with on_kernels(), pytest.raises(ValueError, match="negative"):
        np.power(-1, cyops.lazy(x), out=x)


@pytest.mark.parametrize("layout", arrays.WRITEABLE_LAYOUTS)
def test_in_place_operators_of_an_array(layout):
    mask, total = arrays.arrange(COUNTS > 0, layout), arrays.arrange(GRID.copy(), layout)
    before = mask, total
    with on_kernels():
        mask &= cyops.lazy(GRID) > 2
        mask |= cyops.lazy(COUNTS[0]) < 0
        total += 2 * cyops.lazy(total[::-1])
    assert mask is before[0] and total is before[1]
    np.testing.assert_array_equal(mask, (COUNTS > 0) & (GRID > 2) | (COUNTS[0] < 0))
    np.testing.assert_array_equal(total, GRID + 2 * GRID[::-1])


def test_what_numpy_does_with_out_is_never_refused():
    twice(np.bitwise_or, COUNTS, positive, out=COUNTS)
    twice(np.add, bare(GRID), 1, out=np.zeros((2, 3), object))
    twice(np.add, bare(COUNTS), 32767, out=np.zeros((2, 3), int), dtype=int)
    twice(np.add, bare(np.array(["a"])), "b", out=np.zeros(1, "U2"))
    twice(np.matmul, bare(COUNTS), computed(COUNTS.T), out=np.zeros((2, 2), int))


def test_a_bad_out_raises_numpys_error_and_is_untouched():
    refused(np.add, bare(GRID), 1, out=np.zeros(3))
    refused(np.add, bare(GRID), 1, out=np.zeros((2, 3), int))
    refused(np.add, bare(GRID), 1, out=np.zeros((2, 3), "f4"), casting="safe")
    refused(np.add, bare(COUNTS), 2**40, out=COUNTS)
    refused(np.add, bare(GRID), 1, out=np.zeros((2, 3)), where=bare(COUNTS))
    refused(np.equal, bare(np.array(["a"])), 1, out=np.zeros(1, bool))
    out = np.zeros((2, 3))
    out.flags.writeable = False
    with pytest.raises(ValueError, match="output array is read-only"):
        np.add(cyops.lazy(GRID), 1, out=out)
    assert not out.any()


@pytest.mark.parametrize("name", ["add", "minimum", "maximum", "fmin", "fmax"])
def test_reductions_under_a_condition(name):
    reduce = getattr(np, name).reduce
    for x in (GRID, COUNTS, COUNTS > 2, bare(GRID), COUNTS.tolist()):
        ours(reduce, x, where=positive, initial=1)
        ours(reduce, x, None, where=positive, initial=1, keepdims=True)
        twice(reduce, x, 1, where=positive, must_be_ours=True)
        twice(reduce, x, 1, "f4", np.zeros(2, "f4"), where=positive, initial=0)
    ours(reduce, bare(COUNTS))


def test_methods_of_a_plain_array_under_a_condition():
    for name in ("sum", "any", "all"):
        ours(method(name), COUNTS, where=positive)
        ours(getattr(np, name), COUNTS, 0, where=positive)
    for function in (method("max"), np.min, np.nanmax):
        ours(function, GRID, where=positive, initial=4)
    for function in (np.mean, np.var, np.std):
        ours(function, COUNTS, 1, where=positive, roundings=4)
    for function in (method("mean"), method("std"), np.nanmean, np.nanvar, np.nansum, np.prod):
        twice(function, GRID, 1, where=positive, roundings=4)


def test_a_memory_map_counts_as_plain(tmp_path):
    mapped = np.memmap(tmp_path / "counts", COUNTS.dtype, "w+", shape=COUNTS.shape)
    mapped[...] = COUNTS
    ours(method("sum"), mapped, 0, where=positive)
    ours(np.where, positive, mapped, 0)


def test_other_methods_give_finished_values():
    twice(np.multiply.reduce, computed(COUNTS))
    twice(np.add.accumulate, positive, 1)
    twice(np.add.reduceat, computed(COUNTS[0]), bare(np.array([0, 2])))
    twice(np.subtract.outer, computed(COUNTS), bare(GRID))
    twice(np.divmod, computed(COUNTS), 2)
    twice(np.add, bare(COUNTS), 1, dtype="f4")


WRITES = {
    "out": lambda x: np.add(x, 1, out=x),
    "out by position": lambda x: np.cumsum([1.0, 2.0], 0, None, x),
    "out of a function in C": lambda x: np.dot(np.eye(2), [5.0, 6.0], x),
    "out of a reduction": lambda x: np.sum(np.ones((3, 2)), 0, out=x),
    "out of a method": lambda x: cyops.lazy(np.ones((3, 2))).sum(0, None, x),
    "clip": lambda x: np.clip(x, 5, 6, out=x),
    "at": lambda x: np.add.at(x, [0, 0], 1),
    "copyto": lambda x: np.copyto(x, 7),
    "putmask": lambda x: np.putmask(x, [True, False], 7),
    "put": lambda x: np.put(a=x, ind=0, v=7),
    "place": lambda x: np.place(x, [True, False], 7),
}


@pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
def test_a_write_reaches_a_wrapped_array_and_is_never_lost(write):
    x, expected = np.zeros(2), np.zeros(2)
    write(expected)
    write(cyops.lazy(x))
    assert x.tolist() == expected.tolist() != [0, 0]
    with pytest.raises(TypeError, match="no memory to write to"):
        write(cyops.lazy(x) + 1)
