"""A fused function's values as the handlers take them, and as everything else must get them."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from .._kernels.graph.gate import Display, Gate, Left, Pending, leaf_in_order
from .._kernels.types import Array
from .._numpy.arguments import ARRAYS, Selection
from .recording import left_alone, watching
from .waiting import are_alike, real, settle


def current(value: Any) -> Any:
    return value.array if type(value) is Pending and value.array is not None else value


def is_array(value: object) -> bool:
    return type(value) is Pending or type(value) in ARRAYS


def is_selection(value: object) -> bool:
    return type(value) is Pending and value.cond is not None


def waiting_among(values: Iterable[object]) -> list[Pending]:
    items = (item for x in values for item in (x.items if type(x) is Display else (x,)))
    return [item for item in items if type(item) is Pending and item.array is None]


def answering(
    gate: Gate,
    function: Callable[..., Any],
    operands: tuple[object, ...],
    is_harmless: bool = False,
) -> Left:
    """Leave an operator to operands that are no plain arrays."""
    reason = "" if is_harmless else "an operand answers for itself"
    return left(gate, function, operands, {}, reason, is_harmless)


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

    return list(map(converted, values))


def left(
    gate: Gate, function: Callable[..., Any], args: Iterable[object], kwargs: dict[str, Any],
    reason: str, is_harmless: bool = True,
) -> Left:  # fmt: skip
    """Have the gate make a call itself, on real arrays."""
    args, kwargs = list(map(real, args)), {key: real(each) for key, each in kwargs.items()}
    if not is_harmless:
        settle()
    if watching.steps is None or not reason:
        return Left(function, args, kwargs, None)
    given = (*args, *kwargs.values(), getattr(function, "__self__", None))
    name = getattr(function, "__name__", type(function).__name__)

    def made_a_pass(result: Any) -> bool:
        is_view = type(result) in ARRAYS and any(_shares_base(result, each) for each in given)
        is_write = (
            getattr(function, "__module__", "") == "_operator" and name.startswith("i")
        ) or "out" in kwargs
        return (is_write or not is_view) and (gate.any_large(given) or gate.any_large((result,)))

    return Left(function, args, kwargs, left_alone(name, reason, made_a_pass))


def _shares_base(array: Array, other: Any) -> bool:
    bases = (other, other.base) if type(other) in ARRAYS else ()
    return any(base is not None and (array is base or array.base is base) for base in bases)
