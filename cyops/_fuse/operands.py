"""A fused function's values as the handlers take them."""

from collections.abc import Iterable, Sequence
from typing import Any

from .._kernels.graph.gate import Display, Left, current, leaf_in_order
from .._numpy.arguments import ARRAYS, Selection
from .fidelity import check_times_fit
from .pending import Pending
from .waiting import are_alike

ANSWERS_FOR_ITSELF = Left("an operand answers for itself", is_harmless=False)


def is_array(value: object) -> bool:
    return type(value) is Pending or type(value) in ARRAYS


def is_selection(value: object) -> bool:
    return type(value) is Pending and value.cond is not None


def waiting_among(values: Iterable[object]) -> list[Pending]:
    items = (item for x in values for item in (x.items if type(x) is Display else (x,)))
    return [item for item in items if type(item) is Pending and item.array is None]


def for_handler(values: Sequence[object]) -> list[Any]:
    """Nodes in place of arrays. Selections by like conditions get one and the same."""
    conds: list[Any] = []

    def converted(value: Any) -> Any:
        value = current(value)
        if type(value) is Display or type(value) in (list, tuple):
            items: Any = value.items if type(value) is Display else value
            return type(items)(map(converted, items))
        if type(value) is not Pending:
            # One without axes may be a flag, whose truth a node would hide.
            return leaf_in_order(value) if type(value) in ARRAYS and value.ndim else value
        if value.cond is None:
            return value.node
        conds.append(next((cond for cond in conds if are_alike(cond, value.cond)), value.cond))
        return Selection(value.node, conds[-1])

    operands = list(map(converted, values))
    check_times_fit(operands)
    return operands
