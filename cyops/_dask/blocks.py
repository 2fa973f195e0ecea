"""The blocks of a Dask array and their places in it, as arguments for tasks."""

import operator
from typing import TypeAlias

import dask.array as da
from dask.task_spec import TaskRef

from .._arrays.checks import check
from .._arrays.facts import box
from .._arrays.readers import read_container
from .._kernels.types import Array
from .._rules.spec import Shaped, Use
from .chunks import Chunks, Index, bounds_of, is_known
from .graphs import Layer, Packed, pack
from .planning import with_final_keys

Count: TypeAlias = int | TaskRef


def read_block(block: object) -> Array:
    array, facts = read_container(block)
    return box(array, check(Use.COPY, facts))


def _extent(block: Shaped, axis: int) -> int:
    return int(block.shape[axis])


class Blocks:
    """An array that a layer reads.

    Where chunk sizes are unknown, tasks measure the blocks, by their `shape`. An op need not tell
    the cases apart, as its own tasks receive integers either way.
    """

    def __init__(self, layer: Layer, array: da.Array) -> None:
        array = with_final_keys(array)
        layer.depend_on(array)
        self.chunks: Chunks = array.chunks
        self._layer = layer
        self._name: str = array.name
        self._sizes: dict[int, list[Count]] = {}
        self._bounds: dict[int, list[Count]] = {}

    def __getitem__(self, index: Index) -> TaskRef:
        return TaskRef((self._name, *index))

    def sizes(self, axis: int) -> list[Count]:
        if axis not in self._sizes:
            self._sizes[axis] = [
                size if is_known((size,)) else self._measure(axis, block)
                for block, size in enumerate(self.chunks[axis])
            ]
        return self._sizes[axis]

    def bounds(self, axis: int) -> list[Count]:
        """Where each block starts, and where the last one stops."""
        if axis not in self._bounds:
            sizes = self.chunks[axis]
            self._bounds[axis] = [*bounds_of(sizes)] if is_known(sizes) else self._add_up(axis)
        return self._bounds[axis]

    def shape(self, index: Index) -> list[Count]:
        """A block's extents on the leading axes that the index covers."""
        return [self.sizes(axis)[block] for axis, block in enumerate(index)]

    def origin(self, index: Index, first_axis: int = 0) -> Packed:
        """Where a block starts, on the axes that the index covers."""
        return pack(self.bounds(axis)[block] for axis, block in enumerate(index, first_axis))

    def shape_through(self, index: Index, first_axis: int = 0) -> Packed:
        """The array's extents on the axes that the index covers, the first only up to this block.

        That is all that flat indices depend on, and it waits for no later block to be measured.
        """
        return pack(
            self.bounds(axis)[block + 1 if axis == first_axis else -1]
            for axis, block in enumerate(index, first_axis)
        )

    def _measure(self, axis: int, block: int) -> TaskRef:
        index = tuple(block if each == axis else 0 for each in range(len(self.chunks)))
        return self._layer.add(self._layer.task(_extent, self[index], axis))

    def _add_up(self, axis: int) -> list[Count]:
        bounds: list[Count] = [0]
        for size in self.sizes(axis):
            bounds.append(self._layer.add(self._layer.task(operator.add, bounds[-1], size)))
        return bounds
