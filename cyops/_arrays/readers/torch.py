"""PyTorch's tensors."""

from ..facts import Facts, Habit, Reading
from .array_likes import plain_array

_HABITS = Habit.DIVIDES_BY_ONE_LESS | Habit.GIVES_POSITIONS_TOO


def read(value: object, owner: str) -> Reading:
    # torch's own messages give the remedy: .detach(), .cpu(), .resolve_conj(), .to_dense().
    try:
        return plain_array(value, owner), Facts(owner, habits=_HABITS)
    except (RuntimeError, TypeError) as error:
        kind = RuntimeError if isinstance(error, RuntimeError) else TypeError
        raise kind(f"cannot read this {owner}: {error}") from None
