"""Tells where the time of a fused call went."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from time import perf_counter
from typing import Any

from .._graph.placeholders import add_concern
from .._plan.recording import ExplainedStep, watching
from .._process import imported
from .decorator import fuse, plain_call
from .following import gate_of
from .tables import html_table, text_table

_WIDEST_CALL = 44
_NUMBER = re.compile(r"(?<!\w)-?\d+(\.\d*)?(e[-+]?\d+)?")


@dataclass(frozen=True, repr=False, eq=False)
class Explanation:
    """What `explain` gives. Printed, it is a table of source lines, the costliest first.

    Attributes
    ----------
    result
        What the function returned.
    seconds : float
        How long the call took.
    steps : tuple
        Each has `file`, `line`, `call`, `on_kernels`, `reason` and `seconds`.

    Examples
    --------
    >>> cyops.explain(lambda x: x.sum(), np.ones(10**6)).result
    np.float64(1000000.0)
    """

    __module__ = "cyops"

    result: Any
    seconds: float
    steps: tuple[ExplainedStep, ...]

    def _rows(self) -> list[tuple[str, str, str, str]]:
        groups: dict[object, list[ExplainedStep]] = {}
        for step in self.steps:
            kind = _NUMBER.sub("", step.call)  # in a loop, the scalars of a formula may change
            groups.setdefault((step.file, step.line, kind, step.reason), []).append(step)
        rows = [("line", "ms", "step", "where")]
        for repeats in sorted(groups.values(), key=_seconds, reverse=True):
            file, line, call, _, reason, _ = repeats[0]
            call = _NUMBER.sub(lambda number: f"{float(number[0]):g}", call)
            call = call if len(call) <= _WIDEST_CALL else call[: _WIDEST_CALL - 3] + "..."
            call += f" ({len(repeats)} times)" * (len(repeats) > 1)
            where = f"left alone: {reason}" if reason else "kernels"
            place = f"{os.path.basename(file)}:{line}"
            rows.append((place, f"{1e3 * _seconds(repeats):.1f}", call, where))
        rest = max(self.seconds - _seconds(self.steps), 0)
        rows.append(("", f"{1e3 * rest:.1f}", "all else", ""))
        return [*rows, ("", f"{1e3 * self.seconds:.1f}", "total", "")]

    def __repr__(self) -> str:
        return text_table(self._rows(), right=[1])

    def _repr_html_(self) -> str:
        return html_table(self._rows(), right=[1])


def _seconds(steps: Iterable[ExplainedStep]) -> float:
    return sum(step.seconds for step in steps)


@contextmanager
def explaining(tell: Callable[[Explanation], object]) -> Iterator[None]:
    """Note this thread's steps in a block, and tell of them however it ends."""
    imported("cyops._fuse.steps")  # which is no part of the block's time
    outer, steps = watching.steps, list[ExplainedStep]()
    watching.steps, started = steps, perf_counter()
    add_concern(1)
    try:
        yield
    finally:
        add_concern(-1)
        watching.steps = outer
        tell(Explanation(None, perf_counter() - started, tuple(steps)))


def explain(function: Callable[..., Any], /, *args: object, **kwargs: object) -> Explanation:
    """Call a function once, fused, and tell where the time went.

    Parameters
    ----------
    function : function, lambda, method, partial or object with `__call__`
        One that is fused already keeps its `min_size`.
    *args, **kwargs
        Its arguments.

    Returns
    -------
    Explanation

    Examples
    --------
    >>> def spread(x):
    ...     return np.sort(abs(x - x.mean()))[-1]
    >>> steps = cyops.explain(spread, np.arange(1e6)).steps
    >>> [(step.call, step.on_kernels) for step in steps]
    [('mean', True), ('abs(a - b)', True), ('sort', False)]
    """
    function, args, kwargs = plain_call("explain", function, args, kwargs)
    fused = function if gate_of(function) else fuse(function)
    told: list[Explanation] = []
    with explaining(told.append):
        result = fused(*args, **kwargs)
    return replace(told[0], result=result)
