"""An expression as text, with a letter for each array."""

from collections.abc import Hashable

from .nodes import Node, Primitive
from .recipes import identity
from .views import resolved

_MAX_DEPTH = 8
_MAX_LENGTH = 120
_MAX_SCALAR_LENGTH = 32
_PREFIXES = {"negative": "-", "positive": "+", "invert": "~"}
_INFIXES = {
    **{"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "floor_divide": "//"},
    **{"remainder": "%", "power": "**", "left_shift": "<<", "right_shift": ">>"},
    **{"bitwise_and": "&", "bitwise_or": "|", "bitwise_xor": "^", "equal": "==", "not_equal": "!="},
    **{"less": "<", "less_equal": "<=", "greater": ">", "greater_equal": ">="},
}


def _text(node: Node, depth: int, letters: dict[Hashable, int], is_operand: bool = False) -> str:
    if node.literal is not None:
        is_huge = type(node.literal) is int and abs(node.literal) > 10**_MAX_SCALAR_LENGTH
        return "..." if is_huge else str(node.literal)[:_MAX_SCALAR_LENGTH]
    if node.step is None:
        number = letters.setdefault(identity(node.array), len(letters))
        return chr(ord("a") + number) if number < 26 else f"a{number}"
    if not depth:
        return "..."
    name = node.step.name
    if node.primitive == Primitive.FOLD:
        return name
    is_operator = name in _INFIXES or name in _PREFIXES
    arguments = [_text(each, depth - 1, letters, is_operator) for each in node.arguments]
    if not is_operator:
        return f"{'abs' if name == 'absolute' else name}({', '.join(arguments)})"
    text = (
        _PREFIXES[name] + arguments[0]
        if name in _PREFIXES
        else f" {_INFIXES[name]} ".join(arguments)
    )
    return f"({text})" if is_operand else text


def formula_of(node: Node) -> str:
    """As much of it as fits a line. The deepest parts are left out first."""
    node = resolved(node)
    for depth in range(_MAX_DEPTH, 0, -1):
        if len(text := _text(node, depth, {})) <= _MAX_LENGTH:
            break
    return text
