"""Changes of dtype. They are NumPy's, except that a time never wraps."""

from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy import asarray

from .._kernels.engine.time_units import (
    DAYS,
    MAX_TICKS,
    NAT,
    WEEKS,
    changes_unit,
    follows_calendar,
    has_unit,
    tick_ratio,
    ticks_in,
)
from .._kernels.produce.operations import Operation
from .._kernels.types import Array, DType
from .._rules.dtypes import (
    BOOL,
    INT64,
    cached_by_dtypes,
    canonical,
    is_float,
    is_kernel_dtype,
    native,
)
from .._rules.spec import WEAK_TYPES
from .assembler import Assembler, Fault, Value
from .building import node_of
from .nodes import Node, Step, constant


@lru_cache(maxsize=64)
def _negatives_become(source: DType, target: DType) -> str:
    """What NumPy's cast of a negative float to an unsigned type gives on this machine."""
    values = -np.arange(1, 68) * 8
    with np.errstate(all="ignore"):
        cast = values.astype(source).astype(target)
    return "wrapped" if (cast == values.astype(target)).all() else "other" if cast.any() else "zero"


def _may_be_negative(source: DType, target: DType) -> bool:
    return target.kind == "u" and is_float(source)


def has_kernel_cast(source: DType, target: DType) -> bool:
    if not (is_kernel_dtype(source) and is_kernel_dtype(target)):
        return False
    if _may_be_negative(source, target):
        return _negatives_become(source, target) != "other"
    if source.kind not in "mM" or target.kind not in "mM":
        kinds = {source.kind, target.kind}
        return kinds.isdisjoint("mM") or not kinds.isdisjoint("biu")
    to_calendar = follows_calendar(target) and has_unit(source) and not follows_calendar(source)
    return source.kind == target.kind and not to_calendar


def _within(code: Assembler, time: Value, bound: int, fault: Fault) -> Value:
    """NaT passes, as it compares false."""
    below = code.test(Operation.LESS, time, code.constant(-bound, time.dtype))
    above = code.test(Operation.LESS, code.constant(bound, time.dtype), time)
    return code.failing(time, code.test(Operation.OR, below, above), fault)


def _emit_change_of_unit(code: Assembler, time: Value, target: DType) -> Value:
    fault = (OverflowError, f"a time in {time.dtype} does not fit {target}")
    if follows_calendar(time.dtype) and not follows_calendar(target):
        first = WEEKS if np.datetime_data(target)[0] == "W" else DAYS  # days overflow sooner
        time = _within(code, time, MAX_TICKS // tick_ratio(time.dtype, first) - 1, fault)
        time = code.add(Operation.CAST, first, time)
    ratio = tick_ratio(time.dtype, target)
    if ratio.numerator > 1:
        time = _within(code, time, MAX_TICKS // ratio.numerator, fault)
    # As integers, since NumPy's own division wraps near the least time.
    ticks = code.add(Operation.CAST, INT64, time)
    for ufunc, factor in ((np.multiply, ratio.numerator), (np.floor_divide, ratio.denominator)):
        if factor > 1:
            ticks = code.call(ufunc, INT64, ticks, code.constant(min(factor, MAX_TICKS), INT64))
    ticks = code.choose(code.test(Operation.IS_NAN, time), code.constant(NAT, INT64), ticks)
    return code.add(Operation.CAST, target, ticks._replace(faults=time.faults))


def emit_cast(code: Assembler, value: Value, dtype: DType) -> Value:
    """`has_kernel_cast` must hold."""
    if value.dtype == dtype:
        return value
    if dtype == BOOL:
        return code.truth(value)
    if changes_unit(value.dtype, dtype):
        return _emit_change_of_unit(code, value, dtype)
    if _may_be_negative(value.dtype, dtype) and _negatives_become(value.dtype, dtype) == "zero":
        zero = code.constant(0, value.dtype)
        value = code.choose(code.test(Operation.LESS, value, zero), zero, value)
    if dtype.kind in "mM" and value.dtype.kind not in "iu":
        value = code.add(Operation.CAST, INT64, value)
    return code.add(Operation.CAST, dtype, value)


def _astype(array: Array, dtype: DType) -> Array:
    return array.astype(dtype)


@cached_by_dtypes
def _kernel_step(source: DType, target: DType) -> Step | None:
    if not has_kernel_cast(source, target):
        return None
    target, may_fail = canonical(target), changes_unit(source, target)
    build, emit = partial(cast, dtype=target), partial(emit_cast, dtype=target)
    compute = None if may_fail else partial(_astype, dtype=target)
    return Step(str(target), target, build, emit, compute, may_fail=may_fail)


def cast_in_numpy(node: Node, dtype: DType) -> Node:
    """A cast whose result is an array before any kernel runs."""
    build, compute = partial(cast_in_numpy, dtype=dtype), partial(_astype, dtype=dtype)
    may_fail = node.dtype.kind in "OSUT"
    return node_of(Step(str(dtype), dtype, build, None, compute, may_fail=may_fail), node)


def cast(node: Node, dtype: DType) -> Node:
    """The node's values in a dtype that is complete: with its size and its unit."""
    step = _kernel_step(node.dtype, dtype)
    return cast_in_numpy(node, native(dtype)) if step is None else node_of(step, node)


def in_dtype(node: Node, dtype: DType) -> Node:
    return node if native(node.dtype) == dtype else cast(node, dtype)


def astype(node: Node, dtype: Any) -> Node:
    """As `cast`, for whatever ndarray.astype takes."""
    asked = np.dtype(dtype)
    lacks_unit = asked.kind in "mM" and not has_unit(asked)
    if (lacks_unit and node.dtype.kind in "OSUT") or (
        not asked.itemsize and node.dtype.kind in "OT"
    ):
        raise TypeError(f"give {asked} a size or unit, which would else depend on the values")
    return cast(node, np.empty(0, node.dtype).astype(asked).dtype)


def _time_constant(time: np.generic, dtype: DType) -> Node:
    """A time that does not fit keeps its unit, and fails only where it is used."""
    array = asarray(time)
    ticks = int(array.view(INT64))
    if ticks != NAT:
        ticks = ticks_in(ticks, array.dtype, dtype) // 1
        if abs(ticks) > MAX_TICKS:
            return constant(time, array)
    return constant(time, asarray(ticks, INT64).view(dtype))


def constant_in(scalar: Any, dtype: DType) -> Node:
    """A scalar as an argument of a step that promotes it to this dtype."""
    if type(scalar) not in WEAK_TYPES and scalar.dtype.kind == dtype.kind in "mM":
        return _time_constant(scalar, dtype)
    if type(scalar) not in WEAK_TYPES and scalar.dtype == dtype:
        return constant(scalar, asarray(scalar))
    try:
        with np.errstate(all="ignore"):
            is_weak = type(scalar) in WEAK_TYPES
            array = asarray(scalar, dtype) if is_weak else asarray(scalar).astype(dtype)
    except OverflowError:
        raise OverflowError(f"{scalar} does not fit {dtype}") from None
    return constant(scalar, array)
