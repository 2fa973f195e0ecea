"""Rules of the diagonal family."""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from .arguments import axis_index, check_out, check_rank, integer, unify
from .dtypes import (
    INT64,
    UINT64,
    canonical,
    check_holds,
    is_bfloat16,
    is_integer,
    is_kernel_dtype,
    native,
)
from .spec import WEAK_TYPES, DType, Shape, Shaped

MAX_DIAG_RANK = 3
BATCH_HINT = "for a batch of matrices, use matrix_diag or matrix_diag_part"

# The lowest and highest offsets to keep. An infinite one keeps that whole side.
Band = tuple[float, float]


def _check_matrices(shape: Shape) -> Shape:
    if len(shape) < 2:
        raise ValueError(f"x must have at least 2 axes, but has shape {shape}")
    return shape


def clamp_offset(offset: Any, shape: Shape) -> int:
    """Bring an offset outside the matrix to the nearest such, which C arithmetic can hold."""
    rows, columns = shape[-2], shape[-1]
    clamped: int = -rows if offset < -rows else columns if offset > columns else offset
    return clamped


@lru_cache(maxsize=256)
def _diagonals_shape(shape: Shape, offset: int) -> Shape:
    *batch, rows, columns = _check_matrices(shape)
    if rows is None or columns is None:
        return (*batch, None)
    return (*batch, max(min(rows + min(offset, 0), columns - max(offset, 0)), 0))


def _result_dtype(source: DType, shape: Shape, out: Any) -> DType:
    """The dtype of a result that holds the source's items, which `out` must match."""
    dtype = source if source.isnative else native(source)
    if out is not None:
        check_out(out, shape, dtype)
    return dtype


@lru_cache(maxsize=64)
def _sum_dtype(dtype: DType) -> DType:
    kind = dtype.kind
    if kind in "biu":
        return UINT64 if kind == "u" else INT64
    if kind != "M" and is_kernel_dtype(dtype):
        return canonical(dtype)
    try:
        result: DType = np.zeros((1, 2), dtype).sum(axis=1).dtype
    except (TypeError, ValueError):
        raise TypeError(f"values of dtype {dtype} cannot be summed") from None
    return canonical(result)


@lru_cache(maxsize=256)
def _batch_axes(shape: Shape, axis1: int, axis2: int) -> tuple[Shape, int, int]:
    """The shape without the two matrix axes, and those axes counted from the first."""
    ndim = len(_check_matrices(shape))
    first, second = axis_index(axis1, ndim), axis_index(axis2, ndim)
    if first == second:
        raise ValueError(f"axis1, {axis1}, and axis2, {axis2}, are the same axis")
    return tuple(n for axis, n in enumerate(shape) if axis not in (first, second)), first, second


def trace(
    x: Shaped, offset: Any, axis1: Any, axis2: Any, out: Any
) -> tuple[Shape, DType, int, int, int]:
    offset = offset if type(offset) is int else integer("offset", offset)
    if type(axis1) is not int or type(axis2) is not int:
        axis1, axis2 = integer("axis1", axis1), integer("axis2", axis2)
    shape, first, second = _batch_axes(x.shape, axis1, axis2)
    return shape, _result_dtype(_sum_dtype(x.dtype), shape, out), offset, first, second


def diag(x: Shaped, out: Any) -> tuple[Shape, DType]:
    half = x.shape or (1,)
    if len(half) > MAX_DIAG_RANK:
        raise ValueError(f"x has shape {half}, more than {MAX_DIAG_RANK} axes; {BATCH_HINT}")
    return half + half, _result_dtype(x.dtype, half + half, out)


@lru_cache(maxsize=256)
def _half_shape(shape: Shape) -> Shape:
    rank = len(shape) // 2
    half = unify(shape[:rank], shape[rank:])
    if half is None or not 1 <= rank <= MAX_DIAG_RANK:
        raise ValueError(
            f"x must have a shape S + S, with 1 to {MAX_DIAG_RANK} axes in S, but has shape "
            f"{shape}; {BATCH_HINT}"
        )
    return half


def diag_part(x: Shaped, out: Any) -> tuple[Shape, DType]:
    shape = _half_shape(x.shape)
    return shape, _result_dtype(x.dtype, shape, out)


