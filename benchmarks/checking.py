"""Whether two sides gave the same result."""

from typing import Any

import numpy as np


class WrongResultError(Exception):
    """A side disagrees with NumPy, so its time would mean nothing."""


def arrays_in(result: object) -> list[np.ndarray]:
    parts = result if isinstance(result, tuple) else (result,)
    return [part for part in parts if isinstance(part, np.ndarray)]


def _as_array(result: Any) -> np.ndarray:
    if isinstance(result, slice):
        return np.array([result.start, result.stop])
    if isinstance(result, tuple | list):
        return np.stack([_as_array(part) for part in result])
    return np.asarray(result)


def require_equal(result: object, expected: object, *, same_dtype: bool) -> None:
    """Raise `WrongResultError` unless shapes and values are exactly equal."""
    actual, wanted = _as_array(result), _as_array(expected)
    if actual.shape != wanted.shape:
        raise WrongResultError(f"shape {actual.shape} where NumPy has {wanted.shape}")
    if same_dtype and actual.dtype != wanted.dtype:
        raise WrongResultError(f"dtype {actual.dtype} where NumPy has {wanted.dtype}")
    if differences := np.count_nonzero(actual != wanted):
        raise WrongResultError(f"{differences} of {wanted.size} values differ from NumPy's")
