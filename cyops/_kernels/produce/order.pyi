from ..._rules.spec import Array

NAN_FAILS: int
NAN_LAST: int
NAN_PASSES: int

def first_break(x: Array, strict: bool, descending: bool, nan_rule: int) -> int: ...
def lane_breaks(
    x: Array, strict: bool, descending: bool, nan_rule: int, axis: int, out: Array
) -> None: ...
