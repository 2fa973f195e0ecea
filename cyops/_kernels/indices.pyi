from .._rules.spec import Array, Shape
from .hits import Hits

def write_indices(hits: Hits, shape: Shape, out: Array) -> None: ...
