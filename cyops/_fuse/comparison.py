"""Tells whether a call is faster fused, and whether it gives the same."""

import copy
import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from inspect import signature
from time import perf_counter
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds

from .._arrays.output import overlap
from .._kernels.types import Array
from .decorator import fuse, fusing_off, plain_call
from .differences import SCALARS, Differences, contents, inside, is_a
from .following import gate_of
from .tables import html_table, text_table

_MOST_ROUNDS = 5
_ENOUGH_SECONDS = 2.0
_MOST_SHOWN = 5


@dataclass(frozen=True, repr=False, eq=False)
class Comparison:
    """What `compare` gives. Printed, it is a few lines, with the largest rounding difference.

    Attributes
    ----------
    plain_seconds, fused_seconds : float
        The best time of each side. That of a fused side that never returned is NaN.
    speedup : float
        The first over the second.
    differences : tuple of str
        Each names a place in the result, or in an argument afterwards, and says how it differs.
    agrees : bool
        Whether there are none.

    Examples
    --------
    >>> cyops.compare(lambda x: x.sum(), np.ones(10**6)).differences
    ()
    """

    __module__ = "cyops"

    plain_seconds: float
    fused_seconds: float
    differences: tuple[str, ...]
    _rounding: tuple[float, str] = (0.0, "")

    @property
    def speedup(self) -> float:
        return self.plain_seconds / self.fused_seconds if self.fused_seconds else math.inf

    @property
    def agrees(self) -> bool:
        return not self.differences

    def _rows(self) -> list[tuple[str, str]]:
        size, place = self._rounding
        rows = [
            ("results", "agree" if self.agrees else "differ"),
            ("plain", f"{1e3 * self.plain_seconds:.3f} ms"),
            ("fused", f"{1e3 * self.fused_seconds:.3f} ms"),
            ("speedup", f"{self.speedup:.2f}"),
            ("rounding", f"up to {size:.2g} of the largest value, in {place}" if size else "none"),
            *(("difference", sentence) for sentence in self.differences[:_MOST_SHOWN]),
        ]
        rest = len(self.differences) - _MOST_SHOWN
        return rows + [("", f"and {rest} more, in .differences")] * (rest > 0)

    def __repr__(self) -> str:
        return text_table(self._rows())

    def _repr_html_(self) -> str:
        return html_table(self._rows())


def _objects_in(arguments: list[tuple[str, object]]) -> Iterator[tuple[str, Any, object]]:
    """Each once, with its place and its owner: the outermost object that it is a part of."""
    stack = [(name, value, value) for name, value in reversed(arguments)]
    seen: dict[int, object] = {}  # holds them, so that no id is used again
    while stack:
        place, x, owner = stack.pop()
        if id(x) in seen:
            continue
        seen[id(x)] = x
        yield place, x, owner
        # What an object's own parts share is its own affair.
        is_whole = not isinstance(owner, list | tuple | dict)
        for part, value in reversed(contents(x).items()):
            if type(value) not in SCALARS:
                stack.append((inside(place, part), value, owner if is_whole else value))


def _refuse_sharing(arrays: list[tuple[str, Array, object]]) -> None:
    """Copies would not share, so neither side would do what the caller's own call does."""
    reaching: list[tuple[int, str, Array, object]] = []  # those that end beyond this one's start
    for place, x, owner in sorted(arrays, key=lambda each: byte_bounds(each[1])[0]):
        start, end = byte_bounds(x)
        reaching = [each for each in reaching if each[0] > start]
        for _, other_place, other, other_owner in reaching:
            if owner is not other_owner and overlap(x, other):
                raise ValueError(
                    f"compare: {other_place} and {place} may share memory, which their copies "
                    "would not; pass a copy of one, or make the view inside the function"
                )
        reaching.append((end, place, x, owner))


def _with_same_strides(x: Array) -> Array:
    """A copy that keeps gaps, reversals and repeats, on which the speed depends."""
    start, end = byte_bounds(x)
    memory = np.empty(end - start, np.uint8)
    same: Array = np.ndarray(x.shape, x.dtype, memory, x.ctypes.data - start, x.strides)
    same[...] = x
    return same


