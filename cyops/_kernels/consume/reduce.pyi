from ..produce.program import Source
from ..types import Array
from .reducers import Reducer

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
