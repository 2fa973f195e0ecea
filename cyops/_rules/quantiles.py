"""Rules of `median` and `quantile`. Each gives a shape, a dtype, the reduced axes and q."""

import numbers
from functools import lru_cache
from typing import Any

import numpy as np

from .arguments import check_rank
from .dtypes import FLOAT64, canonical, is_integer
from .reduce import Axes, has_nan, lanes
from .spec import Array, ArraySpec, DType, Shape, Shaped


@lru_cache(maxsize=256)
def _result_dtype(op: str, dtype: DType) -> DType:
    if dtype.kind == "b" or is_integer(dtype):
        return FLOAT64
    if dtype.kind == "M" and op == "median":
        raise TypeError(f"values of dtype {dtype} have no median; use quantile(x, 0.5)")
    if dtype.kind in "fmMO" or (dtype.kind == "V" and has_nan(dtype)):
        return canonical(dtype)
    raise TypeError(f"values of dtype {dtype} have no {op}")


def _holds_real_numbers(given: Array) -> bool:
    if given.dtype.kind == "O":  # fractions, or integers beyond 64 bits
        return all(isinstance(item, numbers.Real) for item in given.flat)
    return given.dtype.kind not in "mM" and np.can_cast(given.dtype, FLOAT64, "same_kind")


def _shares(q: Any) -> Array:
    if type(q) is float and 0 <= q <= 1:
        return np.array(q)
    if hasattr(q, "dask"):
        raise TypeError("q must be in memory; compute it first")
    if hasattr(q, "unit") or hasattr(q, "units"):
        raise TypeError(f"q must be a plain number, not the quantity {q!r}; pass its share of 1")
    given = np.asanyarray(q)
    if np.any(getattr(given, "mask", False)):
        raise TypeError("q has masked items; pass q.compressed()")
    if not _holds_real_numbers(given):
        raise TypeError(f"q must be a real number or a vector of them, not {q!r}")
    for share in given.ravel().tolist():
        if not 0 <= share <= 1:
            raise ValueError(f"q must be within [0, 1], not {share}")
    return np.array(given, FLOAT64)


def median(
    x: Shaped, axis: Any, where: Shaped | None, nan: Any, keepdims: bool
) -> tuple[Shape, DType, Axes, None]:
    shape, axes = lanes(x, axis, where, nan, keepdims)
    return shape, _result_dtype("median", x.dtype), axes, None


def quantile(
    x: Shaped, q: Any, axis: Any, where: Shaped | None, nan: Any, keepdims: bool
) -> tuple[Shape, DType, Axes, Any]:
    shape, axes = lanes(x, axis, where, nan, keepdims)
    dtype = _result_dtype("quantile", x.dtype)
    shares = q if isinstance(q, ArraySpec) else _shares(q)
    if len(shares.shape) > 1:
        raise ValueError(f"q must be a number or a vector, but has shape {shares.shape}")
    return check_rank((*shares.shape, *shape)), dtype, axes, shares