class _Call:
    """A Python function and all its arguments, `self` and those of a partial too."""

    def __init__(self, function: Any, args: tuple[object, ...], kwargs: dict[str, object]) -> None:
        function, args, kwargs = plain_call("compare", function, args, kwargs)
        parameters = signature(function).parameters.values()
        names = [p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD][: len(args)]
        names += [*map(str, range(len(names), len(args))), *kwargs]
        self.function, self.keywords = function, list(kwargs)
        self.arguments = [
            (f"argument {name}", value)
            for name, value in zip(names, (*args, *kwargs.values()), strict=True)
        ]
        found = list(_objects_in(self.arguments))
        self.arrays = [each for each in found if isinstance(each[1], np.ndarray)]
        self.tables = [x for _, x, _ in found if is_a(x, "pandas", "Series", "DataFrame")]

    def copies(self) -> list[object]:
        # One memo for all, so that an object that is passed twice stays one object.
        memo: dict[int, Any] = {
            id(x): _with_same_strides(x)
            for _, x, _ in self.arrays
            if type(x) is np.ndarray and not (x.flags.forc or x.dtype.hasobject)
        }
        copies = []
        for name, value in self.arguments:
            try:
                copies.append(copy.deepcopy(value, memo))
            except Exception as error:
                raise TypeError(
                    f"compare: {name} cannot be copied ({error}); to use it as it is, "
                    "compare a lambda that refers to it"
                ) from error
        for table in self.tables:  # pandas' own deep copy shares the objects in its cells
            for column in contents(memo.get(id(table))).values():
                if isinstance(column, np.ndarray) and column.dtype == object:
                    column.flags.writeable = True
                    column[:] = copy.deepcopy(column, memo)
        for _, x, _ in self.arrays:
            if id(x) in memo and not x.flags.writeable:
                memo[id(x)].flags.writeable = False
        return copies

    def run(self, function: Callable[..., object], copies: list[object]) -> tuple[float, list[Any]]:
        """The time, and the outcome: the result, and then the arguments."""
        count = len(copies) - len(self.keywords)
        args, kwargs = copies[:count], dict(zip(self.keywords, copies[count:], strict=True))
        started = perf_counter()
        result = function(*args, **kwargs)
        seconds = perf_counter() - started
        with suppress(Exception):  # it may be a global buffer, which the next call overwrites
            result = copy.deepcopy(result)
        return seconds, [result, *copies]


def compare(function: Callable[..., Any], /, *args: object, **kwargs: object) -> Comparison:
    """Call a function plain and fused, and tell whether it is faster and gives the same.

    Each call gets deep copies of the arguments, of a method's `self` and of a partial's
    arguments. Globals, closures and files are not copied, and each side is called a few times,
    so what the function does to those happens repeatedly. An exception of the plain function
    propagates.

    Parameters
    ----------
    function : function, lambda, method, partial or object with `__call__`
        One that is fused already keeps its `min_size`.
    *args, **kwargs
        Its arguments. Those that share memory are a `ValueError`.

    Returns
    -------
    Comparison
        Floats agree within the square root of their epsilon times the array's largest finite
        magnitude, and NaN equals NaN.

    Examples
    --------
    >>> def zscore(x):
    ...     return (x - x.mean()) / x.std()
    >>> cyops.compare(zscore, np.arange(1e6)).agrees
    True
    """
    call = _Call(function, args, kwargs)
    _refuse_sharing(call.arrays)
    fused = call.function if gate_of(call.function) else fuse(call.function)
    names = ["result", *(name for name, _ in call.arguments)]
    own, between = Differences("at first", "later"), Differences("plain", "fused")
    plain_times, fused_times, raised = list[float](), list[float](), list[str]()
    expected: list[object] = []
    deadline = perf_counter() + _ENOUGH_SECONDS
    # Two rounds at least: the first warms up, and the second shows whether plain repeats itself.
    while len(plain_times) < (_MOST_ROUNDS if perf_counter() < deadline else 2):
        with fusing_off():
            seconds, outcome = call.run(call.function, call.copies())
        plain_times.append(seconds)
        expected = expected or outcome
        own.add(zip(names, expected, outcome, strict=True))
        copies = call.copies()
        try:
            seconds, outcome = call.run(fused, copies)
        except Exception as error:
            raised = [f"Only the fused function raised {error!r}."]
        else:
            fused_times.append(seconds)
            between.add(zip(names, expected, outcome, strict=True))
    # Where the plain function varies, a difference from it says nothing about fusing.
    unsteady = {
        place: f"The plain function disagrees with itself, as random numbers would: {sentence}"
        for place, sentence in own.found.items()
    }
    steady = [sentence for place, sentence in between.found.items() if place not in unsteady]
    sentences = (*unsteady.values(), *raised, *steady, *between.unknown.values())
    return Comparison(
        min(plain_times), min(fused_times, default=math.nan), sentences, between.rounding
    )
