from ..._rules.spec import Shape
from .scan import Program

class Hits:
    def __init__(self, condition: Program, shape: Shape, limit: int, hit_bytes: int) -> None: ...
    @property
    def count(self) -> int: ...
