"""The graph behind an expression. Nothing in it changes once it is built.

A `Step` is one typed operation, and a `Node` applies one to other nodes. A `Form` is what all
nodes have in common that differ only in their data, and so is where their program is kept.
"""

from __future__ import annotations

import copy
import math
import sys
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeAlias

from numpy import asarray, ndarray

from .._arrays.foreign import dask_shape
from .._rules.arguments import broadcast
from .._rules.spec import Array, DType, Shape

if TYPE_CHECKING:
    from .assembler import Value

# A Python number or a NumPy scalar.
Scalar: TypeAlias = Any

# Up to this many nodes, each one lists all operands beneath it, and a call need not walk the
# graph. Beyond it, building the lists would take quadratic time.
_MAX_SMALL_NODES = 64

_new = object.__new__


@dataclass(frozen=True, eq=False, slots=True)
class Step:
    """An operation on arguments of certain dtypes. Caches hand out one of each."""

    name: str
    dtype: DType
    # Builds the node anew, from nodes and scalars whose dtypes may be others.
    build: Callable[..., Node]
    # One of these two is given: writes the step into a program, or runs it in NumPy.
    emit: Callable[..., Value] | None = None
    compute: Callable[..., Any] | None = None
    # Whether some values make it raise.
    may_fail: bool = False


@dataclass(frozen=True, eq=False, slots=True)
class Form:
    """A small graph's structure, or just the traits of a large one."""

    dtype: DType
    # These count a shared part once for each use, and are 0 in a large form.
    nodes: int = 1
    arrays: int = 0
    # How many results are alive at once, if the arguments are evaluated in this order.
    registers: int = 0
    order: tuple[int, ...] = ()
    over_dask: bool = False
    needs_numpy: bool = False
    may_fail: bool = False
    holds_table: bool = False
    programs: dict[Hashable, Any] = field(default_factory=dict)


class Node:
    """A step applied to arguments, or else a leaf, whose one operand is its array."""

    __slots__ = ("arguments", "dtype", "form", "operands", "shape", "step")

    def __init__(
        self,
        step: Step | None,
        form: Form,
        arguments: tuple[Node, ...],
        shape: Shape,
        dtype: DType,
        operands: tuple[Any, ...],
    ) -> None:
        self.step = step
        self.form = form
        self.arguments = arguments
        self.shape = shape
        self.dtype = dtype
        self.operands = operands  # the leaves' arrays from left to right; empty in a large graph

    @property
    def ndim(self) -> int:
        return len(self.shape)


# An array as an op holds it after intake.
Operand: TypeAlias = Array | Node


class Constant(Node):
    """A scalar as the user wrote it, and as a 0-d array in the dtype that its step needs."""

    __slots__ = ("literal",)

    def __init__(self, literal: Scalar, array: Array, form: Form) -> None:
        self.step = None
        self.form = form
        self.arguments = self.shape = ()
        self.dtype = form.dtype
        self.operands = (array,)
        self.literal = literal


@lru_cache(maxsize=256)
def array_form(dtype: DType) -> Form:
    return Form(dtype, arrays=1)


@lru_cache(maxsize=256)
def constant_form(dtype: DType) -> Form:
    return Form(dtype)


@lru_cache(maxsize=1024)
def _large_form(dtype: DType, *traits: Any) -> Form:
    return Form(dtype, 0, 0, *traits)


def new_form(step: Step, *arguments: Form, holds_table: bool = False) -> Form:
    # The most demanding argument goes first, which keeps the registers logarithmic in the size.
    order = tuple(sorted(range(len(arguments)), key=lambda at: -arguments[at].registers))
    registers = max(max(arguments[at].registers, 1) + rank for rank, at in enumerate(order))
    over_dask = any(form.over_dask for form in arguments)
    needs_numpy = step.emit is None or any(form.needs_numpy for form in arguments)
    may_fail = step.may_fail or any(form.may_fail for form in arguments)
    holds_table = holds_table or any(form.holds_table for form in arguments)
    traits = (registers, order, over_dask, needs_numpy, may_fail, holds_table)
    sizes = [form.nodes for form in arguments]
    if over_dask or needs_numpy or holds_table or not all(sizes) or sum(sizes) >= _MAX_SMALL_NODES:
        return _large_form(step.dtype, *traits)
    return Form(step.dtype, sum(sizes) + 1, sum(form.arrays for form in arguments), *traits)


