"""Whether two sides gave the same result."""

from collections.abc import Iterator
from typing import Any

import numpy as np


class WrongResultError(Exception):
    """A side disagrees with NumPy, so its time would mean nothing."""


def _parts(result: Any) -> Iterator[Any]:
    if isinstance(result, slice):
        yield from (result.start, result.stop)
    elif isinstance(result, dict | tuple | list):
        for part in result.values() if isinstance(result, dict) else result:
            yield from _parts(part)
    else:
        yield result


def arrays_in(result: object) -> list[np.ndarray]:
    return [part for part in _parts(result) if isinstance(part, np.ndarray)]


def require_equal(
    result: object,
    expected: object,
    *,
    same_dtype: bool = False,
    tolerance: float = 0,
    count_tolerance: float = 0,
) -> None:
    """Raise `WrongResultError` unless the parts of both have equal shapes and values.

    Floats may differ by `tolerance` times their size, and then NaN equals NaN. Integers may differ
    by `count_tolerance` times theirs.
    """
    parts, wanted_parts = list(_parts(result)), list(_parts(expected))
    if len(parts) != len(wanted_parts):
        raise WrongResultError(f"{len(parts)} parts where NumPy has {len(wanted_parts)}")
    for actual, wanted in zip(map(np.asarray, parts), map(np.asarray, wanted_parts), strict=True):
        if actual.shape != wanted.shape:
            raise WrongResultError(f"shape {actual.shape} where NumPy has {wanted.shape}")
        if same_dtype and actual.dtype != wanted.dtype:
            raise WrongResultError(f"dtype {actual.dtype} where NumPy has {wanted.dtype}")
        wrong = actual != wanted
        if tolerance and wanted.dtype.kind in "fc" and actual.dtype.kind not in "biu":
            # The cast lets a sum overflow in a narrow dtype, as it must.
            wanted = wanted.astype(actual.dtype).astype(wanted.dtype)
            wrong = ~np.isclose(actual.astype(wanted.dtype), wanted, tolerance, 0, equal_nan=True)
        elif count_tolerance and wanted.dtype.kind in "iu":
            wrong = ~np.isclose(actual, wanted, count_tolerance, 0)
        if differences := np.count_nonzero(wrong):
            raise WrongResultError(f"{differences} of {wanted.size} values differ from NumPy's")
