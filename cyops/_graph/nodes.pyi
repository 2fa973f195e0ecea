from collections.abc import Callable, Iterable, Sequence
from enum import IntEnum
from types import CodeType
from typing import Any, Protocol, TypeVar

from .._arrays.facts import Facts
from .._kernels.produce.program import Program
from .._kernels.types import Array, Axes, Compiled, DType, Shape
from .assembler import Value
from .building import Term

_Plan = TypeVar("_Plan", covariant=True)

class Primitive(IntEnum):
    LEAF = 0
    MAP = 1
    VIEW = 2
    SELECT = 3
    FOLD = 4
    SCALAR = 5

class Step:
    primitive: int
    parameters: Any  # the record of its primitive
    name: str
    dtype: DType
    build: Callable[..., Node]
    emit: Callable[..., Value] | None
    compute: Callable[..., object] | None
    cost: int
    may_fail: bool
    skips: bool
    holds_table: bool
    def __init__(
        self,
        name: str,
        dtype: DType,
        build: Callable[..., Node] | None = None,
        emit: Callable[..., Value] | None = None,
        compute: Callable[..., object] | None = None,
        *,
        primitive: Primitive = ...,
        parameters: object = None,
        cost: int = 1,
        may_fail: bool = False,
        skips: bool = False,
        holds_table: bool = False,
    ) -> None: ...

class Node:
    step: Step | None
    primitive: int
    spent: float
    is_lent: bool
    written_at: tuple[CodeType, int] | None
    depth: int
    arguments: tuple[Node, ...]
    shape: Shape
    dtype: DType
    array: Any  # of NumPy or Dask
    literal: Any
    is_result: bool
    cost: int
    ndim: int
    over_dask: bool
    needs_numpy: bool
    may_fail: bool
    has_views: bool
    repeats: bool
    may_tabulate: bool
    keeps_order: bool
    borrows: bool
    def viewed_as(self, view: Array) -> Node: ...

class Handle:
    _node: Node
    _facts: Facts | None

class _Planner(Protocol[_Plan]):
    def plan(self, operands: tuple[object, ...], options: tuple[object, ...]) -> _Plan: ...

def leaf(
    array: Array, keeps_order: bool = False, is_result: bool = False, borrows: bool = True
) -> Node: ...
def constant(literal: object, array: Array) -> Node: ...
def absent_leaf(array: object, shape: Shape, dtype: DType) -> Node: ...
def joined(step: Step, arguments: tuple[Node, ...], shape: Shape) -> Node: ...
def as_value(node: Node) -> Node: ...
def walk(*roots: Node, known: Iterable[Node] = ()) -> list[Node]: ...
def parts_of(*roots: Node, known: Iterable[Node] = ()) -> list[Node]: ...
def merged(roots: Sequence[Node], replacements: dict[Node, Node]) -> list[Node]: ...
def leaf_in_order(array: Array) -> Node: ...
def pinned_leaves(nodes: list[Node]) -> list[list[Node]]: ...
def typed(
    build: Callable[..., Node], node_of: Callable[..., Node], ufunc: object, *operands: object
) -> Node: ...
def plain_operands(values: tuple[object, ...]) -> list[Term] | None: ...
def call(
    op: _Planner[object],
    arrays: tuple[object, ...],
    options: tuple[object, ...],
    out: object = None,
    anew: Callable[..., object] | None = None,
) -> Any: ...
def call_reduction(
    op: _Planner[object],
    x: object,
    where: object = None,
    initial: object = None,
    *,
    by: object = None,
    axis: object = None,
    nan: object = "propagate",
    keepdims: object = False,
    ddof: object = 0,
    q: object = None,
    groups: object = None,
    order: Axes | None = None,
    anew: Callable[..., object] | None = None,
    run: Callable[..., object] | None = None,
) -> Any: ...
def plan_call(
    op: _Planner[_Plan], operands: tuple[object, ...], options: tuple[object, ...]
) -> _Plan: ...
def lowered(
    assemble: Callable[
        [list[Node | None], list[Node], dict[Node, int], int], tuple[Program, Sequence[Array]]
    ],
    shape: Shape,
    roots: tuple[Node | Array | None, ...],
    n_masks: int = 0,
    is_ready: bool = False,
) -> Compiled: ...
