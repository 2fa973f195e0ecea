from ..._rules.spec import Array, Shape
from ..produce.scan import Program

def reduce(
    condition: Program, shape: Shape, reduction: int, axes: tuple[int, ...], out: Array
) -> None: ...
