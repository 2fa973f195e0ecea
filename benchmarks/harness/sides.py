"""The sides of a contest: each library's calls, ready to run on data in its own format."""

import timeit
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

import cyops

from ..cases import idioms
from ..cases.case import Case, Operands
from .timing import Stopwatch

Namespace = dict[str, Any]
Call = Callable[..., Any]

# A compiler that needs every shape in advance cannot take these.
_SIZED_BY_THE_DATA = ("argwhere", "nonzero", "flatnonzero", "boolean_mask")


@dataclass(frozen=True)
class Side:
    library: str
    idiom: str
    """The call, as a report shows it."""
    result: Callable[[], Any]
    stopwatch: Stopwatch
    first: float | None = None


@dataclass(frozen=True)
class Library:
    name: str
    names: Namespace
    """What its calls can use, beside the operands."""
    calls: Mapping[str, str | list[str]] = field(default_factory=dict)
    """Its way or ways to do each workload."""
    convert: Callable[[np.ndarray], Any] = lambda array: array
    helpers: Callable[[Namespace], Namespace] = lambda data: {}
    """Further names, made from the converted operands and the constants."""
    has_axes: bool = True
    eager: str = "{}"
    """Wraps a call so that it returns only once its result is ready."""
    jit: Callable[[Call], Call] | None = None
    only_compiled: bool = False
    wrap: Callable[[Call], Call] = lambda call: call
    """Surrounds each use of the library, outside the timing."""

    def side(self, idiom: str, case: Case, operands: Operands, *, jit: bool = False) -> Side:
        # A side that writes to shared operands would leave its answer there for the next.
        own = {name: x.copy() if case.workload.in_place else x for name, x in operands.items()}
        data = case.constants() | {name: self.convert(x) for name, x in own.items()}
        names = {"np": np, "idioms": idioms} | self.names | self.helpers(data) | data
        statement = idiom
        if jit and self.jit:
            parameters = ", ".join(operands)
            names["compiled"] = self.jit(eval(f"lambda {parameters}: {idiom}", names))
            statement, idiom = f"compiled({parameters})", f"jit({idiom})"
        statement = self.eager.format(statement)
        code = compile(statement, idiom, "eval")
        # timeit pastes the statement into its loop, so no wrapper's cost blurs the small cases.
        stopwatch = timeit.Timer(statement, globals=names).timeit
        result = self.wrap(lambda: eval(code, dict(names)))
        return Side(self.name, idiom, result, self.wrap(stopwatch))

    def ways(self, case: Case) -> Iterator[tuple[str, bool]]:
        """Each of its calls for the case, and whether to compile it."""
        calls = self.calls.get(case.workload.name, [])
        if self.has_axes or case.spec.axis is None:
            for call in [calls] if isinstance(calls, str) else calls:
                if not self.only_compiled:
                    yield case.fill(call), False
                if self.jit and case.op not in _SIZED_BY_THE_DATA:
                    yield case.fill(call), True


CYOPS = Library("cyops", {"cyops": cyops, "lazy": cyops.lazy})
NUMPY = Library("NumPy", {})
