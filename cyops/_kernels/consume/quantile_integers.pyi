from ..._rules.spec import Array
from ..produce.program import Source

def fill_in_cancelled(source: Source, axes: tuple[int, ...], q: Array, out: Array) -> None: ...
