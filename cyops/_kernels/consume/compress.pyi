from ..produce.hits import Hits
from ..produce.program import Source
from ..types import Array

def compress(hits: Hits, source: Source, out: Array) -> None: ...
