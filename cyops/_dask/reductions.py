"""Every reduction: each block folds into the states of its lanes, and a tree merges them."""

from dataclasses import replace
from functools import partial
from operator import getitem
from typing import Any

import dask.array as da
import numpy as np

from .._ops.reduce.partials import Request, partials_for
from .._ops.reduce.statistics import ON_KERNELS
from .._ops.reduce.summary import Summary
from .._rules.arguments import broadcast
from .._rules.spec import DType, Shape
from .blocks import Blocks
from .blockwise import Aligned, Finding
from .chunks import block_indices, blocks_along, without_axes
from .graphs import Call, Layer
from .operands import Operand
from .positions import flat_in_array

OPS = (*ON_KERNELS, "any", "all")


def _fold(partials: Any, dtype: DType, x: Any, where: Any = None) -> Finding:
    if x.dtype.kind in "iumM" and not np.can_cast(x.dtype, dtype):
        raise TypeError(f"a Dask array of dtype {dtype} has a block of {x.dtype}")
    shape = x.shape if where is None else broadcast(x.shape, where.shape)
    return Finding(shape, partials.fold(x, where))


def _merge(partials: Any, parts: list[Finding]) -> Finding:
    return Finding((), partials.merge([part.value for part in parts]))


def _shift_along(partials: Any, found: Finding, start: int) -> Finding:
    return found._replace(value=partials.shifted(found.value, start))


def _shift_flat(partials: Any, found: Finding, origin: Shape, shape: Shape) -> Finding:
    """With a single lane, one shift takes its position in the block to that in the array."""
    position = partials.finish(found.value)[0].item()
    if position < 0:
        return found
    shift = flat_in_array(found._replace(value=position), origin, shape) - position
    return _shift_along(partials, found, shift)


def _finish(partials: Any, merged: Finding) -> Any:
    """NumPy's scalars, but not objects, stand for results without axes."""
    outs = [out if out.dtype.hasobject else out[()] for out in partials.finish(merged.value)]
    return outs[0] if len(outs) == 1 else tuple(outs)


def _reduce(call: Call, operands: list[Operand], request: Request) -> da.Array:
    """If there are several results, each block is a tuple with a block of each."""
    partials, axes = partials_for(request), request.axes
    call = replace(call, dtype=request.result_dtypes[0])
    layer = Layer(call, "merge")
    found = Blocks(layer, Aligned(operands).map(call, partial(_fold, partials, request.dtype)))

    def part(at: tuple[int, ...]) -> Any:
        if call.op not in ("argmin", "argmax"):
            return found[at]
        if len(axes) == 1:
            start = found.bounds(axes[0])[at[axes[0]]]
            return layer.task(_shift_along, partials, found[at], start)
        origin, shape = found.origin(at), found.shape_through(at)
        return layer.task(_shift_flat, partials, found[at], origin, shape)

    results = [
        layer.task(_finish, partials, layer.fold(partial(_merge, partials), list(map(part, group))))
        for group in blocks_along(found.chunks, axes)
    ]
    chunks = tuple((1,) if axis in axes else sizes for axis, sizes in enumerate(found.chunks))
    return layer.finish(
        chunks if request.keepdims else without_axes(chunks, axes), call.dtype, results
    )


def _field(call: Call, summaries: da.Array, position: int) -> da.Array:
    layer = Layer(call, Summary._fields[position])
    blocks = Blocks(layer, summaries)
    fields = [layer.task(getitem, blocks[at], position) for at in block_indices(blocks.chunks)]
    return layer.finish(blocks.chunks, call.dtype[position], fields)


def reduce(call: Call, x: Operand, *arguments: Any) -> Any:
    """After x come `where` if it was given, the axes, and `ddof` if the op has it."""
    operands = [x] if isinstance(arguments[0], tuple) else [x, arguments[0]]
    axes, *ddof = arguments[len(operands) - 1 :]
    dtypes = call.dtype if isinstance(call.dtype, tuple) else (call.dtype,)
    options = {name: call.options[name] for name in ("nan", "initial") if name in call.options}
    if ddof:
        options["ddof"] = ddof[0]
    request = Request(call.op, x.dtype, dtypes, axes, bool(call.options["keepdims"]), **options)
    results = _reduce(call, operands, request)
    if call.op != "describe":
        return results
    return Summary._make(_field(call, results, position) for position in range(len(dtypes)))
