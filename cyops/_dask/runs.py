"""Listing runs: each block finds its own, and those that touch at a seam are joined.

Here a run is a start and a stop in the flattened array, once the lanes' axis has been moved last.
"""

import math
from functools import partial

import dask.array as da
import numpy as np

from .._graph.nodes import Node
from .._kernels.types import Array, Shape
from .._rules.arguments import without_axis
from .._rules.find import Runs
from . import tasks
from .blocks import Blocks
from .blockwise import Finding, scan
from .chunks import UNKNOWN, block_indices, slabs
from .graphs import Call, Layer, Pending, pack
from .positions import flat_in_array
from .stretches import last_cut_axis, stretches_of
from .tokens import Operand


def _runs_in_block(cond: Node | Array, axis: int | None, first_axis: int, min_length: int) -> Array:
    """Flat starts and lengths. A short run at a seam may be part of a long one."""
    if axis is None:
        cond, axis = stretches_of(cond, first_axis), first_axis
    *lanes, starts, stops = tasks.find_runs(cond, axis, 1)
    others, length = without_axis(cond.shape, axis), cond.shape[axis]
    flat = starts.copy()
    for other, indices in enumerate(lanes):
        flat += indices * (math.prod(others[other + 1 :]) * length)
    matters = (stops - starts >= min_length) | (starts == 0) | (stops == length)
    return np.stack([flat, stops - starts])[:, matters]


def _in_array(found: Finding[Array], order: list[int], origin: Shape, shape: Shape) -> Array:
    starts, lengths = found.value
    moved = tuple(found.shape[axis] for axis in order)
    starts = flat_in_array(Finding(moved, starts), origin, shape)
    return np.stack([starts, starts + lengths])


def _join(runs: Array, lane_length: int | None) -> Array:
    """Join the neighbours that touch within a lane."""
    starts, stops = runs
    is_first = np.ones(len(starts), bool)
    is_first[1:] = starts[1:] != stops[:-1]
    if lane_length:
        is_first |= starts % lane_length == 0
    return np.stack([starts[is_first], stops[np.roll(is_first, -1)]])


def _merge(parts: list[Array], lane_length: int | None) -> Array:
    runs = np.concatenate(parts, axis=1)
    if len(parts) > 1:
        runs.sort(kind="stable")  # runs do not overlap, so their stops sort as their starts do
    return _join(runs, lane_length)


def _last_two(runs: Array) -> Array:
    return runs[:, -2:].copy()


def _still_open(earlier: Array, last_two: Array, lane_length: int | None) -> Array:
    """The latest run so far, which the next slab may continue."""
    return _join(np.concatenate([earlier, last_two], axis=1), lane_length)[:, -1:]


def _as_rows(
    earlier: Array, runs: Array, shape: Shape, lane_length: int | None, least: int, is_last: bool
) -> Array:
    """The runs that are known to have ended, with a row for each of the op's vectors."""
    runs = _join(np.concatenate([earlier, runs], axis=1), lane_length)[:, : None if is_last else -1]
    starts, stops = runs[:, runs[1] - runs[0] >= least]
    if lane_length is None:
        return np.stack([starts, stops])
    coordinates = np.unravel_index(starts, shape) if len(starts) else [starts] * len(shape)
    return np.stack([*coordinates, coordinates[-1] + stops - starts])


def _row(rows: Array, row: int) -> Array:
    return np.array(rows[row])


def _vector(call: Call, rows: da.Array, row: int) -> da.Array:
    layer = Layer(call, "vector")
    blocks = Blocks(layer, rows)
    vectors = [layer.task(_row, blocks[at], row) for at in block_indices(blocks.chunks)]
    return layer.finish(blocks.chunks[1:], call.dtype, vectors)


def find_runs(call: Call, request: Runs, cond: Operand) -> tuple[da.Array, ...]:
    shapes, _, axis, least = request
    order = sorted(range(cond.ndim), key=lambda each: each == axis)
    search = partial(_runs_in_block, axis=axis, first_axis=last_cut_axis(cond), min_length=least)
    layer = Layer(call, "join")
    found = Blocks(layer, scan(call, search, cond))
    lane_length = found.bounds(axis)[-1] if axis is not None and cond.ndim > 1 else None
    groups = slabs(tuple(found.chunks[each] for each in order))
    earlier: Array | Pending = np.zeros((2, 0), np.int64)
    results = []
    for slab in groups:
        # The extent of the first axis has no part in flat indices, so no later block is awaited.
        stops = [slab[0][0] + 1 if each == order[0] else -1 for each in order]
        shape = pack(found.bounds(each)[stop] for each, stop in zip(order, stops, strict=True))
        parts = []
        for moved in slab:
            at = tuple(moved[order.index(each)] for each in range(cond.ndim))
            origin = pack(found.bounds(each)[at[each]] for each in order)
            parts.append(layer.task(_in_array, found[at], order, origin, shape))
        runs = layer.add(layer.task(_merge, pack(parts), lane_length))
        is_last = slab is groups[-1]
        results.append(layer.task(_as_rows, earlier, runs, shape, lane_length, least, is_last))
        last_two = layer.add(layer.task(_last_two, runs))
        earlier = layer.add(layer.task(_still_open, earlier, last_two, lane_length))
    rows = layer.finish(((len(shapes),), (UNKNOWN,) * len(groups)), call.dtype, results)
    return tuple(_vector(call, rows, row) for row in range(len(shapes)))
