"""Loops on scalars and small arrays, where `fuse` can only add to each operator, index and call."""

import math

import numpy as np

from ..harness.results import Target
from .function import Array, Call, Functions

FUNCTIONS = Functions(target=Target(1, allowance=0.15e-6))
_TURNS = 2000


def _each_turn(operations: int) -> Call:
    return FUNCTIONS.on(lambda d: [d.uniform(16, dtype="f8")], operations=operations * _TURNS)


@_each_turn(4)
def scalar_operators(x: Array) -> float:
    total = float(x[0])
    for i in range(_TURNS):
        total = total * 0.5 + i / 3 - 1
    return total


@_each_turn(4)
def single_items(x: Array) -> Array:
    y = x.copy()
    for _ in range(_TURNS):
        y[0], y[1] = x[2], x[3]
    return y


@_each_turn(3)
def python_calls(x: Array) -> float:
    for i in range(_TURNS):
        value = max(math.sqrt(i), len(x))
    return value


@_each_turn(5)
def small_array_operators(x: Array) -> Array:
    for _ in range(_TURNS):
        y = 2 * x[1:] + x[:-1] > 1
    return y


@_each_turn(4)
def small_array_calls(x: Array) -> float:
    for _ in range(_TURNS):
        total = np.maximum(np.sqrt(x), np.abs(x)).sum()
    return total
