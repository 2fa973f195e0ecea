"""Runs a function on the matching blocks of arrays and expressions.

The result is a blockwise layer, which Dask fuses with the tasks that load or compute the blocks.
Each is then read and dropped within one task, and never travels.
"""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Generic, NamedTuple, TypeAlias, TypeVar

import dask.array as da
import numpy as np

from .._graph.nodes import Node
from .._graph.recipes import Recipe, identity, take_apart
from .._kernels.types import Array, Axes, DType, Shape
from .._rules.dtypes import is_kernel_dtype
from .blocks import read_block
from .chunks import Sizes, check_paired, chunks_of, common_sizes, is_known
from .graphs import Call, run
from .planning import computable
from .splitting import split
from .tokens import AnyArray, Operand

_T = TypeVar("_T")
_InputAxis: TypeAlias = tuple[int, int]  # an input's position, and one of its own axes


class Finding(NamedTuple, Generic[_T]):
    """What a scan found in a block of this shape."""

    shape: Shape
    value: _T


class _Slot(NamedTuple):
    """Stands for the block of one of the layer's inputs."""

    position: int
    dtype: DType

    def take(self, blocks: Sequence[Array]) -> Array:
        """Dask's own functions may declare one width and give another, but never another kind."""
        block = blocks[self.position]
        planned = is_kernel_dtype(self.dtype) or is_kernel_dtype(block.dtype)
        if planned and block.dtype.kind != self.dtype.kind:
            raise TypeError(f"a Dask array of dtype {self.dtype} has a block of {block.dtype}")
        return block


class _Formula(NamedTuple):
    """An expression with slots in place of its arrays. It is typed anew for each block."""

    recipe: Recipe
    arrays: list["_Template"]


# What the tasks carry in place of an operand. An array without axes travels as it is.
_Template: TypeAlias = _Formula | _Slot | Array


def _fill(template: _Template, blocks: Sequence[Array]) -> Node | Array:
    if isinstance(template, _Formula):
        return template.recipe.follow(_fill(each, blocks) for each in template.arrays)
    return template.take(blocks) if isinstance(template, _Slot) else template


def _apply(
    function: Callable[..., _T],
    templates: Sequence[_Template],
    paired_axes: Sequence[Sequence[_InputAxis]],
    *inputs: object,
) -> _T:
    blocks = [read_block(block) for block in inputs]
    for paired in paired_axes:
        check_paired([blocks[position].shape[axis] for position, axis in paired])
    return function(*(_fill(template, blocks) for template in templates))


class Aligned:
    """Operands on one grid of blocks.

    They broadcast as in NumPy, or with their last axes just before their `stop_axes`.
    """

    def __init__(self, operands: Sequence[Operand], stop_axes: Sequence[int] = ()) -> None:
        ndim = max(operand.ndim for operand in operands)
        self._inputs: list[tuple[AnyArray, range]] = []
        self._slots: dict[Hashable, _Slot] = {}
        self._templates = list(map(self._template, operands, stop_axes or [ndim] * len(operands)))
        spans = [self._sizes_on(axis) for axis in range(ndim)]
        self.chunks = tuple(common_sizes(*span.values()) for span in spans)
        self._paired_axes = [[at for at in span if not is_known(span[at])] for span in spans]

    def map(self, call: Call, function: Callable[..., object]) -> da.Array:
        """An array with these chunks, whose blocks are whatever `function` returns."""
        arguments: list[da.Array | Axes] = []
        for array, axes in self._inputs:
            arguments += split(call, array, self.chunks[axes.start : axes.stop]), tuple(axes)
        result: da.Array = da.blockwise(  # type: ignore[no-untyped-call]
            partial(run, call.op, _apply, function, self._templates, self._paired_axes),
            tuple(range(len(self.chunks))),
            *arguments,
            name=call.name_layer("scan"),
            adjust_chunks=dict(enumerate(self.chunks)),
            align_arrays=False,
            meta=np.zeros((0,) * len(self.chunks), call.dtype),
        )
        return computable(result)

    def _template(self, operand: Operand, stop_axis: int) -> _Template:
        """An array that recurs is read once."""
        if isinstance(operand, Node):
            recipe, arrays = take_apart(operand)
            return _Formula(recipe, [self._template(array, stop_axis) for array in arrays])
        if isinstance(operand, np.ndarray) and not operand.ndim:
            return operand
        key = (identity(operand), stop_axis)
        if key not in self._slots:
            self._slots[key] = _Slot(len(self._inputs), operand.dtype)
            self._inputs.append((operand, range(stop_axis - operand.ndim, stop_axis)))
        return self._slots[key]

    def _sizes_on(self, axis: int) -> dict[_InputAxis, Sizes]:
        return {
            (position, axes.index(axis)): chunks_of(array)[axes.index(axis)]
            for position, (array, axes) in enumerate(self._inputs)
            if axis in axes
        }


def _find(function: Callable[[Node | Array], _T], cond: Node | Array) -> Finding[_T]:
    return Finding(cond.shape, function(cond))


def scan(call: Call, function: Callable[[Node | Array], object], cond: Operand) -> da.Array:
    """A `Finding` for each block of a condition."""
    return Aligned([cond]).map(call, partial(_find, function))
