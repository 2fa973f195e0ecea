from .._rules.spec import Array
from .hits import Hits

def extract(hits: Hits, x: Array, first: int, stop: int, out: Array) -> None: ...
