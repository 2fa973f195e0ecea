"""Chooses how a kernel runs a ufunc on given dtypes, if it can with NumPy's bits.

Most ufuncs run as NumPy's own inner loops. Those of other libraries are never called so, as they
may touch Python, and neither are NumPy's loops that may raise.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import TypeAlias

import numpy as np
from numpy._core.umath import clip  # type: ignore[attr-defined]

from .._kernels.engine.time_units import MAX_TICKS
from .._kernels.produce.operations import Operation
from .._kernels.produce.program import has_loop
from .._kernels.types import DType
from .._rules.dtypes import BOOL, FLOAT32, FLOAT64, is_bfloat16, is_half
from . import shortcuts
from .assembler import Assembler, Value
from .casts import emit_cast

# Takes the assembler, and arguments that are in the loop's dtypes.
Emit: TypeAlias = Callable[..., Value]

CLIP: np.ufunc = clip
LOGICAL = (np.logical_and, np.logical_or, np.logical_xor, np.logical_not)

_ON_BOOLS: dict[np.ufunc, Operation] = {
    **dict.fromkeys((np.logical_and, np.bitwise_and, np.multiply, np.minimum), Operation.AND),
    **dict.fromkeys((np.logical_or, np.bitwise_or, np.add, np.maximum), Operation.OR),
    **dict.fromkeys((np.logical_xor, np.bitwise_xor), Operation.XOR),
    **dict.fromkeys((np.logical_not, np.invert), Operation.NOT),
    **dict.fromkeys((np.floor, np.ceil, np.trunc), Operation.NONZERO),
}
CLASSES: dict[np.ufunc, Operation] = {
    np.isnan: Operation.IS_NAN,
    np.isnat: Operation.IS_NAN,
    np.isinf: Operation.IS_INF,
    np.isfinite: Operation.IS_FINITE,
}
_ON_TIMES = {np.add: Operation.ADD_TIMES, np.subtract: Operation.SUBTRACT_TIMES}
_SAFE_ON_TIMES = (np.absolute, np.negative, np.positive, np.minimum, np.maximum, np.fmin, np.fmax)
# On 16-bit floats, these are the float32 result rounded again, which is faster to get in bulk.
_ROUNDED_FROM_FLOAT32 = (np.add, np.subtract, np.multiply, np.divide, np.sqrt, np.square)
# ml_dtypes also computes these in float32, with the functions that NumPy uses.
_ALSO_FOR_BFLOAT16 = (
    *(np.floor_divide, np.remainder, np.fmod, np.copysign, np.heaviside, np.hypot),
    *(np.minimum, np.maximum, np.fmin, np.fmax, np.logaddexp, np.logaddexp2, np.ldexp),
)
_AS_CHEAP_AS_ADDING = (
    *(np.add, np.subtract, np.multiply, np.negative, np.positive, np.absolute, np.square),
    *(np.minimum, np.maximum, np.floor, np.ceil, np.trunc, np.rint, np.sign, np.conjugate),
    *(np.less, np.less_equal, np.greater, np.greater_equal, np.equal, np.not_equal),
    *(np.left_shift, np.right_shift, *_ON_BOOLS, *CLASSES),
)
_NEGATIVE_POWER = (ValueError, "Integers to negative integer powers are not allowed.")


def cost_of(ufunc: np.ufunc) -> int:
    """Roughly, in additions."""
    if ufunc in _AS_CHEAP_AS_ADDING:
        return 1
    return 3 if ufunc in (np.divide, np.sqrt, np.reciprocal, np.fmin, np.fmax, CLIP) else 30


def is_costly(ufunc: np.ufunc) -> bool:
    """Whether it is a routine of many steps, such as a sine."""
    return cost_of(ufunc) >= 10


def _emit_operation(operation: Operation, dtype: DType, code: Assembler, *values: Value) -> Value:
    return code.add(operation, dtype, *values)


def _emit_loop(ufunc: np.ufunc, dtype: DType, code: Assembler, *values: Value) -> Value:
    return code.call(ufunc, dtype, *values)


def _emit_foregone(truth: bool, code: Assembler, _: Value) -> Value:
    return code.always(truth)


def _emit_widened(
    ufunc: np.ufunc, wide: DType, dtype: DType, code: Assembler, *values: Value
) -> Value:
    widened = [v if v.dtype.kind == "i" else emit_cast(code, v, wide) for v in values]
    return emit_cast(code, code.call(ufunc, BOOL if dtype == BOOL else wide, *widened), dtype)


def emit_scalar_power(code: Assembler, *values: Value) -> Value:
    return code.add(Operation.SCALAR_POWER, values[0].dtype, *values, detail=np.power)


def emit_scalar_clip(code: Assembler, *values: Value) -> Value:
    if shortcuts.clips_by_extremes(values[0].dtype):
        return shortcuts.emit_extremes(code, *values)
    return code.add(Operation.SCALAR_CLIP, values[0].dtype, *values, detail=CLIP)


def emit_checked_power(code: Assembler, base: Value, exponent: Value) -> Value:
    """NumPy's loop would raise at a negative exponent, so it never sees one."""
    zero = code.constant(0, exponent.dtype)
    negative = code.test(Operation.LESS, exponent, zero)
    power = code.call(np.power, base.dtype, base, code.choose(negative, zero, exponent))
    return code.failing(power, negative, _NEGATIVE_POWER)


