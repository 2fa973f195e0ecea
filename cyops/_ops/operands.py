"""Takes in the array arguments of ops and operators, be they expressions or anything else."""

from typing import Any

from numpy import ndarray

from .._arrays.checks import meet
from .._arrays.facts import Facts, box
from .._arrays.intake import read
from .._graph.building import Operand, as_node
from .._graph.nodes import Handle, Node
from .._graph.views import resolved
from .._plan.sources import values_of
from .._rules.spec import Use


class Held(Handle):
    """A graph, and what its containers knew of the values."""

    __slots__ = ("_facts", "_node")
    _facts: Facts | None

    def __init__(self, node: Node, facts: Facts | None) -> None:
        self._node, self._facts = node, facts


def usable(handle: Handle) -> Node:
    """An expression's graph without views."""
    node = handle._node
    if node.has_views:
        node = handle._node = resolved(node)
    return node


def take(value: object) -> tuple[Operand, Facts | None]:
    """Give an array in memory, or else a node; and its facts."""
    if isinstance(value, Handle):
        node, facts = usable(value), value._facts
    elif isinstance(value, Node):
        node, facts = resolved(value), None
    else:
        array, facts = read(value)
        return array if type(array) is ndarray else as_node(array), facts
    return node.array if type(node.array) is ndarray else node, facts


def boxed(operand: Operand | complex, facts: Facts | None) -> Operand | complex:
    """An operand in memory, in the form that results hold its values in."""
    if facts is None or not facts.boxed or isinstance(operand, int | float | complex):
        return operand
    return operand if getattr(operand, "over_dask", False) else box(values_of(operand), facts)


def pair(
    use: Use, a: Any, a_facts: Facts | None, b: Any, b_facts: Facts | None
) -> tuple[Any, Any, Facts | None]:
    """Check two operands that meet. Give each, or an array in its place, and the result's facts."""
    shown = [x.array if type(getattr(x, "array", None)) is ndarray else x for x in (a, b)]
    first, second, facts = meet(use, shown[0], a_facts, shown[1], b_facts)
    return a if first is shown[0] else first, b if second is shown[1] else second, facts
