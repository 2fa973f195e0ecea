"""Kernels report no floating-point errors, so NumPy takes a step where `np.errstate` wants them."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, TypeAlias

import numpy as np
from numpy._core.umath import _extobj_contextvar

from .building import Term, node_of
from .nodes import Node, Step

ASKS_FOR_ERRORS = "np.errstate asks for floating-point errors, which only NumPy reports"
_State: TypeAlias = dict[str, Any]  # the keywords of `np.errstate`

# Gives a new object whenever the state changes. `np.geterr` would double the time of an operator.
error_state: Callable[[], object] = _extobj_contextvar.get


@lru_cache(maxsize=1)
def wants_errors(state: object) -> bool:
    """`state` is what `error_state` gives now."""
    return not {"ignore", "warn"}.issuperset(np.geterr().values())


def _under(state: _State, compute: Callable[..., object], *values: object) -> object:
    with np.errstate(**state):
        return compute(*values)


def _rebuilt(state: _State, build: Callable[..., Node], *terms: Term) -> Node:
    return reporting(build(*terms), state)


def reporting(node: Node, state: _State | None = None) -> Node:
    """The node with its last step in NumPy, under a state or else the present one."""
    step = node.step
    if step is None or step.compute is None:  # it causes no such error
        return node
    state = state or {**np.geterr(), "call": np.geterrcall()}
    build, compute = partial(_rebuilt, state, step.build), partial(_under, state, step.compute)
    return node_of(
        Step(step.name, step.dtype, build, None, compute, may_fail=True), *node.arguments
    )
