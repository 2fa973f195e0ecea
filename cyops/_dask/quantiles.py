"""Medians and quantiles: the selected values of each lane travel to one task."""

import math
from functools import partial
from typing import Any, NamedTuple

import dask.array as da
import numpy as np
from dask.array.core import normalize_chunks

from .._expr.sources import values_of
from .._ops.find import count_nonzero
from .._ops.quantiles import compute
from .._ops.reduce.intake import selected_arrays
from .._ops.select import boolean_mask
from .._rules.dtypes import native
from .._rules.reduce import Axes
from .._rules.spec import Array, DType, Shape
from .blocks import Blocks
from .blockwise import Aligned
from .chunks import Chunks, blocks_along, is_known, without_axes
from .graphs import Call, Layer, pack
from .operands import Operand


class _Selected(NamedTuple):
    """What a block has of each of its lanes."""

    values: Array  # lane after lane
    counts: Array  # in the shape of the axes that remain


def _select(axes: Axes, x: Any, where: Any = None) -> _Selected:
    values, mask = (values_of(x), None) if where is None else selected_arrays(x, where, "propagate")
    kept = [axis for axis in range(values.ndim) if axis not in axes]
    values = values.transpose(*kept, *axes)
    if mask is None:
        length = math.prod(values.shape[len(kept) :])
        return _Selected(values.ravel(), np.broadcast_to(length, values.shape[: len(kept)]))
    counts = np.asarray(count_nonzero(mask, axes))
    return _Selected(boolean_mask(values, mask.transpose(*kept, *axes)).ravel(), counts)


def _as_rows(part: _Selected) -> tuple[Array, Array]:
    """A row for each lane, padded to the longest, and which of the items are real."""
    counts = part.counts.reshape(-1, 1)
    shape = (len(counts), counts.max(initial=0))
    if part.values.size == math.prod(shape):
        return part.values.reshape(shape), np.broadcast_to(True, shape)
    rows, is_real = np.zeros(shape, part.values.dtype), np.arange(shape[1]) < counts
    rows[is_real] = part.values
    return rows, is_real


def _rank(
    nan: str, dtype: DType, q: Array | None, kept_axes: Axes, parts: list[_Selected]
) -> Array:
    pieces, masks = zip(*map(_as_rows, parts), strict=True)
    rows = np.concatenate(pieces, 1)
    is_padded = rows.size > sum(part.values.size for part in parts)
    leading: Shape = () if q is None else q.shape
    shape = leading + np.expand_dims(parts[0].counts, kept_axes).shape
    return compute(
        rows, np.concatenate(masks, 1) if is_padded else None, nan, shape, dtype, (1,), q
    )


def _narrowed(chunks: Chunks, axes: Axes, dtype: DType) -> Chunks:
    """Chunks for the other axes, with which a task's lanes fit Dask's `array.chunk-size`."""
    shape = tuple(map(sum, chunks))
    wanted = tuple(-1 if axis in axes else "auto" for axis in range(len(shape)))
    sizes = normalize_chunks(wanted, shape, dtype=native(dtype), previous_chunks=chunks)  # type: ignore[no-untyped-call]
    return tuple((1,) if axis in axes else sizes[axis] for axis in range(len(shape)))


def _selections(call: Call, operands: list[Operand], axes: Axes) -> da.Array:
    aligned, dtype = Aligned(operands), operands[0].dtype
    chunks, n_operands = aligned.chunks, len(operands)
    is_sized = all(is_known(sizes) and sum(sizes) for sizes in chunks) and not dtype.hasobject
    if is_sized and len(axes) < len(chunks):
        # An operand that is never read, and serves only to cut the others.
        cuts = _narrowed(chunks, axes, dtype)
        guide = da.empty(tuple(map(sum, cuts)), chunks=cuts, dtype=bool)
        if (finer := Aligned([*operands, guide])).chunks != chunks:
            aligned = finer
    return aligned.map(call, partial(_select_leading, axes, n_operands))


def _select_leading(axes: Axes, n_operands: int, *blocks: Any) -> _Selected:
    return _select(axes, *blocks[:n_operands])


def quantile(call: Call, *arguments: Any) -> da.Array:
    """It takes x and perhaps `where`, and then the axes and q. Without a q it is the median."""
    *operands, axes, q = arguments
    layer = Layer(call, "rank")
    selected = Blocks(layer, _selections(call, operands, axes))
    kept_axes = axes if call.options["keepdims"] else ()
    rank = partial(_rank, call.options["nan"], call.dtype, q, kept_axes)
    tasks = [
        layer.task(rank, pack(selected[at] for at in group))
        for group in blocks_along(selected.chunks, axes)
    ]
    chunks = tuple((1,) if axis in axes else sizes for axis, sizes in enumerate(selected.chunks))
    leading = ((len(q),),) if np.ndim(q) else ()
    return layer.finish(
        leading + (chunks if kept_axes else without_axes(chunks, axes)), call.dtype, tasks
    )
