"""Medians and quantiles. The state of a lane is all of its selected values."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...._graph.building import Operand, as_node
from ...._graph.ufuncs import apply
from ...._kernels.consume.groups import write_group_quantiles
from ...._kernels.consume.quantiles import write_quantiles
from ...._kernels.types import Array
from ...._rules.dtypes import FLOAT64, is_kernel_dtype
from ...sources import guarded, items_of, source_of, values_of
from . import times
from .groups import both, check_labels, label_of, n_labels
from .lanes import Lanes, as_rows, missing
from .route import Keys, Route


class _Selected(NamedTuple):
    """What a part has of each of its lanes."""

    counts: Array
    columns: list[Array]  # the values and then each key, lane after lane


def _by_sorting(rows: Array, q: Array) -> Array:
    """For floats. NumPy's own quantile overflows between large ones, and fails at infinity."""
    rows = np.sort(rows.astype(np.longdouble if rows.itemsize > 8 else FLOAT64), axis=1).T
    share, rank = np.modf(q * (len(rows) - 1))
    low, high = rows[rank.astype(int)], rows[rank.astype(int) + (share > 0)]
    share = share[:, None].astype(rows.dtype)
    between = low + (high - low) * share
    between = np.where(np.isfinite(between), between, low * (1 - share) + high * share)
    return np.asarray(np.where(share > 0, between, low))


def _write_in_numpy(lanes: Lanes, q: Array | None, planes: Array) -> None:
    planes[...] = missing(planes.dtype)
    for chosen, rows in lanes.packed():
        if rows.dtype.kind in "mM":
            found = times.medians(rows)[None] if q is None else times.quantiles(rows, q)
        elif rows.dtype.kind == "O":
            found = np.median(rows, 1)[None] if q is None else np.quantile(rows, q, 1)
        else:
            found = _by_sorting(rows, np.array([0.5]) if q is None else q)
        found[:, (rows != rows).any(1)] = missing(planes.dtype)
        planes[:, chosen] = found


def _padded(part: _Selected) -> list[Array]:
    """Which items are real, and then the columns, with a row for each lane."""
    counts = part.counts[:, None]
    shape = (len(counts), counts.max(initial=0))
    if part.columns[0].size == math.prod(shape):
        return [np.broadcast_to(True, shape), *(column.reshape(shape) for column in part.columns)]
    padded = [np.arange(shape[1]) < counts, *(np.zeros(shape, x.dtype) for x in part.columns)]
    for rows, column in zip(padded[1:], part.columns, strict=True):
        rows[padded[0]] = column
    return padded


class Ranked(Route):
    def reduce(
        self, x: Operand, where: Operand | None, initial: object, keys: Keys
    ) -> Sequence[Array]:
        request, (result,) = self.request, self.allocate()
        axes, omits_nan = request.axes, request.omits_nan
        q = None if request.q is None else request.q.ravel()
        if not (result.size or keys):
            return (result,)
        n_planes = 1 if q is None else len(q)
        planes = result.reshape(n_planes, result.size // max(n_planes, 1))
        if not is_kernel_dtype(x.dtype) or x.dtype.kind in "mM":
            with np.errstate(all="ignore"):
                _write_in_numpy(Lanes(*self.selected_arrays(x, where, omits_nan), axes), q, planes)
            return (result,)
        x = x if where is None else guarded(as_node(x), where)
        if keys:
            source = source_of(request.joint_shape, where, x, label_of(request.groups, keys, where))
            if write_group_quantiles(source, axes, n_labels(request), q, omits_nan, planes):
                is_number = apply(np.equal, as_node(x), as_node(x))
                check_labels(request, keys, both(where, is_number) if omits_nan else where)
        else:
            items = items_of(x) if where is None else source_of(request.joint_shape, where, x)
            write_quantiles(items, axes, q, omits_nan, planes)
        return (result,)

    def fold(self, x: Operand, where: Operand | None, keys: Keys) -> list[_Selected]:
        values, mask = self.selected_arrays(x, where, False)
        axes, lanes = self.request.axes, Lanes(values, mask, self.request.axes)
        labels = [values_of(key if mask is None else guarded(as_node(key), mask)) for key in keys]
        rows = [lanes.values, *(as_rows(np.broadcast_to(x, values.shape), axes) for x in labels)]
        columns = [each.ravel() if lanes.mask is None else each[lanes.mask] for each in rows]
        return [_Selected(lanes.counts, columns)]

    def merge(self, parts: Sequence[list[_Selected]]) -> list[_Selected]:
        return [selected for part in parts for selected in part]

    def finish(self, states: list[_Selected], initial: object) -> Sequence[Array]:
        request = self.request
        is_real, rows, *keys = (
            np.concatenate(x, 1) for x in zip(*map(_padded, states), strict=True)
        )
        of_rows = request._replace(joint_shape=rows.shape, axes=(1,), keepdims=False)
        (result,) = Ranked(of_rows).reduce(rows, None if is_real.all() else is_real, None, keys)
        # The groups come after all lanes here, and belong where the first reduced axis stood.
        first = request.axes[0] if request.axes else len(request.joint_shape)
        before, n_groups = math.prod(request.joint_shape[:first]), n_labels(request)
        if request.groups and result.size:
            result = result.reshape(-1, before, len(rows) // before, n_groups).swapaxes(2, 3)
        return (np.ascontiguousarray(result).reshape(self.shape),)
