from ..._rules.spec import Array
from ..produce.program import Source

def write_values(source: Source, out: Array, changes: Array | None = None) -> None: ...
