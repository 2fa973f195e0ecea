from ..produce.pairs import NanRule
from ..produce.program import Source
from ..types import Array

def first_break(source: Source, strict: bool, descending: bool, nan_rule: NanRule) -> int: ...
def lane_breaks(
    source: Source, strict: bool, descending: bool, nan_rule: NanRule, axis: int, out: Array
) -> None: ...
