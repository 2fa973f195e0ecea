"""Tells where the time of a fused call went."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from time import perf_counter
from typing import Any

from .._graph.placeholders import add_concern
from .._plan.recording import ExplainedStep, watching
from .calls import gate_of
from .decorator import fuse

_WIDEST_CALL = 44
_NUMBER = re.compile(r"(?<!\w)-?\d+(\.\d*)?(e[-+]?\d+)?")


@dataclass(frozen=True, repr=False, eq=False)
class Explanation:
    """What `explain` gives. Printed, it is a table by source line, with repeats added up.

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

    def __repr__(self) -> str:
        rows: dict[object, list[ExplainedStep]] = {}
        for step in sorted(self.steps, key=lambda step: step[:2]):
            kind = _NUMBER.sub("", step.call)  # in a loop, the scalars of a formula may change
            rows.setdefault((step.file, step.line, kind, step.reason), []).append(step)
        table = [("line", "ms", "step", "where")]
        for repeats in rows.values():
            file, line, call, _, reason, _ = repeats[0]
            times = [step.seconds for step in repeats]
            call = _NUMBER.sub(lambda number: f"{float(number[0]):g}", call)
            call = call if len(call) <= _WIDEST_CALL else call[: _WIDEST_CALL - 3] + "..."
            call += f" ({len(times)} times)" * (len(times) > 1)
            where = f"left alone: {reason}" if reason else "kernels"
            table.append(
                (f"{os.path.basename(file)}:{line}", f"{1e3 * sum(times):.1f}", call, where)
            )
        rest = max(self.seconds - sum(step.seconds for step in self.steps), 0)
        table.append(("", f"{1e3 * rest:.1f}", "all else", ""))
        table.append(("", f"{1e3 * self.seconds:.1f}", "total", ""))
        first, second, third = (max(len(row[at]) for row in table) for at in range(3))
        return "\n".join(
            f"{a:{first}}  {b:>{second}}  {c:{third}}  {d}".rstrip() for a, b, c, d in table
        )


def explain(function: Callable[..., Any], /, *args: object, **kwargs: object) -> Explanation:
    """Call a function once, fused, and tell where the time went.

    Parameters
    ----------
    function : function, lambda or method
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
    fused = function if gate_of(function) else fuse(function)
    outer, steps = watching.steps, list[ExplainedStep]()
    watching.steps, started = steps, perf_counter()
    add_concern(1)
    try:
        result = fused(*args, **kwargs)
        return Explanation(result, perf_counter() - started, tuple(steps))
    finally:
        add_concern(-1)
        watching.steps = outer
