"""The six comparisons, with exactly NumPy's truth, and for times exact across units."""

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy import asarray

from .._kernels.engine.time_units import (
    MAX_TICKS,
    NAT,
    changes_unit,
    follows_calendar,
    has_unit,
    ticks_in,
)
from .._kernels.produce.operations import Operation
from .._kernels.types import DType
from .._rules.dtypes import BOOL, FLOAT32, INT64, UINT64, canonical, integer_range, is_kernel_dtype
from .._rules.spec import WEAK_TYPES, Scalar
from .assembler import Assembler, Value
from .building import Term, as_written, node_of
from .casts import constant_in, emit_cast
from .nodes import Node, Step, constant


class _Comparison(NamedTuple):
    function: Callable[[Any, Any], Any]
    mirrored: np.ufunc
    operation: Operation
    swaps: bool = False


COMPARISONS: dict[np.ufunc, _Comparison] = {
    np.less: _Comparison(operator.lt, np.greater, Operation.LESS),
    np.less_equal: _Comparison(operator.le, np.greater_equal, Operation.LESS_EQUAL),
    np.greater: _Comparison(operator.gt, np.less, Operation.LESS, swaps=True),
    np.greater_equal: _Comparison(operator.ge, np.less_equal, Operation.LESS_EQUAL, swaps=True),
    np.equal: _Comparison(operator.eq, np.equal, Operation.EQUAL),
    np.not_equal: _Comparison(operator.ne, np.not_equal, Operation.EQUAL),
}
# Below this size a float64 falls between the same int64s whether or not those are rounded.
_EXACT_IN_FLOAT64 = 2**53


def _emit(ufunc: np.ufunc, dtype: DType, code: Assembler, left: Value, right: Value) -> Value:
    _, _, operation, swaps = COMPARISONS[ufunc]
    pair = [emit_cast(code, left, dtype), emit_cast(code, right, dtype)]
    result = code.test(operation, *(reversed(pair) if swaps else pair))
    return code.test(Operation.NOT, result) if ufunc is np.not_equal else result


def _emit_across_signs(ufunc: np.ufunc, code: Assembler, left: Value, right: Value) -> Value:
    """No dtype holds both a signed integer and a uint64, but a negative one decides alone."""
    signed, example = (left, (-1, 0)) if left.dtype.kind == "i" else (right, (0, -1))
    result = _emit(ufunc, UINT64, code, left, right)
    negative = code.test(Operation.LESS, signed, code.constant(0, signed.dtype))
    if COMPARISONS[ufunc].function(*example):
        return code.test(Operation.OR, result, negative)
    return code.test(Operation.AND, result, code.test(Operation.NOT, negative))


def _emit_across_units(ufunc: np.ufunc, code: Assembler, left: Value, right: Value) -> Value:
    sign = code.add(Operation.COMPARE_TIMES, FLOAT32, left, right)
    return _emit(ufunc, FLOAT32, code, sign, code.constant(0, FLOAT32))


def _emit_foregone(ufunc: np.ufunc, truth: bool, code: Assembler, left: Value, _: Value) -> Value:
    if truth and left.dtype.kind in "mM" and ufunc is not np.not_equal:
        return code.test(Operation.IS_FINITE, left)  # NaT has no order
    return code.always(truth)


def _step(ufunc: np.ufunc, emit: Callable[..., Value]) -> Step:
    return Step(ufunc.__name__, BOOL, partial(compare, ufunc), emit)


@lru_cache(maxsize=16)
def _foregone_step(ufunc: np.ufunc, truth: bool) -> Step:
    return _step(ufunc, partial(_emit_foregone, ufunc, truth))


@lru_cache(maxsize=1024)
def _loop(ufunc: np.ufunc, left: DType, right: Any) -> tuple[DType, DType] | None:
    """The dtypes that NumPy would compare in, if kernels can. `right` may be a Python type."""
    try:
        first, second, _ = ufunc.resolve_dtypes((left, right, None))
    except TypeError:
        return None
    except OverflowError:  # times whose units are too far apart to have a common one
        first, second = left, right
    involved = (left, first, second) if isinstance(right, type) else (left, right, first, second)
    return (canonical(first), canonical(second)) if all(map(is_kernel_dtype, involved)) else None


