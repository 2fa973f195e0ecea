from typing import Any, TypeAlias

from ..._rules.spec import Array, DType

# An array, true where nonzero, or postfix steps of (instruction, left, right, dtype).
Program: TypeAlias = Array | list[tuple[Any, Any, Any, DType | None]]
