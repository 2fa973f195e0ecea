"""Translates one test into steps of a kernel's program, with exactly NumPy's truth."""

import math
import operator
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy import asarray, generic  # looking them up in NumPy each time shows in a small call

from .._kernels.produce.operations import Operation as op
from .._rules.dtypes import INT64, UINT64, integer_range, is_kernel_dtype
from .._rules.spec import WEAK_TYPES, DType

# (instruction, left, right, dtype to compare in), in postfix order. The operands are NumPy or
# Dask arrays. Where no kernel applies, the instruction is a function for NumPy to run.
Step: TypeAlias = tuple[Any, Any, Any, DType | None]
Comparison: TypeAlias = Callable[[Any, Any], Any]
_Route: TypeAlias = Literal["plain", "integers", "integers as floats", "across signs"]

NOT: Step = (op.NOT, None, None, None)
AND: Step = (op.AND, None, None, None)
OR: Step = (op.OR, None, None, None)
XOR: Step = (op.XOR, None, None, None)

# Each comparison as NumPy's ufunc and as the kernels' test, with whether to swap its operands.
_FORMS: dict[Comparison, tuple[np.ufunc, int, bool]] = {
    operator.lt: (np.less, op.LESS, False),
    operator.le: (np.less_equal, op.LESS_EQUAL, False),
    operator.gt: (np.greater, op.LESS, True),
    operator.ge: (np.greater_equal, op.LESS_EQUAL, True),
    operator.eq: (np.equal, op.EQUAL, False),
    operator.ne: (np.not_equal, op.EQUAL, False),
}
_CLASSES = {np.isnan: op.IS_NAN, np.isinf: op.IS_INF, np.isfinite: op.IS_FINITE}
# Below this size a float64 falls between the same int64s whether or not those are rounded.
_EXACT_IN_FLOAT64 = 2**53


def _constant(truth: bool, array: Any) -> list[Step]:
    never = (op.NEVER, array, None, None)
    return [never, NOT] if truth else [never]


def _test(comparison: Comparison, left: Any, right: Any, dtype: DType) -> list[Step]:
    _, test, swaps = _FORMS[comparison]
    step = (test, right, left, dtype) if swaps else (test, left, right, dtype)
    return [step, NOT] if comparison is operator.ne else [step]


def _integers_against_number(comparison: Comparison, array: Any, number: float) -> list[Step]:
    """Move the number into the array's dtype, rather than widen every element to meet it."""
    dtype = array.dtype
    least, greatest = integer_range(dtype)
    if not least <= number <= greatest:
        return _constant(comparison(least, number), array)
    bound = int(number)
    if bound != number:
        if comparison in (operator.eq, operator.ne):
            return _constant(comparison is operator.ne, array)
        bound = math.floor(number) + (comparison in (operator.lt, operator.ge))
    return _test(comparison, array, asarray(bound, dtype), dtype)


def _across_signs(comparison: Comparison, left: Any, right: Any) -> list[Step]:
    """No dtype holds both a signed integer and a uint64, but a negative one decides alone."""
    left_is_signed = left.dtype.kind == "i"
    negative = (op.LESS, left if left_is_signed else right, np.zeros((), INT64), INT64)
    truth_if_negative = comparison(-1, 0) if left_is_signed else comparison(0, -1)
    steps = [*_test(comparison, left, right, UINT64), negative]
    return [*steps, OR] if truth_if_negative else [*steps, NOT, AND]


@lru_cache(maxsize=1024)
def _kernel_loop(comparison: Comparison, left: DType, right: Any) -> tuple[DType, _Route] | None:
    """The dtype that NumPy would compare in and how `left` gets there, if kernels can do it."""
    try:
        first, dtype, _ = _FORMS[comparison][0].resolve_dtypes((left, right, None))
    except TypeError:
        return None
    involved = (left, dtype) if isinstance(right, type) else (left, right, dtype)
    if not all(map(is_kernel_dtype, involved)):
        return None
    if first.kind != dtype.kind:
        return dtype, "across signs"
    if left.kind in "biu" and dtype.kind in "iuf":
        return dtype, "integers as floats" if dtype.kind == "f" else "integers"
    return dtype, "plain"


def _without_items(operand: Any) -> Any:
    return operand if type(operand) in WEAK_TYPES else np.empty(0, operand.dtype)


def compare(comparison: Comparison, array: Any, other: Any) -> list[Step]:
    """`other` is an array, a NumPy scalar or a Python number."""
    is_weak = type(other) in WEAK_TYPES
    other_type: Any = type(other) if is_weak else other.dtype
    loop = _kernel_loop(comparison, array.dtype, other_type)
    if loop is None:
        try:
            comparison(_without_items(array), _without_items(other))
        except TypeError:
            other_name = other_type.__name__ if is_weak else other_type
            raise TypeError(f"lazy: cannot compare {array.dtype} with {other_name}") from None
        return [(comparison, array, other, None)]
    dtype, route = loop
    if is_weak or isinstance(other, generic):
        if route == "integers" or route == "across signs":
            return _integers_against_number(comparison, array, int(other))
        try:
            # NumPy 2.0 loses a NaT when it stores a scalar in another unit, but not when it casts.
            other = asarray(other, dtype) if is_weak else asarray(other).astype(dtype)
        except OverflowError:
            raise OverflowError(f"lazy: {other} does not fit {dtype}") from None
        if route == "integers as floats" and (
            array.dtype.itemsize < 8 or abs(float(other)) < _EXACT_IN_FLOAT64
        ):
            return _integers_against_number(comparison, array, float(other))
    elif route == "across signs":
        return _across_signs(comparison, array, other)
    return _test(comparison, array, other, dtype)


@lru_cache(maxsize=1024)
def against_number(
    comparison: Comparison, left: DType, number_type: type
) -> Callable[[Any, Any], list[Step]]:
    """`compare` for a Python number, with all that the types decide settled in advance."""
    loop = _kernel_loop(comparison, left, number_type)
    if loop is None or loop[0] != left:
        return partial(compare, comparison)
    _, test, swaps = _FORMS[comparison]
    negates = comparison is operator.ne

    def translate(array: Any, number: Any) -> list[Step]:
        try:
            scalar = asarray(number, left)
        except OverflowError:
            return compare(comparison, array, number)
        step = (test, scalar, array, left) if swaps else (test, array, scalar, left)
        return [step, NOT] if negates else [step]

    return translate


def classify(ufunc: Any, array: Any) -> list[Step]:
    """`ufunc` is np.isnan, np.isinf or np.isfinite."""
    if array.dtype.kind in "biu":
        return _constant(ufunc is np.isfinite, array)
    if is_kernel_dtype(array.dtype):
        return [(_CLASSES[ufunc], array, None, None)]
    try:
        ufunc(_without_items(array))
    except TypeError:
        raise TypeError(f"lazy: {ufunc.__name__} does not apply to dtype {array.dtype}") from None
    return [(ufunc, array, None, None)]


def nonzero(array: Any) -> Step:
    return (op.NONZERO, array, None, None)


def through_numpy(step: Step) -> Step:
    """Replace a step that no kernel can run by its mask."""
    function, left, right, _ = step
    if not callable(function):
        return step
    return nonzero(np.asarray(function(left) if right is None else function(left, right), bool))
