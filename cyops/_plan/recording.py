"""Notes each pass over data while `explain` is watching this thread."""

import sys
import threading
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from time import perf_counter
from types import CodeType
from typing import NamedTuple

from .._graph.formulas import formula_of
from .._graph.nodes import Node


class ExplainedStep(NamedTuple):
    """One pass over data, or one call on large arrays that cyops left alone."""

    file: str
    line: int
    call: str
    on_kernels: bool
    reason: str
    seconds: float


class _OnThisThread(threading.local):
    steps: list[ExplainedStep] | None = None


watching = _OnThisThread()
_UNWATCHED = nullcontext()


def _users_line() -> tuple[CodeType, int]:
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("cyops."):
        frame = frame.f_back
    return frame.f_code, frame.f_lineno


def note_line(node: Node) -> None:
    if watching.steps is not None:
        node.written_at = _users_line()


class Timer:
    def __init__(
        self, steps: list[ExplainedStep], call: object, reason: str, results: Iterable[Node] = ()
    ) -> None:
        """A step has the line that needs it, unless another function has written its results."""
        code, line = _users_line()
        lines = [each.written_at for each in results if each.written_at]
        if lines and all(other is not code for other, _ in lines):
            code, line = lines[0]
        text = formula_of(call) if type(call) is Node else str(call)
        self._step = ExplainedStep(code.co_filename, line, text, not reason, reason, 0.0)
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


def timed(
    call: object, is_pass: bool = True, results: Iterable[Node] = ()
) -> AbstractContextManager[None]:
    if watching.steps is None or not is_pass:
        return _UNWATCHED
    return Timer(watching.steps, call, "", results)
