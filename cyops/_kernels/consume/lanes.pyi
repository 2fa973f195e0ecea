from ..engine.leaf_table import Question
from ..types import Array, Source

def answer_lanes(source: Source, question: Question, axes: tuple[int, ...], out: Array) -> None: ...
