"""Calls that are wrong in their shapes, dtypes or options, so both the op and `infer` refuse."""

from typing import NamedTuple

import numpy as np
from numpy.exceptions import AxisError

from tests.support.differential import ORDER_OPS, STATISTICS, describe_call


class BadCall(NamedTuple):
    error: type[Exception]
    shown: str  # The offending value, as the message must give it.
    name: str
    args: tuple
    kwargs: dict

    def __str__(self):
        return describe_call(self.name, *self.args, **self.kwargs)


def _bad(error, shown, names, *args, **kwargs):
    names = [names] if isinstance(names, str) else names
    return [BadCall(error, shown, name, args, kwargs) for name in names]


def _ones(*shape, dtype=np.float64):
    return np.broadcast_to(np.ones((), dtype), shape)


_SCALAR, _VECTOR, _MATRIX = _ones(), _ones(5), _ones(3, 4)
_MASK, _DATES = _ones(3, 4, dtype=bool), _ones(3, 4, dtype="M8[s]")
_FAR = np.datetime64("9999")

_INDEXERS = ("argwhere", "nonzero", "flatnonzero")
_WITH_AXIS = ("count_nonzero", "find_first", "find_last", "find_runs", "longest_run", *ORDER_OPS)
_WITH_OFFSET = ("trace", "matrix_diag", "matrix_diag_part", "triu", "tril")
_REDUCTIONS = (*STATISTICS, "any", "all")
_EXTREMES, _POSITIONS, _SPREADS = ("min", "max"), ("argmin", "argmax"), ("var", "std", "describe")

