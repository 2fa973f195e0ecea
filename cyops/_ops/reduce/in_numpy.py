"""NumPy's answers for the dtypes that no reducer takes.

NumPy's own `where=` needs an identity, which objects and strings lack, and `argmin` has none at
all. So lanes that keep equally many items are packed into a matrix and reduced together.
"""

import math
from typing import Any

import numpy as np

from ..._rules.reduce import Axes, has_nan
from ..._rules.spec import Array, DType


def missing(dtype: DType) -> Any:
    """What stands for no value."""
    if dtype.kind in "mM":
        return "NaT"
    return np.nan if dtype.kind == "O" or has_nan(dtype) else np.zeros((), dtype)


def square_root(variances: Array) -> Any:
    """NumPy takes the root of one Python number, but not of an array of them."""
    return np.frompyfunc(np.sqrt, 1, 1)(variances) if variances.dtype == object else variances**0.5


def _along_rows(statistic: str, rows: Array, ddof: float, initial: Array | None) -> Any:
    if statistic == "std" and rows.dtype == object:
        return square_root(_along_rows("var", rows, ddof, initial))
    options: dict[str, Any] = {} if initial is None else {"initial": initial[()]}
    if statistic in ("var", "std"):
        options["ddof"] = int(ddof) if ddof.is_integer() else ddof  # keeps fractions exact
    return getattr(np, statistic)(rows, axis=1, **options)


class Lanes:
    """Values as a matrix with a row for each lane."""

    def __init__(self, values: Array, mask: Array | None, axes: Axes) -> None:
        kept = [axis for axis in range(values.ndim) if axis not in axes]
        shape = [math.prod(values.shape[axis] for axis in group) for group in (kept, axes)]
        self._values = values.transpose(*kept, *axes).reshape(shape)
        if mask is None:
            self._mask, self.counts = None, np.full(shape[0], shape[1])
        else:
            self._mask = mask.transpose(*kept, *axes).reshape(shape)
            self.counts = np.count_nonzero(self._mask, axis=1)

    def reduce(
        self, statistic: str, out: Array, ddof: float = 0.0, initial: Array | None = None
    ) -> None:
        """`out` is contiguous, with an item for each lane."""
        results = out.reshape(-1)
        if statistic == "count":
            results[:] = self.counts
            return
        if statistic in ("argmin", "argmax"):
            results[:] = -1
        elif statistic == "sum":
            results[:] = np.zeros((), out.dtype)
        else:
            results[:] = missing(out.dtype) if initial is None else initial
        too_few = max(ddof, 0) if statistic in ("var", "std") else 0
        with np.errstate(all="ignore"):
            for count in np.unique(self.counts[: 1 if self._mask is None else None]):
                if count > too_few:
                    self._reduce_lanes_of(count, statistic, results, ddof, initial)

    def _reduce_lanes_of(
        self, count: int, statistic: str, results: Array, ddof: float, initial: Array | None
    ) -> None:
        if self._mask is None:
            results[:] = _along_rows(statistic, self._values, ddof, initial)
            return
        lanes = self.counts == count
        mask = self._mask[lanes]
        found = _along_rows(statistic, self._values[lanes][mask].reshape(-1, count), ddof, initial)
        if statistic in ("argmin", "argmax"):
            found = mask.nonzero()[1].reshape(-1, count)[np.arange(len(found)), found]
        results[lanes] = found
