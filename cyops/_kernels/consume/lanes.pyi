from ..engine.leaf_table import Question
from ..produce.program import Source
from ..types import Array

def answer_lanes(source: Source, question: Question, axes: tuple[int, ...], out: Array) -> None: ...
