"""What `explain` is told of the steps that are left to Python: why, and how long each took."""

from collections.abc import Callable
from types import BuiltinFunctionType, MethodType

import numpy as np

from .._kernels.types import Array
from .._numpy.given import Keywords
from .._plan.recording import Timer, watching
from .gate import Fallback, Gate, note_taken

ANSWERS_FOR_ITSELF = Fallback(
    "an operand is no plain array, and so answers for itself", is_harmless=False
)
NO_KERNEL = "it has no kernel"
TOO_SMALL = "at this size NumPy is quicker"
NOT_SHOWN = ""  # of a step that reads no data, or tells of itself


def _is_view_of(array: Array, other: object) -> bool:
    bases = (other, other.base) if type(other) is np.ndarray or type(other) is np.memmap else ()
    return any(base is not None and (array is base or array.base is base) for base in bases)


def _is_large(gate: Gate, values: tuple[object, ...]) -> bool:
    return gate.any_large(values) or gate.has_large_container(values)


def note_for(
    gate: Gate, fallback: Fallback, function: object, args: tuple[object, ...], kwargs: Keywords
) -> Callable[[object], None] | None:
    """If a step that is left to Python is to be timed, what to tell its result."""
    if watching.steps is None:
        return None
    has_owner = type(function) is BuiltinFunctionType or type(function) is MethodType
    given = (*args, *kwargs.values(), getattr(function, "__self__") if has_owner else None)  # noqa: B009
    is_operator = type(function) is BuiltinFunctionType and function.__module__ == "_operator"
    if is_operator and not _is_large(gate, given):
        return None
    timer = Timer(watching.steps, _name_of(function), fallback.reason)

    def note(result: object) -> None:
        is_view = type(result) is np.ndarray and any(_is_view_of(result, each) for each in given)
        is_idle = is_view and fallback.is_harmless  # which a write is not
        if not is_idle and (_is_large(gate, given) or _is_large(gate, (result,))):
            timer.stop()
            note_taken()  # or its loop would go cold, and hide the later ones

    return note


def _name_of(function: object) -> str:
    try:
        return str(object.__getattribute__(function, "__name__"))  # which asks no `__getattr__`
    except AttributeError:
        return _name_of(function.__func__ if type(function) is MethodType else type(function))
