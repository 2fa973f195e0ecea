"""Every reduction: each block folds into the states of its lanes, and a tree merges them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from functools import reduce as fold_left
from operator import getitem

import dask.array as da
import numpy as np
from dask.array.core import normalize_chunks

from .._graph.nodes import Node
from .._kernels.types import Array, Shape
from .._plan.run.reduce import route_for
from .._plan.run.reduce.route import Route, States
from .._rules.arguments import broadcast
from .._rules.reductions import POSITIONS, RANKS, Request
from .blocks import Blocks
from .blockwise import Aligned, Finding
from .chunks import Index, block_indices, blocks_along, is_known
from .graphs import Call, Layer, Pending, pack
from .positions import flat_in_array
from .tokens import Operand


def _route(request: Request, shape: Shape) -> Route:
    return route_for(request._replace(joint_shape=shape))


def _fold(
    request: Request, has_where: bool, n_operands: int, *blocks: Node | Array
) -> Finding[States]:
    x, *keys = blocks[:n_operands]
    if x.dtype.kind in "iumM" and not np.can_cast(x.dtype, request.values_dtype):
        raise TypeError(f"a Dask array of dtype {request.values_dtype} has a block of {x.dtype}")
    shape = fold_left(broadcast, [block.shape for block in blocks[:n_operands]])
    where = keys.pop(0) if has_where else None
    return Finding(shape, _route(request, shape).fold(x, where, keys))


def _relocated(
    request: Request, found: Finding[States], origin: Shape, shape: Shape
) -> Finding[States]:
    def in_array(positions: Array) -> Array:
        if len(request.axes) == 1:
            start: int = origin[request.axes[0]]
            return positions + start
        return flat_in_array(Finding(found.shape, positions), origin, shape)

    return found._replace(value=_route(request, found.shape).relocated(found.value, in_array))


def _merge(request: Request, parts: list[Finding[States]]) -> Finding[States]:
    shape = parts[0].shape
    return Finding(shape, _route(request, shape).merge([part.value for part in parts]))


def _finish(request: Request, initial: object, merged: Finding[States]) -> object:
    """NumPy's scalars, but not objects, stand for results without axes."""
    results = _route(request, merged.shape).finish(merged.value, initial)
    results = [each if each.dtype.hasobject else each[()] for each in results]
    return results[0] if len(results) == 1 else tuple(results)


def _with_whole_lanes_in_reach(request: Request, operands: list[Operand]) -> Aligned:
    """Cut the other axes, so that the lanes of one task fit Dask's `array.chunk-size`."""
    aligned, dtype, axes = Aligned(operands), request.values_dtype, request.axes
    chunks = aligned.chunks
    is_sized = all(is_known(sizes) and sum(sizes) for sizes in chunks) and not dtype.hasobject
    if not is_sized or len(axes) == len(chunks):
        return aligned
    wanted = tuple(-1 if axis in axes else "auto" for axis in range(len(chunks)))
    sizes = normalize_chunks(wanted, tuple(map(sum, chunks)), dtype=dtype, previous_chunks=chunks)  # type: ignore[no-untyped-call]
    cuts = tuple((1,) if axis in axes else sizes[axis] for axis in range(len(chunks)))
    # An operand that is never read, and serves only to cut the others.
    finer = Aligned([*operands, da.empty(tuple(map(sum, cuts)), chunks=cuts, dtype=bool)])
    return aligned if finer.chunks == chunks else finer


def _statistic(call: Call, results: da.Array, position: int) -> da.Array:
    layer = Layer(call, "statistic")
    blocks = Blocks(layer, results)
    tasks = [layer.task(getitem, blocks[at], position) for at in block_indices(blocks.chunks)]
    return layer.finish(blocks.chunks, call.dtype, tasks)


def reduce(
    call: Call, request: Request, x: Operand, where: Operand | None, initial: object, *keys: Operand
) -> object:
    if None in request.groups:
        raise ValueError("on Dask arrays the labels are not read in advance; pass groups=")
    statistics, axes = request.reduction.statistics, request.axes
    operands = [x, *([] if where is None else [where]), *keys]
    gathers = statistics[0] in RANKS
    aligned = _with_whole_lanes_in_reach(request, operands) if gathers else Aligned(operands)
    layer = Layer(call, "merge")
    fold = partial(_fold, request, where is not None, len(operands))
    found, merge = Blocks(layer, aligned.map(call, fold)), partial(_merge, request)

    def part(at: Index) -> Pending:
        if not any(statistic in POSITIONS for statistic in statistics):
            return found[at]
        return layer.task(_relocated, request, found[at], found.origin(at), found.shape_through(at))

    def merged(parts: Sequence[Pending]) -> Pending:
        return layer.task(merge, pack(parts)) if gathers else layer.fold(merge, parts)

    tasks = [
        layer.task(_finish, request, initial, merged(list(map(part, group))))
        for group in blocks_along(found.chunks, axes)
    ]
    chunks = request.laid_out(found.chunks, tuple((count,) for count in request.groups), (1,))
    if request.q is not None and request.q.ndim:
        chunks = (request.q.shape, *chunks)
    results = layer.finish(chunks, call.dtype, tasks)
    if request.reduction.combine is None:
        return results
    fields = [
        _statistic(replace(call, dtype=dtype), results, position)
        if len(statistics) > 1
        else results
        for position, dtype in enumerate(request.dtypes)
    ]
    return request.reduction.combine(*fields)
