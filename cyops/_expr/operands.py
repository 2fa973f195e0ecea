"""Takes in the array arguments of ops and operators, be they expressions or anything else."""

from collections.abc import Container
from typing import Any

from numpy import ndarray

from .._arrays.checks import check, meet
from .._arrays.facts import Facts, Use, box
from .._arrays.foreign import is_dask_array
from .._arrays.intake import read, read_for
from .._rules.spec import WEAK_TYPES, Array
from .nodes import Node, Operand
from .sources import Source, condition_source, values_of

# Looking a member up in its Enum shows in a small call.
TRUTH, ORDER = Use.TRUTH, Use.ORDER


class Wrapper:
    """What a `Lazy` or a `Condition` holds: a graph, and what its containers knew of the values."""

    __slots__ = ("_facts", "_node")
    _node: Node
    _facts: Facts | None


def is_over_dask(value: object) -> bool:
    if isinstance(value, Wrapper):
        return value._node.form.over_dask
    return value is not None and type(value) not in WEAK_TYPES and is_dask_array(value)


def take(value: Any, kept_types: Container[type] = ()) -> tuple[Any, Facts | None]:
    """Give an array or a computed node, and its facts. A bare `lazy(x)` gives its array."""
    if isinstance(value, Wrapper):
        node = value._node
        return node if node.step else node.operands[0], value._facts
    if type(value) is Node:  # as in the tasks of Dask
        return value if value.step else value.operands[0], None
    return (value, None) if type(value) in kept_types else read(value)


def boxed(operand: Any, facts: Facts | None) -> Any:
    """An operand in the form that results hold its values in."""
    if facts is None or not facts.boxed or type(operand) in WEAK_TYPES:
        return operand
    return box(values_of(operand), facts)


def take_for(value: Any, use: Use) -> Operand:
    """Take in an op's only array, and refuse it if its facts forbid the use."""
    operand: Operand
    if isinstance(value, Wrapper):
        node, facts = value._node, value._facts
        operand = node if node.step else node.operands[0]
        if facts is not None:
            check(use, facts)
            operand = boxed(operand, facts) if use is Use.COPY else operand
    else:
        operand = take(value)[0] if type(value) is Node else read_for(value, use)
    return operand


def truth_source(value: Any) -> Source:
    """`take_for` and `condition_source` in one, for an op that needs no rule."""
    is_plain_graph = isinstance(value, Wrapper) and value._facts is None and value._node.step
    return condition_source(value._node if is_plain_graph else take_for(value, TRUTH))


def values_for(value: Any, use: Use) -> Array:
    """As `take_for`, for an op that evaluates an expression first."""
    return values_of(take_for(value, use))


def pair(
    use: Use, a: Any, a_facts: Facts | None, b: Any, b_facts: Facts | None
) -> tuple[Any, Any, Facts | None]:
    """Check two operands that meet. Give each, or an array in its place, and the result's facts."""
    if a_facts is None and b_facts is None:
        if type(a) in WEAK_TYPES or type(b) in WEAK_TYPES:
            return a, b, None
        kinds = {a.dtype.kind, b.dtype.kind}
        if kinds.isdisjoint("mM") or kinds.isdisjoint("OSTU"):
            return a, b, None
    shown = [each.operands[0] if _is_bare(each) else each for each in (a, b)]
    first, second, facts = meet(use, shown[0], a_facts, shown[1], b_facts)
    return a if first is shown[0] else first, b if second is shown[1] else second, facts


def _is_bare(operand: Any) -> bool:
    return type(operand) is Node and operand.step is None and type(operand.operands[0]) is ndarray
