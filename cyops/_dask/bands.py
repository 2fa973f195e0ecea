"""Keeping a band of each matrix. Blocks outside it are never read."""

from typing import Any

import dask.array as da
import numpy as np
from dask.task_spec import Task

from .._arrays.output import allocate
from .._ops import bands as _bands
from .._rules.diagonals import Band, clamp_offset
from .._rules.spec import Array, DType, Shape
from .blocks import Blocks, Count, read_block
from .chunks import Index, block_indices, chunks_of
from .graphs import Call, Layer, Pending, pack
from .operands import AnyArray
from .splitting import split


def _repeat_as_rows(vector: Array, count: int) -> Array:
    return np.broadcast_to(read_block(vector), (count, len(vector)))


def _keep_in_block(block: Array, band: Band, corner: Shape, fill: Any) -> Array:
    low, high = (clamp_offset(edge + corner[0] - corner[1], block.shape) for edge in band)
    kept = _bands.triu(block, low, fill=fill)
    return _bands.tril(kept, high, out=kept, fill=fill)


def _outside_band(shape: Shape, dtype: DType, fill: Any) -> Array:
    if fill is None:
        return allocate(shape, dtype, zeroed=True)
    return _bands.triu(np.broadcast_to(np.zeros((), dtype), shape), shape[-1], fill=fill)


def _misses(band: Band, rows: list[Count], columns: list[Count]) -> bool:
    """Whether the block between these bounds is known to lie outside the band."""
    match (*rows, *columns):
        case int(top), int(bottom), int(left), int(right):
            return right - 1 - top < band[0] or left - (bottom - 1) > band[1]
    return False


def keep_band(call: Call, x: AnyArray, *rest: Any) -> da.Array:
    """The rest is the fill, if one was given, and the band."""
    fill, band = rest[0] if len(rest) == 2 else None, rest[-1]
    layer = Layer(call, "band")
    blocks = Blocks(layer, split(call, x, chunks_of(x)))
    if isinstance(fill, da.Array):
        fill = Blocks(layer, fill)[()]
    is_vector = x.ndim == 1
    axes = [0, 0] if is_vector else range(x.ndim)

    def result_block(index: Index) -> Task:
        *_, row, column = index
        shape = [blocks.sizes(axis)[block] for axis, block in zip(axes, index, strict=True)]
        rows = blocks.bounds(axes[-2])[row : row + 2]
        columns = blocks.bounds(axes[-1])[column : column + 2]
        if _misses(band, rows, columns):
            return layer.task(_outside_band, pack(shape), call.dtype, fill)
        source: Pending = (
            layer.task(_repeat_as_rows, blocks[(column,)], shape[0]) if is_vector else blocks[index]
        )
        return layer.task(_keep_in_block, source, band, pack([rows[0], columns[0]]), fill)

    chunks = tuple(blocks.chunks[axis] for axis in axes)
    return layer.finish(chunks, call.dtype, map(result_block, block_indices(chunks)))
