from ..._rules.spec import Array
from ..engine.leaf_table import Question
from ..produce.program import Source

def answer_lanes(source: Source, question: Question, axes: tuple[int, ...], out: Array) -> None: ...
