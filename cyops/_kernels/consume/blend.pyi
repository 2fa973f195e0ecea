from ..._rules.spec import Array
from ..produce.scan import Program

def blend(condition: Program, x: Array, y: Array, out: Array) -> None: ...
