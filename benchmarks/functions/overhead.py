"""Loops on scalars and small arrays, where `fuse` can only add to each operator, index and call."""

import math

import numpy as np

from ..harness.results import Target
from .function import Array, Call, Functions

FUNCTIONS = Functions(target=Target(0.8))
_TURNS = 2000


def _each_turn(operations: int) -> Call:
    return FUNCTIONS.on(
        lambda d: [d.uniform(16, dtype="f8"), *d.shape(_TURNS)], operations=operations * _TURNS
    )


def _on_scalars(operations: int) -> Call:
    return FUNCTIONS.on(lambda d: d.shape(_TURNS), operations=operations * _TURNS)


@_each_turn(4)
def scalar_operators(x: Array, turns: int) -> float:
    total = float(x[0])
    for i in range(turns):
        total = total * 0.5 + i / 3 - 1
    return total


@_each_turn(4)
def single_items(x: Array, turns: int) -> Array:
    y = x.copy()
    for _ in range(turns):
        y[0], y[1] = x[2], x[3]
    return y


@_each_turn(3)
def python_calls(x: Array, turns: int) -> float:
    for i in range(turns):
        value = max(math.sqrt(i), len(x))
    return value


@_each_turn(5)
def small_array_operators(x: Array, turns: int) -> Array:
    for _ in range(turns):
        y = 2 * x[1:] + x[:-1] > 1
    return y


@_each_turn(4)
def small_array_calls(x: Array, turns: int) -> float:
    for _ in range(turns):
        total = np.maximum(np.sqrt(x), np.abs(x)).sum()
    return total


def _softened(x: Array, floor: float) -> Array:
    return np.sqrt(x * x + floor)


@_each_turn(4)
def small_array_helper(x: Array, turns: int) -> Array:
    for _ in range(turns):
        y = _softened(x, 0.5)
    return y


def _blend(a: float, b: float) -> float:
    return 0.5 * a + b


@_on_scalars(3)
def scalar_helper(turns: int) -> float:
    total = 0.0
    for i in range(turns):
        total = _blend(total, i)
    return total


def _fib(n: int) -> int:
    return n if n < 2 else _fib(n - 1) + _fib(n - 2)


# It makes 3,193 calls, each with a comparison, and 1,596 of them have three more operators.
@FUNCTIONS.on(lambda d: [16], operations=2 * 3193 + 3 * 1596)
def recursive_helper(n: int) -> int:
    return _fib(n)


@_on_scalars(4)
def while_loop(turns: int) -> int:
    i = total = 0
    while i < turns:
        total += i % 7
        i += 1
    return total


@_on_scalars(2)
def list_comprehension(turns: int) -> list:
    return [i * i + 1 for i in range(turns)]


@_on_scalars(2)
def generator_in_sum(turns: int) -> float:
    return sum(1 / (i + 1) for i in range(turns))


@FUNCTIONS.on(lambda d: [10], operations=3 * 10**3)
def short_nested_loops(n: int) -> int:
    total = 0
    for i in range(n):
        for j in range(n):
            for k in range(n):
                total += i * j + k
    return total


class _Point:
    def __init__(self, x: float, y: float) -> None:
        self.x, self.y = x, y

    def dot(self, other: "_Point") -> float:
        return self.x * other.x + self.y * other.y


@_on_scalars(5)
def method_calls(turns: int) -> float:
    a, b, total = _Point(1.0, 2.0), _Point(0.5, 3.0), 0.0
    for _ in range(turns):
        total += a.dot(b)
    return total


@_on_scalars(2)
def new_objects(turns: int) -> float:
    point = _Point(0.0, 1.0)
    for i in range(turns):
        point = _Point(point.y, point.x + i)
    return point.x


def _from_a_plain_loop(call: Call) -> Call:
    def loop(a: float, b: float) -> float:
        for _ in range(_TURNS):
            a = call(a, b)
        return a

    return loop


@FUNCTIONS.on(lambda d: [0.0, 1.5], operations=3 * _TURNS, caller=_from_a_plain_loop)
def tiny_fused_function(a: float, b: float) -> float:
    return 0.5 * a + b
