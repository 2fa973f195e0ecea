from ..produce.hits import Hits
from ..types import Array, Shape

def write_indices(hits: Hits, shape: Shape, out: Array) -> None: ...
