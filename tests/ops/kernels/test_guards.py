"""A kernel refuses what the Python layer should never pass it, rather than overrun or misread."""

import ml_dtypes
import numpy as np
import pytest

from cyops._kernels.consume import searches
from cyops._kernels.consume.values import write_values
from cyops._kernels.produce.operations import Operation
from cyops._kernels.produce.program import Program

FLOAT, BOOL = np.dtype(np.float64), np.dtype(bool)


def any_of(n_operands):
    """The program of `x0 | x1 | ...`."""
    steps = [(Operation.LOAD, BOOL, (), 0)]
    for operand in range(1, n_operands):
        steps.append((Operation.LOAD, BOOL, (), operand))
        steps.append((Operation.OR, BOOL, (len(steps) - 2, len(steps) - 1), None))
    return Program(steps, len(steps) - 1, None)


@pytest.mark.parametrize("dtype", [ml_dtypes.float8_e4m3fn, ml_dtypes.int4, "S4", "V2"])
def test_no_other_dtype_is_taken_for_a_kernels(dtype):
    with pytest.raises(TypeError, match="no kernel takes"):
        searches.count(np.zeros(4, dtype))


@pytest.mark.parametrize("dtype", [np.longdouble, np.clongdouble])
def test_a_long_double_has_kernels_only_where_it_is_a_double(dtype):
    x = np.arange(4).astype(dtype)
    if x.dtype in (np.float64, np.complex128):
        assert searches.count(x) == 3
    else:
        with pytest.raises(TypeError, match="no kernel takes"):
            searches.count(x)


def test_a_space_has_room_for_every_operand():
    operands = tuple(np.eye(500, dtype=bool)[:300])
    assert searches.count((any_of(300), operands, (500,))) == 300


def test_operands_must_suit_their_program():
    flags = np.ones(4, bool)
    with pytest.raises(ValueError, match="no operand 2"):
        searches.count((any_of(3), (flags, flags), (4,)))
    with pytest.raises(TypeError, match="does not suit"):
        searches.count((any_of(2), (flags, np.ones(4)), (4,)))
    with pytest.raises(ValueError):
        searches.count((any_of(2), (flags, flags), (5,)))


def test_out_must_suit_its_program():
    source = Program([(Operation.LOAD, FLOAT, (), 0)], None, 0), (np.ones(4),), (4,)
    with pytest.raises(TypeError, match="does not suit"):
        write_values(source, np.empty(4, np.float32))
    with pytest.raises(ValueError):
        write_values(source, np.empty(3))