BAD_CALLS = [
    # Axes
    *_bad(AxisError, "7", _WITH_AXIS, _MATRIX, 7),
    *_bad(AxisError, "2", _WITH_AXIS, _MATRIX, 2),
    *_bad(AxisError, "-3", _WITH_AXIS, _MATRIX, -3),
    *_bad(AxisError, str(10**30), _WITH_AXIS, _MATRIX, 10**30),
    *_bad(AxisError, "0", _WITH_AXIS[1:], _SCALAR, 0),
    *_bad(TypeError, "1.5", _WITH_AXIS, _MATRIX, 1.5),
    *_bad(TypeError, "(0, 1)", _WITH_AXIS[1:], _MATRIX, (0, 1)),
    *_bad(AxisError, "7", "count_nonzero", _MATRIX, (0, 7)),
    *_bad(ValueError, "1", "count_nonzero", _MATRIX, (1, -1)),
    *_bad(AxisError, "7", "boolean_mask", _MATRIX, _MASK[0], 7),
    *_bad(AxisError, "-3", "boolean_mask", _MATRIX, _MASK[0], -3),
    *_bad(AxisError, "7", "trace", _MATRIX, axis1=7),
    *_bad(AxisError, str(-(2**64)), "trace", _MATRIX, axis2=-(2**64)),
    *_bad(ValueError, "1", "trace", _MATRIX, axis1=1, axis2=-1),
    # Indices
    *_bad(ValueError, "-1", _INDEXERS, _MATRIX, limit=-1),
    *_bad(ValueError, str(-(10**30)), _INDEXERS, _MATRIX, limit=-(10**30)),
    *_bad(TypeError, "2.5", _INDEXERS, _MATRIX, limit=2.5),
    *_bad(TypeError, "float32", _INDEXERS, _MATRIX, dtype=np.float32),
    *_bad(TypeError, "bool", _INDEXERS, _MATRIX, dtype=bool),
    *_bad(TypeError, "timedelta64", _INDEXERS, _MATRIX, dtype="m8[s]"),
    *_bad(TypeError, "nonsense", _INDEXERS, _MATRIX, dtype="nonsense"),
    *_bad(OverflowError, "int8", _INDEXERS, np.zeros(129), dtype=np.int8),
    *_bad(OverflowError, "uint8", _INDEXERS, _ones(2, 257), dtype=np.uint8, limit=1),
    *_bad(OverflowError, "int32", _INDEXERS, _ones(2**31 + 1, dtype=bool), dtype=np.int32),
    *_bad(OverflowError, "int8", "flatnonzero", _ones(12, 12), dtype=np.int8),
    *_bad(ValueError, "()", "nonzero", _SCALAR),
    # Runs
    *_bad(ValueError, "0", "find_runs", _MASK, min_length=0),
    *_bad(ValueError, "-3", "find_runs", _MASK, 1, min_length=-3),
    *_bad(TypeError, "2.5", "find_runs", _MASK, min_length=2.5),
    # Selection
    *_bad(ValueError, "(5,)", "where", _MASK, _VECTOR, 0),
    *_bad(ValueError, "(5,)", "where", True, _MATRIX, _VECTOR),
    *_bad(TypeError, "datetime64", "where", _MASK, _DATES, _MATRIX),
    *_bad(OverflowError, "256", "where", _MASK, _ones(4, dtype=np.uint8), 256),
    *_bad(OverflowError, "-1", "where", _MASK, -1, _ones(4, dtype=np.uint64)),
    *_bad(OverflowError, "-129", "where", False, -129, _ones(0, dtype=np.int8)),
    *_bad(OverflowError, str(2**63), "where", _MASK, _ones(4, dtype=np.int64), 2**63),
    *_bad(OverflowError, str(2**70), "where", _MASK, 0, 2**70),
    *_bad(ValueError, "(4,)", "boolean_mask", _MATRIX, _MASK[0]),
    *_bad(ValueError, "(3, 1)", "boolean_mask", _MATRIX, _MASK[:, :1]),
    *_bad(ValueError, "(3, 4)", "boolean_mask", _MATRIX, _MASK, 1),
    *_bad(ValueError, "(3, 4)", "boolean_mask", _ones(3), _MASK),
    *_bad(TypeError, "int64", "boolean_mask", _MATRIX, _ones(3, dtype=np.int64)),
    *_bad(TypeError, "float64", "boolean_mask", _MATRIX, _MATRIX),
    # Order
    *_bad(TypeError, "complex64", ORDER_OPS, _ones(3, dtype=np.complex64)),
    *_bad(TypeError, "complex128", ORDER_OPS, _ones(0, dtype=np.complex128)),
    *_bad(TypeError, "complex", ORDER_OPS, _ones(3, dtype=np.clongdouble)),
    *_bad(ValueError, "first", ORDER_OPS, _VECTOR, nan="first"),
    *_bad(ValueError, "None", ORDER_OPS, _ones(3, dtype=np.int8), nan=None),
    # Reductions
    *_bad(AxisError, "2", _REDUCTIONS, _MATRIX, 2),
    *_bad(AxisError, str(-(10**30)), _REDUCTIONS, _MATRIX, -(10**30)),
    *_bad(AxisError, "1", _REDUCTIONS, _SCALAR, 1),
    *_bad(AxisError, "7", ("sum", "any", *_SPREADS), _MATRIX, (0, 7)),
    *_bad(ValueError, "(1, -1)", ("sum", "all", *_EXTREMES), _MATRIX, (1, -1)),
    *_bad(TypeError, "1.0", _REDUCTIONS, _MATRIX, 1.0),
    *_bad(TypeError, "1.0", _REDUCTIONS, _MATRIX, (1.0,)),
    *_bad(TypeError, "[0, 1]", _REDUCTIONS, _MATRIX, [0, 1]),
    *_bad(TypeError, "(0,)", _POSITIONS, _MATRIX, (0,)),
    *_bad(ValueError, "(5,)", STATISTICS, _MATRIX, where=_ones(5, dtype=bool)),
    *_bad(TypeError, "float64", STATISTICS, _MATRIX, where=_MATRIX),
    *_bad(ValueError, "skip", STATISTICS, _MATRIX, nan="skip"),
    *_bad(ValueError, "['omit']", STATISTICS, _MASK, nan=["omit"]),
    *_bad(TypeError, "complex64", (*_EXTREMES, *_POSITIONS, "describe"), _ones(0, dtype="c8")),
    *_bad(TypeError, "complex", (*_EXTREMES, *_POSITIONS), _ones(3, dtype=np.clongdouble)),
    *_bad(TypeError, "datetime64", ("sum", "mean", *_SPREADS), _DATES),
    *_bad(TypeError, "timedelta64", _SPREADS, _ones(3, dtype="m8[s]")),
    *_bad(TypeError, "U1", ("mean", *_SPREADS), _ones(3, dtype="U1")),
    *_bad(TypeError, "object", "describe", _ones(3, dtype=object)),
    *_bad(TypeError, "'1'", _SPREADS, _MATRIX, ddof="1"),
    *_bad(TypeError, "None", _SPREADS, _MATRIX, ddof=None),
    *_bad(ValueError, "nan", _SPREADS, _MATRIX, ddof=np.nan),
    *_bad(ValueError, "initial", _EXTREMES, _ones(3, 0, dtype=np.int8), 1),
    *_bad(ValueError, "initial", _EXTREMES, _ones(0, dtype=bool)),
    *_bad(ValueError, "(5,)", _EXTREMES, _MATRIX, initial=_VECTOR),
    *_bad(TypeError, "1j", _EXTREMES, _MATRIX, initial=1j),
    *_bad(TypeError, "datetime64", _EXTREMES, _DATES, initial=0),
    *_bad(OverflowError, "-1", _EXTREMES, _ones(3, dtype=np.uint8), initial=np.int64(-1)),
    *_bad(TypeError, "timedelta64", _EXTREMES, _MATRIX, initial=np.timedelta64(5, "s")),
    *_bad(ValueError, "nan", _EXTREMES, _ones(3, dtype=np.int64), initial=np.nan),
    *_bad(OverflowError, "inf", _EXTREMES, _ones(3, dtype=np.int64), initial=np.inf),
    *_bad(OverflowError, "9999", _EXTREMES, _ones(3, dtype="M8[ns]"), initial=_FAR),
    # Diagonals
    *_bad(ValueError, "(5,)", ("triu", "tril"), _MATRIX, fill=_VECTOR),
    *_bad(TypeError, "complex", ("triu", "tril"), _MATRIX, fill=1j),
    *_bad(OverflowError, "2", "matrix_band_part", _MASK, 0, 0, fill=2),
    *_bad(TypeError, "1.5", _WITH_OFFSET, _MATRIX, 1.5),
    *_bad(TypeError, "None", _WITH_OFFSET, _MATRIX, None),
    *_bad(TypeError, "1.5", "matrix_set_diag", _MATRIX, 0, 1.5),
    *_bad(TypeError, "1.5", "matrix_band_part", _MATRIX, 1.5, 0),
    *_bad(TypeError, "1.5", "matrix_band_part", _MATRIX, 0, 1.5),
    *_bad(ValueError, "()", _WITH_OFFSET, _SCALAR),
    *_bad(ValueError, "(5,)", ("trace", "matrix_diag_part", "diag_part"), _VECTOR),
    *_bad(ValueError, "(5,)", "matrix_set_diag", _VECTOR, 0),
    *_bad(ValueError, "(5,)", "matrix_band_part", _VECTOR, 0, 0),
    *_bad(TypeError, "datetime64", "trace", _DATES),
    *_bad(ValueError, "(2, 1, 2, 1)", "diag", _ones(2, 1, 2, 1)),
    *_bad(ValueError, "()", "diag_part", _SCALAR),
    *_bad(ValueError, str((1,) * 8), "diag_part", _ones(*(1,) * 8)),
    *_bad(ValueError, "(3, 4)", "diag_part", _MATRIX),
    *_bad(ValueError, "(2, 2, 2)", "diag_part", _ones(2, 2, 2)),
    *_bad(ValueError, "(2, 3, 3, 2)", "diag_part", _ones(2, 3, 3, 2)),
    *_bad(ValueError, "64", "matrix_diag", _ones(*(1,) * 64)),
    *_bad(ValueError, "(5,)", "matrix_set_diag", _MATRIX, _VECTOR),
    *_bad(ValueError, "(3,)", "matrix_set_diag", _MATRIX, _ones(3), 2),
    *_bad(ValueError, "(2, 3)", "matrix_set_diag", _MATRIX, _ones(2, 3)),
    *_bad(TypeError, "float64", "matrix_set_diag", _ones(3, 3, dtype=np.int64), _ones(3)),
    *_bad(TypeError, "float", "matrix_set_diag", _MASK, 1.0),
    *_bad(TypeError, "complex64", "matrix_set_diag", _MATRIX, _ones(3, dtype=np.complex64)),
    *_bad(TypeError, "datetime64", "matrix_set_diag", _MATRIX, _DATES[:, 0]),
    *_bad(TypeError, "float64", "matrix_set_diag", _DATES, _ones(3)),
]
