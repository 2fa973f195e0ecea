from ..types import Array, Source
from .passes import Sink

class Store(Sink):
    def __init__(self, out: Array, values: int) -> None: ...

def write_values(source: Source, out: Array, changes: Array | None = None) -> None: ...