@lru_cache(maxsize=1024)
def _kernel_step(ufunc: np.ufunc, left: DType, right: DType) -> Step | None:
    loop = _loop(ufunc, left, right)
    if loop is None:
        return None
    if changes_unit(left, right):
        return _step(ufunc, partial(_emit_across_units, ufunc))
    if loop[0].kind != loop[1].kind:
        return _step(ufunc, partial(_emit_across_signs, ufunc))
    return _step(ufunc, partial(_emit, ufunc, loop[0]))


def _numpy_step(ufunc: np.ufunc, left: DType, right: DType | type) -> Step:
    """Through the operator, as that also compares structures, and finds unlike kinds unequal."""
    function = COMPARISONS[ufunc].function
    try:
        function(np.empty(0, left), right() if isinstance(right, type) else np.empty(0, right))
    except TypeError:
        name = right.__name__ if isinstance(right, type) else right
        raise TypeError(f"cannot compare {left} with {name}") from None
    may_fail = any(getattr(each, "kind", "") == "O" for each in (left, right))
    return Step(ufunc.__name__, BOOL, partial(compare, ufunc), None, function, may_fail=may_fail)


def _against_place(ufunc: np.ufunc, left: Node, scalar: Scalar, place: float | Fraction) -> Node:
    """Move a scalar among the integers or ticks of an array, rather than widen every element."""
    dtype = canonical(left.dtype)
    least, greatest = (-MAX_TICKS, MAX_TICKS) if dtype.kind in "mM" else integer_range(dtype)
    if not least <= place <= greatest:
        truth = COMPARISONS[ufunc].function(least, place)
    elif (bound := math.floor(place)) != place and ufunc in (np.equal, np.not_equal):
        truth = ufunc is np.not_equal
    else:
        bound += bound != place and ufunc in (np.less, np.greater_equal)
        return _between_nodes(ufunc, left, constant(scalar, np.array(bound, dtype)))
    return node_of(_foregone_step(ufunc, truth), left, constant(scalar, asarray(truth)))


def _against_time(ufunc: np.ufunc, left: Node, time: np.generic) -> Node:
    ticks = int(asarray(time).view(INT64))
    if ticks == NAT:
        return _against_place(ufunc, left, time, math.nan)
    if follows_calendar(left.dtype) and not follows_calendar(time.dtype):
        return _between_nodes(ufunc, left, constant(time, asarray(time)))
    return _against_place(ufunc, left, time, ticks_in(ticks, time.dtype, left.dtype))


def _against_scalar(ufunc: np.ufunc, left: Node, scalar: Any) -> Node:
    is_weak = type(scalar) in WEAK_TYPES
    kind: Any = type(scalar) if is_weak else scalar.dtype
    loop = _loop(ufunc, left.dtype, kind)
    if loop is None:
        return node_of(_numpy_step(ufunc, left.dtype, kind), left, as_written(scalar))
    dtype = loop[1]
    if not is_weak and has_unit(kind) and has_unit(left.dtype):
        return _against_time(ufunc, left, scalar)
    is_integer = left.dtype.kind in "biu"
    if is_integer and dtype.kind in "biu":
        return _against_place(ufunc, left, scalar, int(scalar))
    right = constant_in(scalar, dtype)
    if is_integer and dtype.kind == "f":
        number = float(right.array)
        if left.dtype.itemsize < 8 or abs(number) < _EXACT_IN_FLOAT64:
            return _against_place(ufunc, left, scalar, number)
    return _between_nodes(ufunc, left, right)


def _between_nodes(ufunc: np.ufunc, left: Node, right: Node) -> Node:
    dtypes = left.dtype, right.dtype
    return node_of(_kernel_step(ufunc, *dtypes) or _numpy_step(ufunc, *dtypes), left, right)


def compare(ufunc: np.ufunc, left: Term, right: Term) -> Node:
    """At least one side is a node."""
    if not isinstance(left, Node):
        assert isinstance(right, Node)
        return _against_scalar(COMPARISONS[ufunc].mirrored, right, left)
    if not isinstance(right, Node):
        return _against_scalar(ufunc, left, right)
    return _between_nodes(ufunc, left, right)