@cache
def time_sums_may_fail() -> bool:
    """NumPy raises for a sum of times that overflows since 2.5, and wrapped it before."""
    try:
        np.timedelta64(MAX_TICKS, "s") + np.ones(1, "m8[s]")
    except OverflowError:
        return True
    return False


def _emit_time_sum(operation: Operation, dtype: DType, code: Assembler, *terms: Value) -> Value:
    total = code.add(operation, dtype, *terms, detail=time_sums_may_fail())
    if not time_sums_may_fail():
        return total
    is_nat = code.test(Operation.IS_NAN, total)
    are_times = code.test(Operation.AND, *(code.test(Operation.IS_FINITE, t) for t in terms))
    fault = (OverflowError, f"a sum or difference of times does not fit {dtype}")
    return code.failing(total, code.test(Operation.AND, is_nat, are_times), fault)


def _agrees_when_widened(ufunc: np.ufunc, narrow: DType, wide: DType) -> bool:
    """Try every value of a 16-bit dtype."""
    values = np.arange(2**16, dtype=np.uint16).view(narrow)
    with np.errstate(all="ignore"):
        expected = ufunc(values)
        actual = ufunc(values.astype(wide)).astype(expected.dtype)
        return shortcuts.have_same_bits(actual, expected)


def _for_bfloat16(ufunc: np.ufunc, loop: tuple[DType, ...]) -> Emit | None:
    """The loops of ml_dtypes are out of the kernels' reach."""
    widened = tuple(FLOAT32 if is_bfloat16(dtype) else dtype for dtype in loop)
    if ufunc in _ALSO_FOR_BFLOAT16 and has_loop(ufunc, widened):
        return partial(_emit_widened, ufunc, FLOAT32, loop[-1])
    for wide in (FLOAT32, FLOAT64) if ufunc.nin == 1 else ():
        if _agrees_when_widened(ufunc, loop[0], wide):
            return partial(_emit_widened, ufunc, wide, loop[-1])
    return None


def emitter_for(ufunc: np.ufunc, loop: tuple[DType, ...]) -> Emit | None:
    """`loop` has the kernel dtypes of the inputs, and then that of the result."""
    first, result = loop[0], loop[-1]
    if ufunc is not CLIP and getattr(np, ufunc.__name__, None) is not ufunc:
        return None
    if ufunc in CLASSES:
        if first.kind in "biu":
            return partial(_emit_foregone, ufunc is np.isfinite)
        return partial(_emit_operation, CLASSES[ufunc], BOOL)
    if first == BOOL and ufunc in _ON_BOOLS:
        return partial(_emit_operation, _ON_BOOLS[ufunc], BOOL)
    if any(dtype.kind in "mM" for dtype in loop):
        if ufunc in _ON_TIMES:
            return partial(_emit_time_sum, _ON_TIMES[ufunc], result)
        is_ratio = ufunc is np.divide and result == FLOAT64
        if not (ufunc in _SAFE_ON_TIMES or ufunc is CLIP or is_ratio):
            return None
    elif is_half(first) and ufunc in _ROUNDED_FROM_FLOAT32:
        return partial(_emit_widened, ufunc, FLOAT32, result)
    elif is_bfloat16(first):
        return _for_bfloat16(ufunc, loop)
    elif ufunc in shortcuts.SCALINGS and first in (FLOAT32, FLOAT64):
        if shortcuts.scales_by_a_factor(ufunc, first):
            return partial(shortcuts.emit_scaling, ufunc)
    elif ufunc is np.hypot and first == FLOAT32 and shortcuts.hypot_is_rounded_from_double():
        return shortcuts.emit_single_hypot
    return partial(_emit_loop, ufunc, result) if has_loop(ufunc, loop) else None
