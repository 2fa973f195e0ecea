"""Locating hits: each block answers for itself, and a tree combines the answers."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import dask.array as da
import numpy as np
from dask.delayed import Delayed, delayed

from .._graph.nodes import Node
from .._kernels.types import Array, Shape
from .._plan.run.find import Found
from .._rules.find import Search
from .._rules.spec import Result
from . import tasks
from .blocks import Blocks
from .blockwise import Finding, scan
from .chunks import block_indices, blocks_along, without_axes
from .graphs import Call, Layer
from .planning import only_block
from .positions import earliest, flat_in_array, shifted
from .tokens import Operand

# find_first or find_last, on one block.
_Search: TypeAlias = Callable[[Node | Array, int | None], Found]


def _search(search: _Search, axis: int | None, cond: Node | Array) -> Found:
    return search(cond, axis)


def _flat_position(found: Finding[int], origin: Shape, shape: Shape) -> np.int64:
    return np.int64(-1 if found.value < 0 else flat_in_array(found, origin, shape))


def _lane_positions(found: Finding[Array], start: int) -> Array:
    return shifted(found.value, start)


def _first(positions: list[Array]) -> Any:
    return earliest(np.stack(positions), 0)


def _last(positions: list[Array]) -> Any:
    return np.stack(positions).max(0)


def _find(
    call: Call,
    cond: Operand,
    axis: int | None,
    search: _Search,
    choose: Callable[[list[Array]], Array],
) -> da.Array:
    layer = Layer(call, "choose")
    found = Blocks(layer, scan(call, partial(_search, search, axis), cond))
    searched = range(cond.ndim) if axis is None else [axis]
    results = []
    for group in blocks_along(found.chunks, searched):
        positions = [
            layer.task(_flat_position, found[at], found.origin(at), found.shape_through(at))
            if axis is None
            else layer.task(_lane_positions, found[at], found.bounds(axis)[at[axis]])
            for at in group
        ]
        results.append(layer.fold(choose, positions))
    return layer.finish(without_axes(found.chunks, searched), call.dtype, results)


def find_first(call: Call, request: Search, cond: Operand) -> da.Array:
    return _find(call, cond, request.axis, tasks.find_first, _first)


def find_last(call: Call, request: Search, cond: Operand) -> da.Array:
    return _find(call, cond, request.axis, tasks.find_last, _last)


def _bounds_in_array(found: Finding[tuple[slice, ...]], origin: Shape) -> Array:
    """A start and a stop for each axis, all 0 if the block has no hits."""
    bounds = np.array([(side.start, side.stop) for side in found.value], np.int64).reshape(-1, 2)
    return bounds + np.array(origin, np.int64)[:, None] if bounds.any() else bounds


def _enclose(boxes: list[Array]) -> Array:
    occupied = np.stack([bounds for bounds in boxes if bounds.any()] or boxes)
    return np.stack([occupied[..., 0].min(0), occupied[..., 1].max(0)], -1)


def _as_slices(bounds: Array) -> tuple[slice, ...]:
    return tuple(slice(start, stop) for start, stop in bounds.tolist())


def bounding_box(call: Call, request: Result, cond: Operand) -> Delayed:
    layer = Layer(call, "enclose")
    found = Blocks(layer, scan(call, tasks.bounding_box, cond))
    boxes = [
        layer.task(_bounds_in_array, found[at], found.origin(at))
        for at in block_indices(found.chunks)
    ]
    bounds = layer.finish(((cond.ndim,), (2,)), call.dtype, [layer.fold(_enclose, boxes)])
    block = only_block(bounds)
    box: Delayed = delayed(_as_slices, pure=True)(block, dask_key_name=call.name_layer("slices"))
    return box
