from .._rules.spec import Array
from .scan import Program

def blend(condition: Program, x: Array, y: Array, out: Array) -> None: ...
