from ..types import Array, Source
from .passes import Sink
from .reducers import Reducer

class Fold(Sink):
    def __init__(
        self, reducer: Reducer, outs: tuple[Array, ...], values: int, mask: int, ddof: float
    ) -> None: ...

def reduce(
    source: Source,
    axes: tuple[int, ...],
    reducer: Reducer,
    outs: tuple[Array, ...],
    ddof: float,
    initial: Array | None,
) -> bool: ...
def fold(
    source: Source, axes: tuple[int, ...], reducer: Reducer, states: tuple[Array, ...]
) -> None: ...
