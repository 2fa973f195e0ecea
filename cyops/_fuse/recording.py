"""Notes each pass over data while `explain` is watching this thread."""

import sys
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from time import perf_counter
from types import BuiltinFunctionType, MethodType
from typing import Any, NamedTuple

import numpy as np

from .._kernels.graph.gate import Gate
from .._kernels.graph.nodes import Node
from .._kernels.types import Array


class Step(NamedTuple):
    """One pass over data, or one call on large arrays that cyops left alone."""

    file: str
    line: int
    call: str
    on_kernels: bool
    reason: str
    seconds: float


class _OnThisThread(threading.local):
    steps: list[Step] | None = None


watching = _OnThisThread()
_UNWATCHED = nullcontext()


class _Timer:
    def __init__(self, steps: list[Step], call: str | Node, reason: str) -> None:
        from .._lazy.formulas import formula_of

        frame = sys._getframe()
        while frame.f_back and frame.f_globals.get("__name__", "").startswith("cyops."):
            frame = frame.f_back
        text = call if isinstance(call, str) else formula_of(call)
        self._step = Step(frame.f_code.co_filename, frame.f_lineno, text, not reason, reason, 0.0)
        self._steps, self._first, self._started = steps, len(steps), perf_counter()

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, *_: object) -> None:
        if kind is None:
            self.stop()

    def stop(self) -> None:
        """The steps of a fused function that it called count for themselves."""
        nested = sum(step.seconds for step in self._steps[self._first :])
        seconds = max(perf_counter() - self._started - nested, 0.0)
        self._steps.append(self._step._replace(seconds=seconds))


def on_kernels(call: str | Node, is_pass: bool = True) -> AbstractContextManager[None]:
    return _UNWATCHED if watching.steps is None or not is_pass else _Timer(watching.steps, call, "")


def _is_view_of(array: Array, other: Any) -> bool:
    bases = (other, other.base) if type(other) is np.ndarray or type(other) is np.memmap else ()
    return any(base is not None and (array is base or array.base is base) for base in bases)


def note_for(
    gate: Gate, reason: str, function: object, args: tuple[object, ...], kwargs: dict[str, object]
) -> Callable[[object], None] | None:
    """If a step that is left to Python is to be timed, what to tell its result."""
    if watching.steps is None:
        return None
    has_owner = type(function) is BuiltinFunctionType or type(function) is MethodType
    given = (*args, *kwargs.values(), getattr(function, "__self__") if has_owner else None)  # noqa: B009
    name = _name_of(function)
    is_operator = type(function) is BuiltinFunctionType and function.__module__ == "_operator"
    if is_operator and not gate.any_large(given):
        return None
    timer = _Timer(watching.steps, name, reason)

    def note(result: Any) -> None:
        is_view = type(result) is np.ndarray and any(_is_view_of(result, each) for each in given)
        is_write = (is_operator and name.startswith("i")) or "out" in kwargs
        if (is_write or not is_view) and (gate.any_large(given) or gate.any_large((result,))):
            timer.stop()

    return note


def _name_of(function: object) -> str:
    try:
        return str(object.__getattribute__(function, "__name__"))  # which asks no `__getattr__`
    except AttributeError:
        return _name_of(function.__func__ if type(function) is MethodType else type(function))
