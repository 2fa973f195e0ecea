from ..types import Array, Source

def write_quantiles(
    source: Source, axes: tuple[int, ...], q: Array | None, omits_nan: bool, out: Array
) -> None: ...
