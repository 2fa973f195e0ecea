"""The longest run: each block measures its pieces of the lanes, and a tree joins them in order.

A piece is four numbers along the first axis of an array: its length, and those of the run that
starts it, the run that ends it and its longest.
"""

from functools import partial

import dask.array as da
import numpy as np

from .._graph.nodes import Node
from .._kernels.types import Array
from .._rules.find import Search
from . import tasks
from .blocks import Blocks
from .blockwise import Aligned
from .chunks import Index, block_indices, blocks_along, without_axes
from .graphs import Call, Layer, Pending
from .stretches import last_cut_axis, mask_in, stretches_of
from .tokens import Operand


def _measure(mask: Array, axis: int) -> Array:
    length, gaps = mask.shape[axis], ~mask
    first_gap, last_gap = tasks.find_first(gaps, axis), tasks.find_last(gaps, axis)
    head = np.where(first_gap < 0, length, first_gap)
    lengths = np.full_like(head, length)
    return np.stack([lengths, head, length - 1 - last_gap, tasks.longest_run(mask, axis)])


def _measure_lanes(cond: Node | Array, axis: int) -> Array:
    return _measure(mask_in(cond), axis)


def _measure_stretches(cond: Node | Array, first_axis: int) -> Array:
    return _measure(stretches_of(cond, first_axis), first_axis)


def _join_last_axis(pieces: Array) -> Array:
    lengths, heads, tails, bests = pieces
    stops = lengths.cumsum(-1)
    total, has_gap = lengths.sum(-1), heads < lengths
    head_stops = stops - lengths + heads
    tail_starts = np.maximum.accumulate(np.where(has_gap, stops - tails, 0), -1)
    across_seams = head_stops[..., 1:] - tail_starts[..., :-1]
    return np.stack(
        [
            total,
            np.minimum(total, head_stops.min(-1, where=has_gap, initial=np.iinfo(np.int64).max)),
            total - tail_starts.max(-1, initial=0),
            np.maximum(bests.max(-1, initial=0), across_seams.max(-1, initial=0)),
        ]
    )


def _join(neighbours: list[Array]) -> Array:
    return _join_last_axis(np.stack(neighbours, -1))


def _longest(pieces: Array) -> object:
    return pieces[-1].copy()


def _along(call: Call, cond: Operand, axis: int) -> da.Array:
    layer = Layer(call, "join")
    blocks = Blocks(layer, Aligned([cond]).map(call, partial(_measure_lanes, axis=axis)))
    results = [
        layer.task(_longest, layer.fold(_join, [blocks[at] for at in group]))
        for group in blocks_along(blocks.chunks, [axis])
    ]
    return layer.finish(without_axes(blocks.chunks, [axis]), call.dtype, results)


def _in_all(call: Call, cond: Operand) -> da.Array:
    """Join along one axis after another, from the last to the first."""
    cut = last_cut_axis(cond)
    layer = Layer(call, "join")
    blocks = Blocks(layer, Aligned([cond]).map(call, partial(_measure_stretches, first_axis=cut)))
    chunks = blocks.chunks[: cut + 1] or ((1,),)
    pieces: dict[Index, Pending] = {
        at: blocks[whole]
        for at, whole in zip(block_indices(chunks), block_indices(blocks.chunks), strict=True)
    }
    for axis in range(cut, -1, -1):
        if axis < cut:
            pieces = {at: layer.add(layer.task(_join_last_axis, pieces[at])) for at in pieces}
        pieces = {
            group[0][:axis]: layer.add(layer.fold(_join, [pieces[at] for at in group]))
            for group in blocks_along(chunks[: axis + 1], [axis])
        }
    return layer.finish((), call.dtype, [layer.task(_longest, pieces[()])])


def longest_run(call: Call, request: Search, cond: Operand) -> da.Array:
    return _in_all(call, cond) if request.axis is None else _along(call, cond, request.axis)
