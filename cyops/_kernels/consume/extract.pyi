from ..._rules.spec import Array
from ..produce.hits import Hits

def extract(hits: Hits, x: Array, first: int, stop: int, out: Array) -> None: ...
