"""Notes each pass over data while `explain` is watching this thread."""

import sys
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from time import perf_counter
from typing import NamedTuple

from .._kernels.graph.nodes import Node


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


def left_alone(
    call: str, reason: str, counts: Callable[[object], bool]
) -> Callable[[object], None] | None:
    """What to tell the result of a call that is about to be made. It `counts` by that result."""
    if watching.steps is None:
        return None
    timer = _Timer(watching.steps, call, reason)
    return lambda result: timer.stop() if counts(result) else None
