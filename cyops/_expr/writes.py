"""Tells expressions of writes, which a sample of a large operand could miss."""

from collections.abc import Hashable

import numpy as np
from numpy.lib.array_utils import byte_bounds

from .._arrays.output import overlap
from .._kernels.graph.nodes import Node, sampled_stamps
from .._kernels.types import Array
from .nodes import leaves_of

Bounds = tuple[tuple[int, int], ...]


def mapped_file(array: object) -> object:
    """The name of the file that holds the items, if NumPy has mapped one."""
    while isinstance(array, np.ndarray) and not isinstance(array, np.memmap):
        array = array.base
    return getattr(array, "filename", None)


def note_write(out: Array) -> None:
    """Call this before the write: expressions that read the memory will raise from now on."""
    known: dict[Hashable, int] = {}
    for stamp in sampled_stamps():
        if overlap(stamp.array, out):
            stamp.is_spoiled = True
        elif (file := mapped_file(out)) and file == mapped_file(stamp.array):
            stamp.cover_all(known)


def origins_of(cond: Node) -> Bounds:
    """Where the arrays lie that a condition is about."""
    leaves = [node for node in leaves_of(cond) if not node.over_dask]
    own = {byte_bounds(node.stamp.array) for node in leaves if node.stamp is not None}
    return tuple(own.union(*(node.origins for node in leaves)))


def expect_write(origins: Bounds) -> None:
    """A condition may be about to index a write to one of its own arrays, which we cannot see."""
    known: dict[Hashable, int] = {}
    for stamp in sampled_stamps():
        start, stop = byte_bounds(stamp.array)
        if any(low < stop and start < high for low, high in origins):
            stamp.cover_all(known)
