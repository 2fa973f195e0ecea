"""Reading and summing diagonals. Only the blocks that a diagonal crosses are read."""

from collections.abc import Iterator

import dask.array as da
import numpy as np
from dask.task_spec import Task

from .._kernels.types import Array, Shape
from .._rules.diagonals import Diagonal
from .._rules.spec import Result
from . import tasks
from .blocks import Blocks, read_block
from .chunks import (
    Crossing,
    block_indices,
    common_sizes,
    crossings,
    is_known,
    unknown_sizes_error,
    without_axes,
)
from .graphs import Call, Layer, pack
from .splitting import split


def _piece(block: Array, offset: int, corner: Shape, axes: tuple[int, int]) -> Array:
    matrices = np.moveaxis(read_block(block), axes, (-2, -1))
    return tasks.matrix_diag_part(matrices, offset + corner[0] - corner[1])


def _pieces(
    layer: Layer, blocks: Blocks, path: list[Crossing], offset: int, axes: tuple[int, int]
) -> Iterator[list[Task]]:
    """For each block of the batch, the pieces of its diagonals."""
    tops, lefts = map(blocks.bounds, axes)
    for batch in block_indices(without_axes(blocks.chunks, axes)):
        pieces = []
        for row, column, _ in path:
            index = list(batch)
            for axis, block in sorted(zip(axes, (row, column), strict=True)):
                index.insert(axis, block)
            corner = pack([tops[row], lefts[column]])
            pieces.append(layer.task(_piece, blocks[tuple(index)], offset, corner, axes))
        yield pieces


def matrix_diag_part(call: Call, request: Diagonal, x: da.Array) -> da.Array:
    layer, offset = Layer(call, "pieces"), request.offset
    *batch, rows, columns = x.chunks
    path = crossings(rows, columns, offset)
    pieces = _pieces(layer, Blocks(layer, x), path, offset, (x.ndim - 2, x.ndim - 1))
    chunks = (*batch, tuple(crossing.length for crossing in path))
    return layer.finish(chunks, call.dtype, [piece for each in pieces for piece in each])


def _sum(pieces: list[Array]) -> object:
    """Sum whole diagonals, as adding up partial sums would round differently."""
    diagonals = np.concatenate(pieces, -1)
    shape = diagonals.shape
    return tasks.trace(np.broadcast_to(diagonals[..., None], (*shape, shape[-1])), 0, -2, -1)


def trace(call: Call, request: Diagonal, x: da.Array) -> da.Array:
    offset, (axis1, axis2) = request.offset, request.axes
    layer = Layer(call, "sum")
    path = crossings(x.chunks[axis1], x.chunks[axis2], offset)
    sums = [
        layer.task(_sum, pack(map(layer.add, pieces)))
        for pieces in _pieces(layer, Blocks(layer, x), path, offset, (axis1, axis2))
    ]
    return layer.finish(without_axes(x.chunks, (axis1, axis2)), call.dtype, sums)


def diag_part(call: Call, request: Result, x: da.Array) -> da.Array:
    if not all(map(is_known, x.chunks)):
        raise unknown_sizes_error("pair the axes")
    rank = x.ndim // 2
    half = tuple(map(common_sizes, x.chunks[:rank], x.chunks[rank:]))
    layer = Layer(call, "pieces")
    blocks = Blocks(layer, split(call, x, half + half))
    pieces = [layer.task(tasks.diag_part, blocks[at + at]) for at in block_indices(half)]
    return layer.finish(half, call.dtype, pieces)
