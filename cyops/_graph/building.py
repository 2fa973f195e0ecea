"""Making and rebuilding nodes. The classes themselves are compiled, in `nodes.pyx`."""

import copy
import math
import sys
from collections.abc import Callable, Hashable
from typing import TypeAlias, TypeVar

from numpy import asarray, ndarray

from .._arrays.foreign import dask_shape
from .._arrays.output import shared_snapshot
from .._kernels.engine.space import identity_of
from .._kernels.types import Array, DType
from .._rules.arguments import broadcast
from .._rules.dtypes import cached_by_dtypes
from .._rules.spec import Scalar
from .nodes import (
    Node,
    Primitive,
    Step,
    absent_leaf,
    constant,
    joined,
    leaf,
    merged,
    parts_of,
    walk,
)

_T = TypeVar("_T")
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


def inputs_of(*roots: Node) -> list[Node]:
    """What a kernel would read as arrays: the leaves but for constants, and the barriers."""
    return [
        node
        for node in parts_of(*roots)
        if node.primitive != Primitive.MAP and node.literal is None
    ]


def _same(code: object, value: _T) -> _T:
    return value


@cached_by_dtypes
def _copy_step(dtype: DType) -> Step:
    return Step("copy", dtype, copy_of, _same, cost=0)


def copy_of(node: Node) -> Node:
    """The same values, of a kernel dtype in native byte order, in an array of their own."""
    return node_of(_copy_step(node.dtype), node)


def is_zeros(node: Node) -> bool:
    """Whether it is a new array of zeros, which the system gives for nothing."""
    source = node.arguments[0].array if node.step and node.step.emit is _same else None
    return source is not None and not any(source.strides) and not any(source.flat[:1].tobytes())


def with_copies(root: Node, copies: dict[Hashable, Node]) -> Node:
    """The same expression, which borrows no array. `copies` has each distinct one that is made."""
    borrowed = {node: identity_of(node.array) for node in leaves_of(root) if node.borrows}
    for node, key in borrowed.items():
        if key not in copies:
            copies[key] = leaf(shared_snapshot(node.array), borrows=False)
    return merged([root], {node: copies[key] for node, key in borrowed.items()})[0]


def map_arrays(root: Node, change: Callable[[Array], Array]) -> Node:
    """The same expression of changed arrays, which keep their dtypes but not their shapes."""
    done = {node: as_node(change(node.array)) for node in leaves_of(root)}
    for node in walk(root):
        if node.step:
            done[node] = node_of(node.step, *[done.get(each, each) for each in node.arguments])
    return done.get(root, root)
