from ..types import Array, Source
from .passes import Sink
from .reducers import Reducer

class Tally(Sink):
    def __init__(
        self, reducer: Reducer, outs: tuple[Array, ...], values: int, mask: int, labels: int
    ) -> None: ...

def reduce_groups(
    source: Source,
    axes: tuple[int, ...],
    n_groups: int,
    reducer: Reducer,
    outs: tuple[Array, ...],
    ddof: float,
    initial: Array | None,
) -> tuple[bool, bool]: ...
def fold_groups(
    source: Source,
    axes: tuple[int, ...],
    n_groups: int,
    reducer: Reducer,
    states: tuple[Array, ...],
) -> bool: ...
def write_group_quantiles(
    source: Source,
    axes: tuple[int, ...],
    n_groups: int,
    q: Array | None,
    omits_nan: bool,
    out: Array,
) -> bool: ...
def count_distinct(source: Source, most: int) -> tuple[Array, Array] | None: ...
