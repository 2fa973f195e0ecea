from ..produce.hits import Hits
from ..types import Array, Source

def compress(hits: Hits, source: Source, out: Array) -> None: ...
