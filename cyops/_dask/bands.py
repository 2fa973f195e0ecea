"""Keeping a band of each matrix. Blocks outside it are never read."""

import math

import dask.array as da
import numpy as np
from dask.task_spec import Task

from .._arrays.output import allocate
from .._kernels.types import Array, DType, Shape
from .._plan.run import matrices
from .._rules.diagonals import Band
from .blocks import Blocks, Count, read_block
from .chunks import Index, block_indices, chunks_of
from .graphs import Call, Layer, Pending, pack
from .splitting import split
from .tokens import AnyArray


def _repeat_as_rows(vector: Array, count: int) -> Array:
    return np.broadcast_to(read_block(vector), (count, len(vector)))


def _keep_in_block(block: Array, band: Band, corner: Shape, fill: Array | None) -> Array:
    block, shift = read_block(block), corner[0] - corner[1]
    own = Band(block.shape, band.dtype, band.lowest + shift, band.highest + shift)
    return matrices.keep_band(own, block, fill if fill is None else read_block(fill))


def _outside_band(shape: Shape, dtype: DType, fill: Array | None) -> Array:
    if fill is None:
        return allocate(shape, dtype, zeroed=True)
    zeros = np.broadcast_to(np.zeros((), dtype), shape)
    return _keep_in_block(zeros, Band(shape, dtype, math.inf, math.inf), (0, 0), fill)


def _misses(band: Band, rows: list[Count], columns: list[Count]) -> bool:
    """Whether the block between these bounds is known to lie outside the band."""
    match (*rows, *columns):
        case int(top), int(bottom), int(left), int(right):
            return right - 1 - top < band.lowest or left - (bottom - 1) > band.highest
    return False


def keep_band(call: Call, band: Band, x: AnyArray, fill: AnyArray | None) -> da.Array:
    layer = Layer(call, "band")
    blocks = Blocks(layer, split(call, x, chunks_of(x)))
    filler = Blocks(layer, fill)[()] if isinstance(fill, da.Array) else fill
    is_vector = x.ndim == 1
    axes = [0, 0] if is_vector else range(x.ndim)

    def result_block(index: Index) -> Task:
        *_, row, column = index
        shape = [blocks.sizes(axis)[block] for axis, block in zip(axes, index, strict=True)]
        rows = blocks.bounds(axes[-2])[row : row + 2]
        columns = blocks.bounds(axes[-1])[column : column + 2]
        if _misses(band, rows, columns):
            return layer.task(_outside_band, pack(shape), call.dtype, filler)
        source: Pending = (
            layer.task(_repeat_as_rows, blocks[(column,)], shape[0]) if is_vector else blocks[index]
        )
        return layer.task(_keep_in_block, source, band, pack([rows[0], columns[0]]), filler)

    chunks = tuple(blocks.chunks[axis] for axis in axes)
    return layer.finish(chunks, call.dtype, map(result_block, block_indices(chunks)))
