from ..produce.program import Source
from ..types import Array

def write_values(source: Source, out: Array, changes: Array | None = None) -> None: ...
