"""What every op accepts as an array or an integer, and that it reads inputs where they lie."""

import array
import contextlib

import numpy as np
import pytest

import cyops
from tests import fuzz
from tests.support import arrays
from tests.support.differential import OPS, call, check
from tests.support.memory import bytes_beyond_result
from tests.support.twice import assert_exact

MATRIX = np.array([[0, 3, 0], [4, 5, 0], [0, 0, 9]], np.int32)
# The arguments after the first that each op cannot do without.
REQUIRED = {
    "boolean_mask": ([True, False, True],),
    "matrix_band_part": (0, 1),
    "matrix_set_diag": (np.int32(7),),
}


class Subclass(np.ndarray):
    pass


class WithArrayMethod:
    def __array__(self, dtype=None, copy=None):
        return MATRIX


class WithArrayInterface:
    __array_interface__ = MATRIX.__array_interface__


class Index:
    def __init__(self, value):
        self.value = value

    def __index__(self):
        return self.value


@pytest.mark.parametrize("name", OPS)
def test_anything_that_numpy_reads_as_an_array(tmp_path, name):
    MATRIX.tofile(tmp_path / "matrix")
    array_likes = [
        MATRIX.tolist(),
        tuple(MATRIX),
        memoryview(MATRIX),
        np.memmap(tmp_path / "matrix", MATRIX.dtype, "r", shape=MATRIX.shape),
        MATRIX.view(Subclass),
        MATRIX.view(np.matrix),
        WithArrayMethod(),
        WithArrayInterface(),
    ]
    for x in array_likes:
        check(name, x, *REQUIRED.get(name, ()))


def test_scalars_and_flat_buffers():
    scalars = (0, 7, True, -0.0, 2j, np.float16("nan"), np.datetime64("NaT", "s"))
    for x in (*scalars, [], range(3), bytearray([0, 3]), array.array("d", [0, 2.5])):
        for name in ("argwhere", "count_nonzero", "find_first", "diag"):
            check(name, x)


def test_every_c_type_behind_an_integer_dtype(rng):
    for code in np.typecodes["AllInteger"]:
        x = arrays.draw(rng, (5, 5), code).view(code)
        for name in ("argwhere", "first_unsorted", "triu"):
            check(name, x)
        check("trace", x, out=np.zeros((), np.ulonglong if code.isupper() else np.longlong))


@pytest.mark.parametrize("integer", [Index, np.int8, np.uint64, np.array])
def test_integers_are_anything_with_index(integer):
    calls = [
        lambda n: cyops.argwhere(MATRIX, limit=n),
        lambda n: cyops.count_nonzero(MATRIX, n),
        lambda n: cyops.count_nonzero(MATRIX, (n,)),
        lambda n: cyops.find_last(MATRIX, n),
        lambda n: cyops.boolean_mask(MATRIX, [True, False, True], n),
        lambda n: cyops.first_unsorted(MATRIX, n),
        lambda n: cyops.trace(MATRIX, n, axis1=n, axis2=0),
        lambda n: cyops.matrix_diag(MATRIX, n),
        lambda n: cyops.matrix_diag_part(MATRIX, n),
        lambda n: cyops.matrix_set_diag(MATRIX, 7, n),
        lambda n: cyops.matrix_band_part(MATRIX, n, n),
        lambda n: cyops.triu(MATRIX, n),
        lambda n: cyops.tril(MATRIX, n),
    ]
    for with_integer in calls:
        assert_exact(with_integer(integer(1)), with_integer(1))


def test_inputs_are_never_changed():
    for case in fuzz.calls_of_ops(seed=3, count=1000):
        inputs = [arg for arg in case.args if isinstance(arg, np.ndarray)]
        before = [(x.tobytes(), x.dtype, x.strides, x.flags.writeable) for x in inputs]
        with np.errstate(all="ignore"), contextlib.suppress(OverflowError):
            call(cyops, case.name, *case.args, **case.kwargs)
        assert [(x.tobytes(), x.dtype, x.strides, x.flags.writeable) for x in inputs] == before


@pytest.mark.parametrize("layout", ["c", "stepped", "swapped-unaligned-fortran", "broadcast-rows"])
def test_no_copy_of_the_input_and_no_mask_is_made(layout):
    x = arrays.arrange(np.zeros((2000, 2000), np.float32), layout)
    rare = (cyops.lazy(x) > 0) | (cyops.lazy(x) < np.arange(-2000, 0))
    calls = [
        lambda: cyops.argwhere(x),
        lambda: cyops.flatnonzero(rare),
        lambda: cyops.count_nonzero(rare, 0),
        lambda: cyops.find_last(rare),
        lambda: cyops.bounding_box(rare),
        lambda: cyops.boolean_mask(x, rare),
        lambda: cyops.where(rare, x, np.float64(1)),
        lambda: cyops.is_non_decreasing(x),
        lambda: cyops.first_unsorted(x, 0),
        lambda: cyops.trace(x),
        lambda: cyops.triu(x),
        lambda: cyops.matrix_set_diag(x, 1),
    ]
    # A mask would take a byte for each element, and the bitmap that some ops keep takes a bit.
    assert [n for n, f in enumerate(calls) if bytes_beyond_result(f) > x.size // 2] == []
