from types import FrameType

UNKNOWN: object
PLAIN: int

def meanings(
    frame: FrameType,
    names: tuple[tuple[str, str, tuple[str, ...]], ...],
    approved: list[object] | None,
) -> list[object]: ...
