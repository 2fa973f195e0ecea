from collections.abc import Callable, Iterable, Sequence
from typing import Any

from ..types import Array
from .nodes import Node

class Pending:
    node: Node  # None once it is computed
    cond: Node | None
    array: Array | None
    n_names: int
    was_named: bool
    escapes: bool
    spent: float
    def __init__(self, node: Node, cond: Node | None) -> None: ...
    def become(self, array: Array | None) -> None: ...

class Display:
    items: Sequence[object]

class Left:
    def __init__(
        self,
        function: Callable[..., Any],
        args: Iterable[object],
        kwargs: dict[str, Any],
        note: Callable[[object], None] | None,
    ) -> None: ...

class Gate:
    def __init__(self, min_size: int, min_bytes: int, rules: object) -> None: ...
    def any_large(self, values: tuple[object, ...]) -> bool: ...

def add_concern(change: int) -> None: ...
def leaf_in_order(array: Array) -> Node: ...
