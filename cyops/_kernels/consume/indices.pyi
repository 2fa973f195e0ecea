from ..._rules.spec import Array, Shape
from ..produce.hits import Hits

def write_indices(hits: Hits, shape: Shape, out: Array) -> None: ...
