from ..produce.program import Source
from ..types import Array

def write_quantiles(
    source: Source, axes: tuple[int, ...], q: Array | None, omits_nan: bool, out: Array
) -> None: ...
