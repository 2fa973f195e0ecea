from types import CodeType
from typing import Any

from .nodes import Node

class Placeholder:
    node: Node  # None once it is computed
    items: Any
    value: Any
    n_names: int
    was_named: bool
    escapes: bool
    is_scalar: bool
    def __init__(self, node: Node | None = None, items: object = None) -> None: ...
    def become(self, value: object) -> None: ...

class Method:
    owner: Placeholder
    name: str
    def __init__(self, owner: Placeholder, name: str) -> None: ...

class Rewrite:
    plain: CodeType
    released: object

def add_concern(change: int) -> None: ...
def current(value: object) -> Any: ...
def is_plain(value: object) -> bool: ...
def is_plain_attribute(value: object, name: str) -> bool: ...
