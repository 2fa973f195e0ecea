"""Cuts an operand's blocks into smaller ones, so that they line up with another's."""

from itertools import pairwise, product
from types import EllipsisType
from typing import TypeAlias

import dask.array as da

from .._kernels.types import Array
from .blocks import Blocks, read_block
from .chunks import Chunks, Sizes, block_at, bounds_of, chunks_of, is_known
from .graphs import Call, Layer
from .planning import with_final_keys
from .tokens import AnyArray

# The ellipsis keeps a 0-d array an array.
_Window: TypeAlias = tuple[EllipsisType, *tuple[slice, ...]]


def _pieces(old: Sizes, new: Sizes) -> list[tuple[int, slice]]:
    """For each new block along an axis, the old block that holds it, and where."""
    if not is_known(old):
        return [(block, slice(None)) for block in range(len(old))]
    bounds = bounds_of(old)
    pieces = []
    for start, stop in pairwise(bounds_of(new)):
        block = block_at(bounds, start)
        pieces.append((block, slice(start - bounds[block], stop - bounds[block])))
    return pieces


def _cut(block: AnyArray, window: _Window) -> Array:
    return read_block(block)[window]


def split(call: Call, array: AnyArray, chunks: Chunks) -> da.Array:
    """The array in chunks that `common_sizes` gave. An axis that broadcasts becomes one block.

    Unlike a rechunk, this never joins blocks.
    """
    old = chunks_of(array)
    new = tuple(
        (1,) if sum(sizes) == 1 else wanted if is_known(sizes) else sizes
        for sizes, wanted in zip(old, chunks, strict=True)
    )
    if isinstance(array, da.Array) and new == old:
        return with_final_keys(array)
    layer = Layer(call, "split")
    blocks = Blocks(layer, array) if isinstance(array, da.Array) else None
    tasks = []
    for piece in product(*map(_pieces, old, new)):
        index = tuple(block for block, _ in piece)
        window: _Window = (..., *(part for _, part in piece))
        if blocks is None:
            # Cut here, so that a worker receives only its own part.
            tasks.append(layer.task(read_block, _cut(array, window)))
        else:
            tasks.append(layer.task(_cut, blocks[index], window))
    return layer.finish(new, array.dtype, tasks)
