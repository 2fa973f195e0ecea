from ..._rules.spec import Array
from ..produce.hits import Hits
from ..produce.program import Source

def compress(hits: Hits, source: Source, out: Array) -> None: ...