@lru_cache(maxsize=256)
def _squares_shape(shape: Shape, offset: int) -> Shape:
    if not shape:
        raise ValueError("v must have at least 1 axis, but has shape ()")
    side = None if shape[-1] is None else shape[-1] + abs(offset)
    return check_rank((*shape[:-1], side, side))


def matrix_diag(v: Shaped, offset: Any, out: Any) -> tuple[Shape, DType, int]:
    offset = offset if type(offset) is int else integer("offset", offset)
    shape = _squares_shape(v.shape, offset)
    return shape, _result_dtype(v.dtype, shape, out), offset


def matrix_diag_part(x: Shaped, offset: Any, out: Any) -> tuple[Shape, DType, int]:
    offset = offset if type(offset) is int else integer("offset", offset)
    shape = _diagonals_shape(x.shape, offset)
    return shape, _result_dtype(x.dtype, shape, out), offset


@lru_cache(maxsize=256)
def _can_store(source: DType, target: DType) -> bool:
    if is_integer(source) and (target.kind == "b" or is_integer(target)):
        return True
    # ml_dtypes does not declare bfloat16 to be of the floats' kind.
    pair = [np.dtype(np.float32) if is_bfloat16(each) else each for each in (source, target)]
    return np.can_cast(pair[0], pair[1], "same_kind")


@lru_cache(maxsize=256)
def _check_fills_diagonals(given: Shape, shape: Shape, offset: int) -> None:
    wanted = _diagonals_shape(shape, offset)
    pairs = zip(reversed(given), reversed(wanted), strict=False)
    if len(given) > len(wanted) or any(a not in (1, b, None) and b is not None for a, b in pairs):
        raise ValueError(f"v has shape {given}, which does not broadcast to the diagonal, {wanted}")


def _check_stores(name: str, value: Any, dtype: DType) -> None:
    source = np.dtype(type(value)) if type(value) in WEAK_TYPES else value.dtype
    if source is not dtype and not _can_store(source, dtype):
        raise TypeError(
            f"{name} has dtype {source}, which does not cast to x's, {dtype}, in its kind"
        )
    if type(value) is int:
        check_holds(dtype, value)


def _check_fill(fill: Any, dtype: DType) -> None:
    if type(fill) not in WEAK_TYPES and fill.shape:
        raise ValueError(f"fill must be a scalar, but has shape {fill.shape}")
    _check_stores("fill", fill, dtype)


def matrix_set_diag(x: Shaped, v: Any, offset: Any, out: Any) -> tuple[Shape, DType, int]:
    shape, dtype, offset = x.shape, x.dtype, integer("offset", offset)
    _check_fills_diagonals(() if type(v) in WEAK_TYPES else v.shape, shape, offset)
    _check_stores("v", v, dtype)
    return shape, _result_dtype(dtype, shape, out), offset


def matrix_band_part(
    x: Shaped, num_lower: Any, num_upper: Any, out: Any, fill: Any
) -> tuple[Shape, DType, Band]:
    shape = _check_matrices(x.shape)
    lower, upper = integer("num_lower", num_lower), integer("num_upper", num_upper)
    band = (-lower if lower >= 0 else -math.inf, upper if upper >= 0 else math.inf)
    if fill is not None:
        _check_fill(fill, x.dtype)
    return shape, _result_dtype(x.dtype, shape, out), band


def _triangle_shape(x: Shaped) -> Shape:
    shape = x.shape
    if not shape:
        raise ValueError("x must have at least 1 axis, but has shape ()")
    return shape + shape if len(shape) == 1 else shape


def triu(x: Shaped, k: Any, out: Any, fill: Any) -> tuple[Shape, DType, Band]:
    shape, band = _triangle_shape(x), (integer("k", k), math.inf)
    if fill is not None:
        _check_fill(fill, x.dtype)
    return shape, _result_dtype(x.dtype, shape, out), band


def tril(x: Shaped, k: Any, out: Any, fill: Any) -> tuple[Shape, DType, Band]:
    shape, band = _triangle_shape(x), (-math.inf, integer("k", k))
    if fill is not None:
        _check_fill(fill, x.dtype)
    return shape, _result_dtype(x.dtype, shape, out), band