form_of = lru_cache(maxsize=4096)(new_form)


def numpy_leaf(array: Array) -> Node:
    node = _new(Node)  # calling the class takes twice as long
    node.step, node.arguments, node.operands = None, (), (array.view(),)
    node.dtype = dtype = array.dtype
    node.shape, node.form = array.shape, array_form(dtype)
    return node


def leaf(array: Any) -> Node:
    """Hold a NumPy or Dask array through an object of our own, which nobody can reshape."""
    if type(array) is ndarray:
        return numpy_leaf(array)
    dtype = array.dtype
    form = _large_form(dtype, 0, (), True)
    return Node(None, form, (), dask_shape(array), dtype, (copy.copy(array),))


def as_node(value: Any) -> Node:
    return value if type(value) is Node else leaf(value)


def constant(literal: Scalar, array: Array) -> Constant:
    return Constant(literal, array, constant_form(array.dtype))


def as_written(scalar: Scalar) -> Constant:
    """An argument of a step in NumPy, which receives the literal itself."""
    return constant(scalar, asarray(scalar))


def common_shape(first: Shape, second: Shape) -> Shape:
    shape = broadcast(first, second)
    if shape is not first and math.prod(filter(None, shape)) > sys.maxsize:
        raise ValueError(f"shapes {first} and {second} broadcast to too many elements")
    return shape


def node_of(step: Step, *arguments: Node, known_form: Form | None = None) -> Node:
    shape, forms = arguments[0].shape, []
    operands: tuple[Any, ...] = ()
    for argument in arguments:
        forms.append(argument.form)
        operands += argument.operands
        if argument.shape and argument.shape != shape:
            shape = common_shape(shape, argument.shape)
    form = form_of(step, *forms) if known_form is None else known_form
    return Node(step, form, arguments, shape, step.dtype, operands if form.nodes else ())


def walk(root: Node) -> list[Node]:
    """Each node once, after its arguments, in the order of evaluation."""
    done: dict[Node, None] = {}
    entered: set[Node] = set()
    stack = [root]
    while stack:
        node = stack.pop()
        if not node.arguments or node in entered:
            done[node] = None
            continue
        entered.add(node)
        stack.append(node)
        for at in reversed(node.form.order):
            stack.append(node.arguments[at])
    return list(done)


def with_arguments(node: Node, arguments: Iterable[Node]) -> Node:
    """The same step on other arguments of the same dtypes."""
    assert node.step is not None
    others = tuple(arguments)
    if others == node.arguments:
        return node
    if not node.form.holds_table:
        return node_of(node.step, *others)
    # The cache of forms would keep the step, and so perhaps a large table, alive.
    form = new_form(node.step, *(other.form for other in others), holds_table=True)
    return node_of(node.step, *others, known_form=form)


def substitute(order: list[Node], replacements: Mapping[Node, Node]) -> Node:
    """The root of a walk, with some nodes replaced by others of the same dtype."""
    done = dict(replacements)
    for node in order:
        if node.arguments and node not in done:
            done[node] = with_arguments(node, [done.get(each, each) for each in node.arguments])
    return done.get(order[-1], order[-1])


def identity_of(array: Any) -> Hashable:
    """What two arrays share if they are the same items in the same order."""
    if type(array) is not ndarray:
        return array.name, dask_shape(array), array.numblocks
    return array.ctypes.data, array.shape, array.strides, array.dtype
