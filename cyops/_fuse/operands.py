"""A fused function's values as the handlers take them, and as everything else must get them."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from .._kernels.graph.gate import Display, Gate, Left, Pending, leaf_in_order
from .._numpy.arguments import ARRAYS, Selection
from .recording import left_alone, watching
from .waiting import are_alike, real, settle


def current(value: Any) -> Any:
    return value.array if type(value) is Pending and value.array is not None else value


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
            items = value.items if type(value) is Display else value
            return type(items)(map(converted, items))
        if type(value) is not Pending:
            return leaf_in_order(value) if type(value) in ARRAYS else value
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
    note = None
    if watching.steps is not None and reason:
        is_large = gate.any_large((*args, *kwargs.values(), getattr(function, "__self__", None)))
        name = getattr(function, "__name__", type(function).__name__)
        note = left_alone(
            name,
            reason,
            lambda result: (
                not _is_free(result, args, function) and (is_large or gate.any_large((result,)))
            ),
        )
    return Left(function, args, kwargs, note)


def _is_free(result: Any, args: Sequence[Any], function: object) -> bool:
    """Whether a call gave a view or one of its arguments, and so made no pass."""
    given = (*args[:1], getattr(function, "__self__", None))
    if type(result) not in ARRAYS or getattr(function, "__name__", "").startswith("i"):
        return False
    return any(
        type(x) in ARRAYS
        and (
            result is x
            or (result.base is not None and result.base is (x if x.base is None else x.base))
        )
        for x in given
    )
