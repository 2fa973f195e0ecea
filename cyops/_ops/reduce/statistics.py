"""Computes an op's statistics: on the kernels if they take the dtype, or else in NumPy."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy import ndarray

from ..._arrays.output import allocate
from ..._expr.nodes import Operand
from ..._kernels.consume.reduce import reduce
from ..._kernels.consume.reducers import Reducer
from ..._kernels.engine.statistic_table import Answer
from ..._rules.dtypes import FLOAT32, canonical, is_kernel_dtype, kernel_dtypes_except
from ..._rules.reduce import SUMMARY_FIELDS, Axes, empty_lane_error, has_nan
from ..._rules.spec import Array, DType, Shape
from . import bools, in_numpy
from .intake import selected_arrays, selected_source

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


def refuse_empty_lanes(op: str, dtype: DType, initial: Array | None) -> None:
    """Call it when there are some. It returns if the op has an answer for them."""
    if op in ("min", "max") and initial is None and not has_nan(dtype):
        raise empty_lane_error(dtype)


def fill(
    op: str,
    outs: tuple[Array, ...],
    x: Operand,
    where: Operand | None,
    nan: str,
    axes: Axes,
    ddof: float = 0.0,
    initial: Array | None = None,
) -> None:
    """Write each of the op's statistics to its `out`."""
    reducer = reducer_for(op, x.dtype)
    if reducer is None:
        lanes = in_numpy.Lanes(*selected_arrays(x, where, nan), axes)
        for statistic, out in zip(statistics_of(op), outs, strict=True):
            lanes.reduce(statistic, out, ddof, initial)
        has_empty_lane = not lanes.counts.all()
    elif x.dtype.kind == "b" and initial is None and bools.answer(op, outs[0], x, where, axes):
        return
    else:
        dtype = reducer.dtype
        is_ready = type(x) is ndarray and where is None and nan == "propagate" and x.dtype is dtype
        source: Any = x if is_ready else selected_source(x, where, nan, dtype)
        widened = None if initial is None else initial.astype(dtype)
        has_empty_lane = reduce(source, axes, reducer, outs, ddof, widened)
    if has_empty_lane:
        refuse_empty_lanes(op, outs[0].dtype, initial)


def compute(
    op: str,
    x: Operand,
    where: Operand | None,
    nan: str,
    shape: Shape,
    dtype: DType,
    axes: Axes,
    ddof: float = 0.0,
    initial: Array | None = None,
) -> Any:
    """The result of an op that has one statistic. It takes what the op's rule gives."""
    result = allocate(shape, dtype)
    fill(op, (result,), x, where, nan, axes, ddof, initial)
    return result if shape else result[()]
