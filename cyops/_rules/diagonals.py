"""Rules of the diagonal family."""

import math
from typing import Any

import numpy as np

from .arguments import axis_index, check_out, check_rank, integer, unify
from .dtypes import INT64, UINT64, check_holds, is_bfloat16, is_kernel_dtype, native
from .spec import WEAK_TYPES, DType, Shape, Shaped

MAX_DIAG_RANK = 3
BATCH_HINT = "for a batch of matrices, use matrix_diag or matrix_diag_part"

# The lowest and highest offsets to keep. An infinite one keeps that whole side.
Band = tuple[float, float]


def _matrix_shape(x: Shaped) -> Shape:
    shape = x.shape
    if len(shape) < 2:
        raise ValueError(f"x must have at least 2 axes, but has shape {shape}")
    return shape


def clamp_offset(offset: Any, shape: Shape) -> int:
    """Bring an offset outside the matrix to the nearest such, which C arithmetic can hold."""
    rows, columns = shape[-2], shape[-1]
    clamped: int = -rows if offset < -rows else columns if offset > columns else offset
    return clamped


def _diagonal_length(rows: int | None, columns: int | None, offset: int) -> int | None:
    if rows is None or columns is None:
        return None
    if offset:
        rows, columns = max(rows + min(offset, 0), 0), max(columns - max(offset, 0), 0)
    return rows if rows < columns else columns


def _result_dtype(source: DType, shape: Shape, out: Any) -> DType:
    """The dtype of a result that holds the source's items, which `out` must match."""
    dtype = source if source.isnative else native(source)
    if out is not None:
        check_out(out, shape, dtype)
    return dtype


def _sum_dtype(dtype: DType) -> DType:
    kind = dtype.kind
    if kind in "biu":
        return UINT64 if kind == "u" else INT64
    if kind != "M" and is_kernel_dtype(dtype):
        return dtype
    try:
        result: DType = np.zeros((1, 2), dtype).sum(axis=1).dtype
    except (TypeError, ValueError):
        raise TypeError(f"values of dtype {dtype} cannot be summed") from None
    return result


def trace(
    x: Shaped, offset: Any, axis1: Any, axis2: Any, out: Any
) -> tuple[Shape, DType, int, int, int]:
    extents = list(_matrix_shape(x))
    offset = integer("offset", offset)
    first = axis_index(axis1, len(extents), "axis1")
    second = axis_index(axis2, len(extents), "axis2")
    if first == second:
        raise ValueError(f"axis1, {axis1}, and axis2, {axis2}, are the same axis")
    del extents[first], extents[second - (second > first)]
    shape = tuple(extents)
    return shape, _result_dtype(_sum_dtype(x.dtype), shape, out), offset, first, second


def diag(x: Shaped, out: Any) -> tuple[Shape, DType]:
    half = x.shape or (1,)
    if len(half) > MAX_DIAG_RANK:
        raise ValueError(f"x has shape {half}, more than {MAX_DIAG_RANK} axes; {BATCH_HINT}")
    return half + half, _result_dtype(x.dtype, half + half, out)


def diag_part(x: Shaped, out: Any) -> tuple[Shape, DType]:
    shape = x.shape
    rank = len(shape) // 2
    half = unify(shape[:rank], shape[rank:])
    if half is None or not 1 <= rank <= MAX_DIAG_RANK:
        raise ValueError(
            f"x must have a shape S + S, with 1 to {MAX_DIAG_RANK} axes in S, but has shape "
            f"{shape}; {BATCH_HINT}"
        )
    return half, _result_dtype(x.dtype, half, out)


def matrix_diag(v: Shaped, offset: Any, out: Any) -> tuple[Shape, DType, int]:
    shape = v.shape
    if not shape:
        raise ValueError("v must have at least 1 axis, but has shape ()")
    offset = integer("offset", offset)
    side = None if shape[-1] is None else shape[-1] + abs(offset)
    shape = (*shape[:-1], side, side)
    check_rank(shape)
    return shape, _result_dtype(v.dtype, shape, out), offset


def matrix_diag_part(x: Shaped, offset: Any, out: Any) -> tuple[Shape, DType, int]:
    shape = _matrix_shape(x)
    offset = integer("offset", offset)
    shape = (*shape[:-2], _diagonal_length(shape[-2], shape[-1], offset))
    return shape, _result_dtype(x.dtype, shape, out), offset


def _can_store(source: DType, target: DType) -> bool:
    if source == target or (source.kind in "iu" and target.kind in "biu"):
        return True
    # ml_dtypes does not declare bfloat16 to be of the floats' kind.
    pair = [np.dtype(np.float32) if is_bfloat16(each) else each for each in (source, target)]
    return np.can_cast(pair[0], pair[1], "same_kind")


def matrix_set_diag(x: Shaped, v: Any, offset: Any, out: Any) -> tuple[Shape, DType, int]:
    wanted, dtype, offset = matrix_diag_part(x, offset, None)
    given, source = ((), np.dtype(type(v))) if type(v) in WEAK_TYPES else (v.shape, v.dtype)
    if given != wanted and (
        len(given) > len(wanted)
        or any(
            a not in (1, b, None) and b is not None
            for a, b in zip(reversed(given), reversed(wanted), strict=False)
        )
    ):
        raise ValueError(f"v has shape {given}, which does not broadcast to the diagonal, {wanted}")
    if not _can_store(source, dtype):
        raise TypeError(f"v has dtype {source}, which does not cast to x's, {dtype}, in its kind")
    if type(v) is int:
        check_holds(dtype, v)
    return x.shape, _result_dtype(dtype, x.shape, out), offset


def matrix_band_part(
    x: Shaped, num_lower: Any, num_upper: Any, out: Any
) -> tuple[Shape, DType, Band]:
    shape = _matrix_shape(x)
    lower, upper = integer("num_lower", num_lower), integer("num_upper", num_upper)
    band = (-lower if lower >= 0 else -math.inf, upper if upper >= 0 else math.inf)
    return shape, _result_dtype(x.dtype, shape, out), band


def _triangle_shape(x: Shaped) -> Shape:
    shape = x.shape
    if not shape:
        raise ValueError("x must have at least 1 axis, but has shape ()")
    return shape + shape if len(shape) == 1 else shape


def triu(x: Shaped, k: Any, out: Any) -> tuple[Shape, DType, Band]:
    shape, band = _triangle_shape(x), (integer("k", k), math.inf)
    return shape, _result_dtype(x.dtype, shape, out), band


def tril(x: Shaped, k: Any, out: Any) -> tuple[Shape, DType, Band]:
    shape, band = _triangle_shape(x), (-math.inf, integer("k", k))
    return shape, _result_dtype(x.dtype, shape, out), band
