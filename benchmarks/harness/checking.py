"""Whether two sides gave the same result."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np


class WrongResultError(Exception):
    """A side disagrees with NumPy, so its time would mean nothing."""


@dataclass(frozen=True)
class Tolerance:
    floats: float = 0
    """How far a float may be off, as a share of its size."""
    near_zero: float = 0
    """The same, as a share of the array's mean size: a difference loses its leading digits."""
    counts: float = 0
    strays: float = 0
    """The share of an array that may differ, as items do that lie on a rounded threshold."""
    same_dtype: bool = False
    same_labels: bool = False
    """Whether pandas and xarray objects must be of the same class, with the same labels."""


# In a whole function NumPy adds float32 in float32, and so do the compilers, in any order.
PORTED = Tolerance(floats=1e-4)
FUSED = Tolerance(floats=1e-4, near_zero=1e-4, strays=1e-4, same_dtype=True, same_labels=True)
COMPILED = Tolerance(floats=1e-2, near_zero=1e-2, counts=1e-2, strays=1e-3)


def _parts(result: Any) -> Iterator[Any]:
    if isinstance(result, slice):
        yield from (result.start, result.stop)
    elif isinstance(result, dict | tuple | list):
        for part in result.values() if isinstance(result, dict) else result:
            yield from _parts(part)
    else:
        yield result


def _with_labels(part: Any) -> Any:
    """A table is taken by columns, since as one array its floats could be mere objects."""
    match kind := type(part).__name__:
        case "DataFrame":
            return kind, part.index, [(name, str(x.dtype), x.array) for name, x in part.items()]
        case "Series":
            return kind, part.index, str(part.name), str(part.dtype), part.array
        case "DataArray":
            return kind, part.dims, sorted(part.coords.items()), str(part.name), part.values
    return part


def arrays_in(result: object) -> list[np.ndarray]:
    return [part for part in _parts(result) if isinstance(part, np.ndarray)]


def _equal(actual: np.ndarray, wanted: np.ndarray, tolerance: Tolerance) -> np.ndarray:
    if (equal := actual == wanted).all():
        return equal
    if wanted.dtype.kind in "fc" and actual.dtype.kind not in "biu":
        if tolerance.floats:  # The cast lets a sum overflow in a narrow dtype, as it must.
            wanted = wanted.astype(actual.dtype).astype(wanted.dtype)
        finite = abs(wanted[np.isfinite(wanted)])
        least = tolerance.near_zero * finite.mean(dtype=float) if finite.size else 0
        return np.isclose(actual.astype(wanted.dtype), wanted, tolerance.floats, least, True)
    if wanted.dtype.kind in "iuf" and tolerance.counts:
        return np.isclose(actual, wanted, tolerance.counts, 0)
    return equal


def require_equal(result: object, expected: object, tolerance: Tolerance) -> None:
    """Raise `WrongResultError` unless the parts of both have equal shapes and values."""
    parts, wanted_parts = list(_parts(result)), list(_parts(expected))
    if tolerance.same_labels:
        parts, wanted_parts = (list(_parts([*map(_with_labels, x)])) for x in (parts, wanted_parts))
    if len(parts) != len(wanted_parts):
        raise WrongResultError(f"{len(parts)} parts where NumPy has {len(wanted_parts)}")
    for actual, wanted in zip(map(np.asarray, parts), map(np.asarray, wanted_parts), strict=True):
        if actual.shape != wanted.shape:
            raise WrongResultError(f"shape {actual.shape} where NumPy has {wanted.shape}")
        if tolerance.same_dtype and actual.dtype != wanted.dtype:
            raise WrongResultError(f"dtype {actual.dtype} where NumPy has {wanted.dtype}")
        differences = wanted.size - np.count_nonzero(_equal(actual, wanted, tolerance))
        if differences > tolerance.strays * wanted.size:
            raise WrongResultError(f"{differences} of {wanted.size} values differ from NumPy's")
