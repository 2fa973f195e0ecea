"""Computes an op's statistics: on the kernels if they take the dtype, or else in NumPy."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from ..._arrays.output import allocate
from ..._expr.nodes import Operand
from ..._kernels.consume.reduce import reduce
from ..._kernels.consume.reducers import Reducer
from ..._kernels.engine.statistic_table import Answer
from ..._rules import reduce as rules
from ..._rules.dtypes import FLOAT32, canonical, is_kernel_dtype, kernel_dtypes_except
from ..._rules.reduce import SUMMARY_FIELDS, Axes, empty_lane_error, has_nan
from ..._rules.spec import Array, DType, Shape
from . import bools, in_numpy
from .intake import selected_arrays
from .sources import selected_source

_REAL = kernel_dtypes_except("complex", "datetime", "timedelta")
# By op, the names of the dtypes that run on the kernels.
ON_KERNELS = {
    "sum": kernel_dtypes_except("datetime"),
    "mean": kernel_dtypes_except("datetime", "timedelta"),
    **dict.fromkeys(("var", "std", "describe"), _REAL),
    **dict.fromkeys(("min", "max", "argmin", "argmax"), kernel_dtypes_except("complex")),
}
_ANSWERS = {
    "count": Answer.COUNT,
    "sum": Answer.SUM,
    "mean": Answer.MEAN,
    "var": Answer.VARIANCE,
    "std": Answer.DEVIATION,
    "min": Answer.MIN,
    "max": Answer.MAX,
    "argmin": Answer.ARGMIN,
    "argmax": Answer.ARGMAX,
}


def statistics_of(op: str) -> tuple[str, ...]:
    return SUMMARY_FIELDS if op == "describe" else (op,)


@lru_cache(maxsize=1024)
def reducer_for(op: str, dtype: DType) -> Reducer | None:
    """None if no kernel takes the dtype. Bools and half floats are widened as they are read."""
    if not (is_kernel_dtype(dtype) and dtype.name.startswith(ON_KERNELS[op])):
        return None
    if dtype.kind == "b":
        dtype = np.dtype(np.uint8)
    elif dtype.itemsize == 2 and has_nan(dtype):
        dtype = FLOAT32
    return Reducer(canonical(dtype), tuple(_ANSWERS[name] for name in statistics_of(op)))


def widened(initial: Array | None, reducer: Reducer) -> Array | None:
    return None if initial is None else initial.astype(reducer.dtype)


def refuse_empty_lanes(op: str, dtype: DType, initial: Array | None) -> None:
    """Call it when there are some. It returns if the op has an answer for them."""
    if op in ("min", "max") and initial is None and not has_nan(dtype):
        raise empty_lane_error(dtype)


class _Description(NamedTuple):
    shape: Shape
    dtype: DType


def _plan(
    op: str, shape: Shape, dtype: DType, where: Any, axis: Any, nan: str, keepdims: bool
) -> tuple[Shape, tuple[DType, ...], Axes, Reducer | None]:
    """The results' shape and dtypes, the reduced axes, and the reducer."""
    x, where = _Description(shape, dtype), where and _Description(*where)
    return *rules.results(op, x, axis, where, nan, keepdims), reducer_for(op, dtype)


# Checking a call again would take as long as reducing 10,000 items.
_known_plan = lru_cache(maxsize=1024)(_plan)


def _holds_plain_integers(axis: Any) -> bool:
    return type(axis) is tuple and {int}.issuperset(map(type, axis))


def compute(
    op: str,
    x: Operand,
    axis: Any,
    where: Operand | None,
    nan: str,
    keepdims: bool,
    ddof: float = 0.0,
    initial: Array | None = None,
) -> Any:
    """The result, or all those of `describe`. `ddof` and `initial` have been checked."""
    # A cache would take (1.0,) for (1,), and could not hash every wrong option.
    is_plain = axis is None or type(axis) is int or _holds_plain_integers(axis)
    plan = _known_plan if is_plain and type(nan) is str and type(keepdims) is bool else _plan
    dtype, selection = x.dtype, None if where is None else (where.shape, where.dtype)
    shape, dtypes, axes, reducer = plan(op, x.shape, dtype, selection, axis, nan, keepdims)
    outs = (
        (allocate(shape, dtypes[0]),)
        if len(dtypes) == 1
        else tuple([allocate(shape, each) for each in dtypes])
    )
    if reducer is None:
        lanes = in_numpy.Lanes(*selected_arrays(x, where, nan), axes)
        for statistic, out in zip(statistics_of(op), outs, strict=True):
            lanes.reduce(statistic, out, ddof, initial)
        has_empty_lane = not lanes.counts.all()
    elif dtype is reducer.dtype and type(x) is ndarray and where is None and nan == "propagate":
        has_empty_lane = reduce(x, axes, reducer, outs, ddof, initial)
    elif dtype.kind == "b" and initial is None and bools.answer(op, outs[0], x, where, axes):
        has_empty_lane = False
    else:
        source = selected_source(x, where, nan, reducer.dtype)
        has_empty_lane = reduce(source, axes, reducer, outs, ddof, widened(initial, reducer))
    if has_empty_lane:
        refuse_empty_lanes(op, dtypes[0], initial)
    if len(outs) == 1:
        return outs[0] if shape else outs[0][()]
    return outs if shape else [out[()] for out in outs]
