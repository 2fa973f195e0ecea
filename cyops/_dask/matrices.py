"""Writing diagonals, into zeros or into given matrices."""

import math
import sys
from itertools import pairwise

import dask.array as da
import numpy as np
from dask.task_spec import Task, TaskRef

from .._arrays.output import allocate
from .._kernels.types import Array, DType, Shape
from .._rules.diagonals import Diagonal
from .._rules.spec import Result
from . import tasks
from .blocks import Blocks, read_block
from .chunks import (
    Crossing,
    Index,
    Sizes,
    block_at,
    block_indices,
    bounds_of,
    check_paired,
    chunks_of,
    common_sizes,
    crossings,
    is_known,
    unknown_sizes_error,
)
from .graphs import Call, Layer, pack
from .splitting import split
from .tokens import AnyArray

# The zeros that an offset adds come in few blocks, since the graph grows with their square.
_MIN_PADDING_SIZE = 1024
_MAX_PADDING_BLOCKS = 64


def _check_addressable(shape: Shape, dtype: DType) -> None:
    if math.prod(filter(None, shape)) * dtype.itemsize > sys.maxsize:
        raise MemoryError(f"cannot address a result of shape {shape} and dtype {dtype}")


def diag(call: Call, request: Result, x: da.Array) -> da.Array:
    _check_addressable(request.shape, request.dtype)
    layer = Layer(call, "fill")
    blocks = Blocks(layer, x)
    results = [
        layer.task(tasks.diag, blocks[row])
        if row == column
        else layer.task(allocate, pack(blocks.shape(row) + blocks.shape(column)), call.dtype, True)
        for row in block_indices(x.chunks)
        for column in block_indices(x.chunks)
    ]
    return layer.finish((x.chunks or ((1,),)) * 2, call.dtype, results)


def _padding(extent: int, like: Sizes) -> Sizes:
    largest = max(like) if is_known(like) else 0
    size = max(largest, _MIN_PADDING_SIZE, -(-extent // _MAX_PADDING_BLOCKS))
    return tuple(min(size, extent - start) for start in range(0, extent, size))


def matrix_diag(call: Call, request: Diagonal, v: da.Array) -> da.Array:
    offset = request.offset
    _check_addressable(request.shape, request.dtype)
    layer = Layer(call, "fill")
    blocks = Blocks(layer, v)
    *batch, along = v.chunks
    padding = _padding(abs(offset), along)
    # Padding one side first and the other last puts the diagonal through the corners of blocks.
    above, left = ((), padding) if offset > 0 else (padding, ())
    heights = [*above, *blocks.sizes(v.ndim - 1), *left]
    widths = [*left, *blocks.sizes(v.ndim - 1), *above]

    def result_block(index: Index) -> Task:
        at, row, column = index[:-2], index[-2], index[-1]
        piece = row - len(above)
        if piece == column - len(left) and 0 <= piece < len(along):
            return layer.task(tasks.matrix_diag, blocks[(*at, piece)], 0)
        shape = pack([*blocks.shape(at), heights[row], widths[column]])
        return layer.task(allocate, shape, call.dtype, True)

    chunks = (*batch, above + along + left, left + along + above)
    return layer.finish(chunks, call.dtype, map(result_block, block_indices(chunks)))


def _unchanged(block: Array, dtype: DType) -> Array:
    return read_block(block).astype(dtype, copy=False)


def _set_in_block(
    block: Array, pieces: list[Array], offset: int, corner: Shape, paired_axes: list[int]
) -> Array:
    values = pieces[0] if len(pieces) == 1 else np.concatenate(pieces, -1)
    for axis in paired_axes:
        check_paired([block.shape[axis - 1], values.shape[axis]])
    return tasks.matrix_set_diag(block, values, offset + corner[0] - corner[1])


def _share_out(along: Sizes, path: list[Crossing]) -> tuple[Sizes, list[range]]:
    """Sizes for the last axis of v, and which of those blocks each crossing takes."""
    if sum(along) == 1:
        return (1,), [range(1)] * len(path)
    lengths = tuple(crossing.length for crossing in path)
    if not (is_known(along) and is_known(lengths)):
        raise unknown_sizes_error("line up v with the diagonal")
    sizes = common_sizes(along, lengths)
    bounds = bounds_of(sizes)
    firsts = [block_at(bounds, start) for start in bounds_of(lengths[:-1])]
    return sizes, [range(*ends) for ends in pairwise([*firsts, len(sizes)])]


def matrix_set_diag(call: Call, request: Diagonal, x: AnyArray, v: AnyArray) -> da.Array:
    offset = request.offset
    *x_batch, rows, columns = chunks_of(x)
    # v gets the axes that broadcasting would give it.
    *v_batch, along = ((1,),) * (x.ndim - 1 - v.ndim) + chunks_of(v)
    batch = tuple(map(common_sizes, x_batch, v_batch))
    if list(map(is_known, batch)) != list(map(is_known, x_batch)):
        raise unknown_sizes_error("line up the operands")
    paired_axes = [axis for axis, sizes in enumerate(v_batch, 1 - x.ndim) if not is_known(sizes)]
    chunks = (*batch, common_sizes(rows), common_sizes(columns))
    path = crossings(chunks[-2], chunks[-1], offset)
    along, shares = _share_out(along, path)
    share_at = {crossing[:2]: share for crossing, share in zip(path, shares, strict=True)}
    missing_axes = x.ndim - 1 - v.ndim
    layer = Layer(call, "fill")
    blocks = Blocks(layer, split(call, x, chunks))
    values = Blocks(layer, split(call, v, (*batch, along)[missing_axes:]))

    def piece_of_v(index: Index) -> TaskRef:
        own = zip(index[missing_axes:], values.chunks, strict=True)
        return values[tuple(block if len(sizes) > 1 else 0 for block, sizes in own)]

    def result_block(index: Index) -> Task:
        at, place = index[:-2], index[-2:]
        if place not in share_at:
            return layer.task(_unchanged, blocks[index], call.dtype)
        pieces = pack(piece_of_v((*at, piece)) for piece in share_at[place])
        corner = blocks.origin(place, len(at))
        return layer.task(_set_in_block, blocks[index], pieces, offset, corner, paired_axes)

    return layer.finish(chunks, call.dtype, map(result_block, block_indices(chunks)))
