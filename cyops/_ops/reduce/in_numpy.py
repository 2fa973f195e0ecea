"""NumPy's answers for the dtypes that no reducer takes.

NumPy's own `where=` needs an identity, which objects and strings lack, and `argmin` has none at
all. So lanes that keep equally many items are packed into a matrix and reduced together.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..._rules.reduce import Axes, has_nan
from ..._rules.spec import Array, DType
from . import times


def missing(dtype: DType) -> Any:
    """What stands for no value."""
    if dtype.kind in "mM":
        return "NaT"
    return np.nan if dtype.kind == "O" or has_nan(dtype) else np.zeros((), dtype)


def square_root(variances: Array) -> Any:
    """NumPy takes the root of one Python number, but not of an array of them."""
    return np.frompyfunc(np.sqrt, 1, 1)(variances) if variances.dtype == object else variances**0.5


def exact_degrees(ddof: float) -> float:
    """An integer if it can be, which keeps a variance of fractions exact."""
    return int(ddof) if ddof.is_integer() and abs(ddof) < 2**53 else ddof


def _along_rows(statistic: str, rows: Array, ddof: float, initial: Array | None) -> Any:
    if statistic == "std" and rows.dtype == object:
        return square_root(_along_rows("var", rows, ddof, initial))
    if statistic == "exact sum":
        return times.exact_sums(rows)
    if statistic == "mean" and rows.dtype.kind == "m":
        return times.means(rows)
    options: dict[str, Any] = {} if initial is None else {"initial": initial[()]}
    if statistic in ("var", "std"):
        options["ddof"] = exact_degrees(ddof)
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

    def take(self, positions: Array) -> Array:
        """An item of each lane. Any will do for position -1."""
        if not self._values.size:
            return np.zeros(positions.shape, self._values.dtype)
        items: Array = self._values[np.arange(positions.size), positions.reshape(-1)]
        return items.reshape(positions.shape)

    def groups(self) -> Iterator[tuple[slice | Array, Array]]:
        """For each count above 0: the lanes that have it, and their selected items as rows."""
        if self._mask is None:
            if self._values.size:
                yield slice(None), self._values
            return
        order = self.counts.argsort(kind="stable")
        for lanes in np.split(order, np.flatnonzero(np.diff(self.counts[order])) + 1):
            if lanes.size and self.counts[lanes[0]]:
                yield lanes, self._values[lanes][self._mask[lanes]].reshape(lanes.size, -1)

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
        too_few = ddof if statistic in ("var", "std") else 0
        with np.errstate(all="ignore"):
            for lanes, rows in self.groups():
                if rows.shape[1] <= too_few:
                    continue
                found = _along_rows(statistic, rows, ddof, initial)
                if statistic in ("argmin", "argmax") and self._mask is not None:
                    columns = self._mask[lanes].nonzero()[1].reshape(rows.shape)
                    found = columns[np.arange(len(rows)), found]
                results[lanes] = found
