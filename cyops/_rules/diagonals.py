"""Rules of the ops on diagonals and bands."""

import math
from typing import Any, NamedTuple

import numpy as np

from .._kernels.types import DType, Shape
from .arguments import axis_index, check_rank, integer, unify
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
from .spec import WEAK_TYPES, Result, Shaped

MAX_DIAG_RANK = 3
BATCH_HINT = "for a batch of matrices, use matrix_diag or matrix_diag_part"


class Diagonal(NamedTuple):
    shape: Shape
    dtype: DType
    offset: int
    axes: tuple[int, int] = (-2, -1)  # of the rows and the columns


class Band(NamedTuple):
    shape: Shape
    dtype: DType
    # The offsets to keep. An infinite one keeps that whole side.
    lowest: float
    highest: float


def _check_matrices(shape: Shape) -> Shape:
    if len(shape) < 2:
        raise ValueError(f"x must have at least 2 axes, but has shape {shape}")
    return shape


def _diagonals_shape(shape: Shape, offset: int) -> Shape:
    *batch, rows, columns = _check_matrices(shape)
    if rows is None or columns is None:
        return (*batch, None)
    return (*batch, max(min(rows + min(offset, 0), columns - max(offset, 0)), 0))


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


def trace(x: Shaped, offset: object, axis1: object, axis2: object) -> Diagonal:
    offset = integer("offset", offset)
    axis1, axis2 = integer("axis1", axis1), integer("axis2", axis2)
    ndim = len(_check_matrices(x.shape))
    axes = axis_index(axis1, ndim), axis_index(axis2, ndim)
    if axes[0] == axes[1]:
        raise ValueError(f"axis1, {axis1}, and axis2, {axis2}, are the same axis")
    shape = tuple(extent for axis, extent in enumerate(x.shape) if axis not in axes)
    return Diagonal(shape, _sum_dtype(x.dtype), offset, axes)


def diag(x: Shaped) -> Result:
    half = x.shape or (1,)
    if len(half) > MAX_DIAG_RANK:
        raise ValueError(f"x has shape {half}, more than {MAX_DIAG_RANK} axes; {BATCH_HINT}")
    return Result(half + half, native(x.dtype))


def diag_part(x: Shaped) -> Result:
    rank = len(x.shape) // 2
    half = unify(x.shape[:rank], x.shape[rank:])
    if half is None or not 1 <= rank <= MAX_DIAG_RANK:
        raise ValueError(
            f"x must have a shape S + S, with 1 to {MAX_DIAG_RANK} axes in S, but has shape "
            f"{x.shape}; {BATCH_HINT}"
        )
    return Result(half, native(x.dtype))


def matrix_diag(v: Shaped, offset: object) -> Diagonal:
    offset = integer("offset", offset)
    if not v.shape:
        raise ValueError("v must have at least 1 axis, but has shape ()")
    side = None if v.shape[-1] is None else v.shape[-1] + abs(offset)
    return Diagonal(check_rank((*v.shape[:-1], side, side)), native(v.dtype), offset)


def matrix_diag_part(x: Shaped, offset: object) -> Diagonal:
    offset = integer("offset", offset)
    return Diagonal(_diagonals_shape(x.shape, offset), native(x.dtype), offset)


def _can_store(source: DType, target: DType) -> bool:
    if is_integer(source) and (target.kind == "b" or is_integer(target)):
        return True
    # ml_dtypes does not declare bfloat16 to be of the floats' kind.
    pair = [np.dtype(np.float32) if is_bfloat16(each) else each for each in (source, target)]
    return np.can_cast(pair[0], pair[1], "same_kind")


def _check_stores(name: str, value: Any, dtype: DType) -> None:
    source = np.dtype(type(value)) if type(value) in WEAK_TYPES else value.dtype
    if source is not dtype and not _can_store(source, dtype):
        raise TypeError(
            f"{name} has dtype {source}, which does not cast to x's, {dtype}, in its kind"
        )
    if type(value) is int:
        check_holds(dtype, value)


def matrix_set_diag(x: Shaped, v: Shaped | complex, offset: object) -> Diagonal:
    offset = integer("offset", offset)
    given, wanted = getattr(v, "shape", ()), _diagonals_shape(x.shape, offset)
    pairs = zip(reversed(given), reversed(wanted), strict=False)
    if len(given) > len(wanted) or any(a not in (1, b, None) and b is not None for a, b in pairs):
        raise ValueError(f"v has shape {given}, which does not broadcast to the diagonal, {wanted}")
    _check_stores("v", v, x.dtype)
    return Diagonal(x.shape, native(x.dtype), offset)


def _band(shape: Shape, dtype: DType, fill: object, lowest: float, highest: float) -> Band:
    if fill_shape := getattr(fill, "shape", ()):
        raise ValueError(f"fill must be a scalar, but has shape {fill_shape}")
    if fill is not None:
        _check_stores("fill", fill, dtype)
    return Band(shape, native(dtype), lowest, highest)


def matrix_band_part(x: Shaped, fill: object, num_lower: object, num_upper: object) -> Band:
    shape = _check_matrices(x.shape)
    lower, upper = integer("num_lower", num_lower), integer("num_upper", num_upper)
    lowest, highest = -lower if lower >= 0 else -math.inf, upper if upper >= 0 else math.inf
    return _band(shape, x.dtype, fill, lowest, highest)


def _triangle_shape(x: Shaped) -> Shape:
    if not x.shape:
        raise ValueError("x must have at least 1 axis, but has shape ()")
    return x.shape * 2 if len(x.shape) == 1 else x.shape


def triu(x: Shaped, fill: object, k: object) -> Band:
    return _band(_triangle_shape(x), x.dtype, fill, integer("k", k), math.inf)


def tril(x: Shaped, fill: object, k: object) -> Band:
    return _band(_triangle_shape(x), x.dtype, fill, -math.inf, integer("k", k))
