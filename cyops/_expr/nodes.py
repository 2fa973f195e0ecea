"""Making and rebuilding nodes. The classes themselves are compiled, in `_kernels/graph`."""

import copy
import math
import sys
from collections.abc import Callable, Mapping
from typing import TypeAlias

from numpy import asarray, ndarray

from .._arrays.foreign import dask_shape
from .._kernels.graph.nodes import Node, Step, absent_leaf, constant, joined, leaf, walk
from .._kernels.types import Array
from .._rules.arguments import broadcast
from .._rules.spec import Scalar

# An array as an op holds it after intake.
Operand: TypeAlias = Array | Node
# What a step takes.
Term: TypeAlias = Node | Scalar


def as_node(value: Operand) -> Node:
    """The value may also be a Dask array."""
    if isinstance(value, Node):
        return value
    if isinstance(value, ndarray):
        return leaf(value)
    return absent_leaf(copy.copy(value), dask_shape(value), value.dtype)


def as_written(scalar: Scalar) -> Node:
    """An argument of a step in NumPy, which receives the literal itself."""
    return constant(scalar, asarray(scalar))


def node_of(step: Step, *arguments: Node) -> Node:
    shape = first = arguments[0].shape
    for argument in arguments:
        shape = broadcast(shape, argument.shape)
    if shape is not first and math.prod(filter(None, shape)) > sys.maxsize:
        shapes = " and ".join(str(argument.shape) for argument in arguments)
        raise ValueError(f"shapes {shapes} broadcast to too many elements")
    return joined(step, arguments, shape)


def leaves_of(root: Node) -> list[Node]:
    """Those that hold arrays, and not constants."""
    return [node for node in walk(root) if node.step is None and node.literal is None]


def substitute(root: Node, replacements: Mapping[Node, Node]) -> Node:
    """The graph with some nodes replaced by others of the same dtype."""
    done = dict(replacements)
    for node in walk(root):
        if node.step and node not in done and not done.keys().isdisjoint(node.arguments):
            done[node] = node_of(node.step, *[done.get(each, each) for each in node.arguments])
    return done.get(root, root)


def map_arrays(root: Node, change: Callable[[Array], Array]) -> Node:
    """The same expression of changed arrays, which keep their dtypes."""
    return substitute(root, {node: as_node(change(node.array)) for node in leaves_of(root)})
