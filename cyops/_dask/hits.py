"""Listing the hits of a condition: each block finds its own, and each slab merges them."""

from collections.abc import Callable
from functools import partial

import dask.array as da
import numpy as np

from .._kernels.types import Array, DType, Shape
from .._rules import find as rules
from .._rules.dtypes import BOOL
from .._rules.find import Listing
from .._rules.spec import ArraySpec
from . import tasks
from .blocks import Blocks, Count
from .blockwise import scan
from .chunks import UNKNOWN, Chunks, block_indices, slabs
from .graphs import Call, Layer, Pending, pack
from .positions import flat_in_array
from .tokens import Operand


def _merge(runs: list[Array], limit: int | None) -> Array:
    flat = np.concatenate(runs)
    if len(runs) > 1:
        flat.sort(kind="stable")  # finds the sorted runs and only merges them
    return flat if limit is None else flat[:limit].copy()


def _count_through(flat: Array, earlier: int) -> int:
    return earlier + len(flat)


def _within_limit(flat: Array, earlier: int, limit: int) -> Array:
    return flat[: max(limit - earlier, 0)]


def _as_flat_indices(flat: Array, shape: Shape, dtype: DType) -> Array:
    rules.flatnonzero(ArraySpec(shape, BOOL), dtype, None)  # for extents unknown until now
    return flat.astype(dtype, copy=False)


def _as_coordinates(flat: Array, shape: Shape, dtype: DType) -> Array:
    rules.argwhere(ArraySpec(shape, BOOL), dtype, None)  # for extents unknown until now
    coordinates = np.empty((len(flat), len(shape)), dtype)
    for axis in range(len(shape) - 1, 0, -1):
        # NumPy vectorises // by a constant, but not divmod.
        outer = flat // shape[axis]
        coordinates[:, axis] = flat - outer * shape[axis]
        flat = outer
    coordinates[:, :1] = flat[:, None]
    return coordinates


def _list_hits(
    call: Call,
    cond: Operand,
    limit: int | None,
    present: Callable[[Array, Shape, DType], Array],
    hit_chunks: Chunks,
) -> da.Array:
    layer = Layer(call, "merge")
    found = Blocks(layer, scan(call, partial(tasks.flatnonzero, limit=limit), cond))
    earlier: Count = 0
    results = []
    for slab in slabs(found.chunks):
        shape = found.shape_through(slab[0])
        runs = [layer.task(flat_in_array, found[at], found.origin(at), shape) for at in slab]
        merge = layer.task(_merge, pack(runs), limit)
        flat: Pending = merge
        if limit is not None:
            merged = layer.add(merge)
            flat = layer.task(_within_limit, merged, earlier, limit)
            earlier = layer.add(layer.task(_count_through, merged, earlier))
        results.append(layer.task(present, flat, shape, call.dtype))
    return layer.finish(((UNKNOWN,) * len(results), *hit_chunks), call.dtype, results)


def flatnonzero(call: Call, request: Listing, cond: Operand) -> da.Array:
    return _list_hits(call, cond, request.limit, _as_flat_indices, ())


def argwhere(call: Call, request: Listing, cond: Operand) -> da.Array:
    return _list_hits(call, cond, request.limit, _as_coordinates, ((cond.ndim,),))


def _column(coordinates: Array, axis: int) -> Array:
    return coordinates[:, axis].copy()


def _index_vector(call: Call, coordinates: da.Array, axis: int) -> da.Array:
    layer = Layer(call, "column")
    blocks = Blocks(layer, coordinates)
    columns = [layer.task(_column, blocks[at], axis) for at in block_indices(blocks.chunks)]
    return layer.finish(blocks.chunks[:1], call.dtype, columns)


def nonzero(call: Call, request: Listing, cond: Operand) -> tuple[da.Array, ...]:
    coordinates = argwhere(call, request, cond)
    return tuple(_index_vector(call, coordinates, axis) for axis in range(cond.ndim))
