from ..produce.pairs import NanRule
from ..types import Array, Source

def first_break(source: Source, strict: bool, descending: bool, nan_rule: NanRule) -> int: ...
def lane_breaks(
    source: Source, strict: bool, descending: bool, nan_rule: NanRule, axis: int, out: Array
) -> None: ...
