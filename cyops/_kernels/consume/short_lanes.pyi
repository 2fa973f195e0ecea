from ..engine.statistic_table import Answer
from ..types import Array, Axes, Source

def reduce_short_lanes(
    source: Source, axes: Axes, run: int, answer: Answer, omits_nan: bool, ddof: float, out: Array
) -> None: ...
