from ..types import Axes, Compiled

CONDITION_OUTPUT: int
MOST_ANSWERS: int

class Sink: ...

def run_pass(
    source: Compiled, axes: Axes, sinks: tuple[Sink, ...], strides: tuple[int, ...], width: int
) -> None: ...
