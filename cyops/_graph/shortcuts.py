"""Formulas that vectorise and join a chain, for float ufuncs whose loops in NumPy do not.

What NumPy gives depends on the processor and the C library. So each is first tried against it.
"""

from functools import cache

import numpy as np

from .._kernels.produce.operations import Operation
from .._kernels.types import Array, DType
from .._rules.dtypes import FLOAT32, FLOAT64
from .assembler import Assembler, Value
from .casts import emit_cast

SCALINGS = (np.radians, np.deg2rad, np.degrees, np.rad2deg)
_DOUBLE_ERROR = 2**-50  # of a few steps in float64, here and in the C library


def have_same_bits(a: Array, b: Array) -> bool:
    """Of arrays of one dtype. Any NaN is as good as another."""
    bits = f"u{a.itemsize}"
    return bool(((a.view(bits) == b.view(bits)) | (np.isnan(a) & np.isnan(b))).all())


def _sample(dtype: DType) -> Array:
    """Numbers whose last bits follow no pattern."""
    roots: Array = np.sqrt(np.arange(1, 1025, dtype=dtype))
    return roots


@cache
def clips_by_extremes(dtype: DType) -> bool:
    specials = np.array([0.0, -0.0, 1, -1, np.inf, np.nan], dtype)
    x = np.tile(specials, 11)
    with np.errstate(all="ignore"):
        return all(
            have_same_bits(x.clip(low, high), np.minimum(high, np.maximum(low, x)))
            for low in specials
            for high in specials
        )


def emit_extremes(code: Assembler, x: Value, low: Value, high: Value) -> Value:
    return code.call(np.minimum, x.dtype, high, code.call(np.maximum, x.dtype, low, x))


@cache
def scales_by_a_factor(ufunc: np.ufunc, dtype: DType) -> bool:
    x = _sample(dtype)
    return have_same_bits(ufunc(x), x * ufunc(dtype.type(1)))


def _scaled(code: Assembler, x: Value, factor: float) -> Value:
    return code.call(np.multiply, x.dtype, x, code.constant(factor, x.dtype))


def emit_scaling(ufunc: np.ufunc, code: Assembler, x: Value) -> Value:
    return _scaled(code, x, float(ufunc(x.dtype.type(1))))


@cache
def hypot_is_rounded_from_double() -> bool:
    x = _sample(FLOAT32)
    exact = np.sqrt(np.square(x, dtype=FLOAT64) + np.square(x[::-1], dtype=FLOAT64))
    return have_same_bits(np.hypot(x, x[::-1]), exact.astype(FLOAT32))


def emit_single_hypot(code: Assembler, *legs: Value) -> Value:
    """NumPy's loop still takes infinities, which beat NaN, and the rare root too near a tie."""
    wide = [emit_cast(code, leg, FLOAT64) for leg in legs]
    squares = [code.call(np.square, FLOAT64, each) for each in wide]
    root = code.call(np.sqrt, FLOAT64, code.call(np.add, FLOAT64, *squares))
    bounds = [_scaled(code, root, 1 + error) for error in (-_DOUBLE_ERROR, _DOUBLE_ERROR)]
    low, high = [emit_cast(code, bound, FLOAT32) for bound in bounds]
    is_infinite = code.test(Operation.OR, *[code.test(Operation.IS_INF, leg) for leg in legs])
    is_doubtful = code.test(Operation.OR, is_infinite, code.test(Operation.LESS, low, high))
    return code.choose(is_doubtful, code.call(np.hypot, FLOAT32, *legs), low)
