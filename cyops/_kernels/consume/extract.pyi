from ..produce.hits import Hits
from ..types import Array

def extract(hits: Hits, x: Array, first: int, stop: int, out: Array) -> None: ...
