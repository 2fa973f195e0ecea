"""A fused function's values as the handlers take them."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeGuard

from .._graph.deferred import Deferred, Display, Value
from .._graph.nodes import Node, Primitive, leaf_in_order, merged
from .._graph.placeholders import (
    current,
    deferred_among,
    is_deferred_scalar,
    selections_among,
)
from .._graph.selections import selection_of
from .._kernels.types import Array
from .._numpy.given import ARRAYS, Given
from .._plan.costs import pays_to_copy
from .._plan.executor import finish_folds, materialise
from .deferring import materialised
from .fidelity import check_times_fit


def is_array(value: Value) -> TypeGuard[Deferred | Array]:
    return (type(value) is Deferred and not value.is_scalar) or type(value) in ARRAYS


def arrays_only(*values: object) -> list[Value]:
    """The values, with nothing deferred among them but arrays."""
    return [
        materialised(x) if type(x) is Display or is_deferred_scalar(x) else current(x)
        for x in values
    ]


def copy_sparse(values: Iterable[Value], step_cost: int = 0) -> None:
    """Materialise the selections among a step's operands, if that is cheaper than reading them."""
    selections = selections_among(values)
    if any(pays_to_copy(each, step_cost) for each in selections):
        materialise(selections)


def finish_reductions(values: Iterable[Value]) -> None:
    """Afterwards no deferred result among them is a reduction, or is built on one."""
    if nodes := [each.node for each in deferred_among(values) if each.node.depth]:
        finish_folds(nodes)


def are_alike(a: Node, b: Node) -> bool:
    """Whether two graphs are the same steps on the same items."""
    return a is b or len(set(merged([a, b], {}))) == 1


def _converted(value: Value, conds: list[Node]) -> Given:
    value = current(value)
    if type(value) is Display or type(value) in (list, tuple):
        items: Any = value.items if type(value) is Display else value
        return type(items)([_converted(item, conds) for item in items])
    if type(value) is not Deferred:
        # One without axes may be a flag, whose truth a node would hide.
        return leaf_in_order(value) if type(value) in ARRAYS and value.ndim else value
    if value.node.primitive != Primitive.SELECT:
        return value.node
    selection = selection_of(value.node)
    conds.append(next((x for x in conds if are_alike(x, selection.cond)), selection.cond))
    return selection._replace(cond=conds[-1])


def for_handler(values: Sequence[Value]) -> list[Any]:
    """Nodes in place of arrays. Selections by like conditions get one and the same."""
    conds: list[Node] = []
    operands = [_converted(value, conds) for value in values]
    check_times_fit(operands)
    return operands
