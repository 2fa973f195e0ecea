from ..types import Axes, Compiled

class Sink: ...

def run_pass(
    source: Compiled, axes: Axes, sinks: tuple[Sink, ...], strides: tuple[int, ...], width: int
) -> None: ...
