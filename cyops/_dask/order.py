"""Order checks: each block checks its own lanes, and only their ends meet at the seams."""

import math
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any, NamedTuple, TypeAlias

import dask.array as da
import numpy as np
from dask.task_spec import Task

from .._kernels.types import Array, DType
from .._rules.dtypes import BOOL
from .._rules.order import Ordering
from . import tasks
from .blocks import Blocks
from .blockwise import Aligned
from .chunks import Index, blocks_along, without_axes
from .graphs import Call, Layer, Pending
from .positions import earliest, shifted

# first_unsorted with the caller's options, along the last axis.
_FindBreaks: TypeAlias = Callable[[Array], Any]


class _Stretch(NamedTuple):
    """All that matters of `length` consecutive items in each of some lanes.

    The arrays have the lanes' shape and then an axis of extent 1; of extent 0 for the heads and
    tails of a stretch without items.
    """

    length: int
    breaks: Array
    heads: Array
    tails: Array


def _summarise(find_breaks: _FindBreaks, lanes: Array) -> _Stretch:
    breaks = np.asarray(find_breaks(lanes))[..., None]
    # Views of the ends would keep the whole block in memory.
    return _Stretch(lanes.shape[-1], breaks, lanes[..., :1].copy(), lanes[..., -1:].copy())


def _summarise_along(find_breaks: _FindBreaks, axis: int, block: Array) -> _Stretch:
    return _summarise(find_breaks, np.moveaxis(block, axis, -1))


def _summarise_from(find_breaks: _FindBreaks, axis: int, block: Array) -> _Stretch:
    """Take the axes from `axis` on as one lane."""
    return _summarise(
        find_breaks, block.reshape(*block.shape[:axis], math.prod(block.shape[axis:]))
    )


def _chain(
    find_breaks: _FindBreaks, lengths: Array, breaks: Array, heads: Array, tails: Array
) -> _Stretch:
    """Join the stretches, none of them empty, that follow one another along the last axis."""
    starts = lengths.cumsum() - lengths
    breaks = shifted(breaks, starts)
    before, after = tails[..., :-1], heads[..., 1:]
    seam_breaks = find_breaks(np.stack([before.ravel(), after.ravel()], -1)).reshape(after.shape)
    # A break at a seam comes before any inside the stretch that starts there.
    np.copyto(breaks[..., 1:], starts[1:], where=seam_breaks >= 0)
    first = np.asarray(earliest(breaks, -1))[..., None]
    return _Stretch(int(lengths.sum()), first, heads[..., :1].copy(), tails[..., -1:].copy())


def _join_blocks(find_breaks: _FindBreaks, stretches: list[_Stretch]) -> _Stretch:
    filled = [stretch for stretch in stretches if stretch.length]
    if len(filled) < 2:
        return (filled or stretches)[0]
    lengths, *arrays = zip(*filled, strict=True)
    return _chain(find_breaks, np.array(lengths), *(np.concatenate(each, -1) for each in arrays))


def _join_lanes(find_breaks: _FindBreaks, stretch: _Stretch) -> _Stretch:
    """Join whole lanes that are neighbours on their last axis, as they are in C order."""
    *outer, count, _ = stretch.breaks.shape
    if not (count and stretch.length):
        return _summarise(find_breaks, np.empty((*outer, 0), stretch.heads.dtype))
    lengths = np.full(count, stretch.length)
    breaks, heads, tails = stretch.breaks[..., 0], stretch.heads[..., 0], stretch.tails[..., 0]
    return _chain(find_breaks, lengths, breaks, heads, tails)


def _answer(stretch: _Stretch, dtype: DType) -> Array | np.generic:
    breaks = stretch.breaks[..., 0]
    return breaks < 0 if dtype == BOOL else breaks[()]


def _check_lanes(call: Call, x: da.Array, axis: int, find_breaks: _FindBreaks) -> da.Array:
    layer = Layer(call, "seams")
    stretches = Blocks(layer, Aligned([x]).map(call, partial(_summarise_along, find_breaks, axis)))
    join = partial(_join_blocks, find_breaks)
    answers = [
        layer.task(_answer, layer.fold(join, [stretches[at] for at in group]), call.dtype)
        for group in blocks_along(stretches.chunks, [axis])
    ]
    return layer.finish(without_axes(stretches.chunks, [axis]), call.dtype, answers)


def _check_flattened(call: Call, x: da.Array, find_breaks: _FindBreaks) -> da.Array:
    """Join the blocks along the last axis that is cut, then the lanes this gives, and so on up."""
    aligned = Aligned([x])
    counts = [len(sizes) for sizes in aligned.chunks]
    last_cut = max((axis for axis, count in enumerate(counts) if count > 1), default=0)
    layer = Layer(call, "seams")
    stretches = Blocks(layer, aligned.map(call, partial(_summarise_from, find_breaks, last_cut)))
    join = partial(_join_blocks, find_breaks)

    def joined(prefix: Index) -> Task:
        """The stretch of all blocks whose index starts so."""
        parts: list[Pending]
        if len(prefix) == last_cut:
            rest = product(*map(range, counts[last_cut:]))
            parts = [stretches[prefix + at] for at in rest]
        else:
            rows = (joined((*prefix, block)) for block in range(counts[len(prefix)]))
            parts = [layer.add(layer.task(_join_lanes, find_breaks, row)) for row in rows]
        return layer.fold(join, parts)

    return layer.finish((), call.dtype, [layer.task(_answer, joined(()), call.dtype)])


def _find_breaks(request: Ordering, lanes: Array) -> Any:
    return tasks.first_unsorted(lanes, -1, request.strict, request.descending, request.nan)


def check(call: Call, request: Ordering, x: da.Array) -> da.Array:
    if request.axis is None:
        return _check_flattened(call, x, partial(_find_breaks, request))
    return _check_lanes(call, x, request.axis, partial(_find_breaks, request))
