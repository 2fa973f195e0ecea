"""Selecting and computing values."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import product
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

import dask.array as da
import numpy as np

from .._arrays.foreign import dask_shape
from .._graph.nodes import Node
from .._kernels.types import Array, DType, Shape
from .._plan.sources import values_of
from .._rules.dtypes import native
from .._rules.select import Masking
from .._rules.spec import Result
from . import tasks
from .blocks import Blocks
from .blockwise import Aligned, Finding
from .chunks import UNKNOWN, block_indices, slabs, unknown_sizes_error
from .graphs import Call, Layer, pack
from .positions import flat_in_array
from .tokens import Operand

_Built = TypeVar("_Built")


def _as_declared(function: Callable[..., Array], dtype: DType, *blocks: Node | Array) -> Array:
    """Dask's own functions may give wider floats than they declare, and so widen the result."""
    values = function(*blocks)
    return values.astype(dtype, copy=False) if dtype.kind in "fc" else values


def evaluate(call: Call, request: Result | None, expr: Operand) -> da.Array:
    return Aligned([expr]).map(call, partial(_as_declared, tasks.evaluate, call.dtype))


def on_arrays(build: Callable[..., _Built]) -> Callable[..., _Built]:
    """Adapt an op that takes no expressions: each becomes a Dask array, or a NumPy one."""

    def evaluated(call: Call, argument: object) -> object:
        if type(argument) is not Node:
            return argument
        if not argument.over_dask:
            return values_of(argument)
        return evaluate(replace(call, dtype=native(argument.dtype)), None, argument)

    return lambda call, *arguments: build(call, *(evaluated(call, each) for each in arguments))


def where(call: Call, request: Result, *operands: Operand) -> da.Array:
    return Aligned(operands).map(call, partial(_as_declared, tasks.where, call.dtype))


class _Selection(NamedTuple):
    """The values selected from a block of this shape, and the hits that selected them."""

    shape: Shape
    values: Array
    hits: Finding[Array] | None


def _select(axis: int, with_hits: bool, x: Node | Array, cond: Node | Array) -> _Selection:
    found = Finding(cond.shape, tasks.flatnonzero(cond)) if with_hits else None
    return _Selection(x.shape, tasks.boolean_mask(x, cond, axis), found)


def _interleave(parts: list[Any], origins: list[Shape], shape: Shape, axis: int) -> Array:
    runs = [
        flat_in_array(part.hits, origin, shape) for part, origin in zip(parts, origins, strict=True)
    ]
    order = np.concatenate(runs).argsort(kind="stable")
    values: Array = np.concatenate([part.values for part in parts], axis)
    return values.take(order, axis)


def boolean_mask(call: Call, request: Masking, x: Operand, cond: Operand) -> da.Array:
    axis, stop_axis = request.axis, request.axis + cond.ndim
    if dask_shape(x)[axis:stop_axis] != dask_shape(cond):
        raise unknown_sizes_error("line up x and cond")
    aligned = Aligned([x, cond], stop_axes=[x.ndim, stop_axis])
    outer, inner = aligned.chunks[:axis], aligned.chunks[stop_axis:]
    groups = slabs(aligned.chunks[axis:stop_axis])
    interleaves = any(len(slab) > 1 for slab in groups)
    layer = Layer(call, "merge")
    selected = Blocks(layer, aligned.map(call, partial(_select, axis, interleaves)))
    results = []
    for before, slab, after in product(block_indices(outer), groups, block_indices(inner)):
        parts = [selected[(*before, *at, *after)] for at in slab]
        if len(parts) == 1:
            results.append(layer.task(attrgetter("values"), *parts))
        else:
            origins = pack(selected.origin(at, axis) for at in slab)
            shape = selected.shape_through(slab[0], axis)
            results.append(layer.task(_interleave, pack(parts), origins, shape, axis))
    return layer.finish((*outer, (UNKNOWN,) * len(groups), *inner), call.dtype, results)
