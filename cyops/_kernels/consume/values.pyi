from ..produce.program import Source
from ..types import Array
from .passes import Sink

class Store(Sink):
    def __init__(self, out: Array, values: int) -> None: ...

def write_values(source: Source, out: Array, changes: Array | None = None) -> None: ...
