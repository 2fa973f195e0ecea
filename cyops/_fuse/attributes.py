"""What can be read off a deferred result without its values: its shape, dtype and methods."""

import math
from collections.abc import Callable
from types import SimpleNamespace

import numpy as np

from .._graph.deferred import Deferred, Display, Value
from .._graph.folds import fold
from .._graph.placeholders import (
    Method,
    is_selection,
)
from .._graph.selections import selection_of
from .._kernels.engine.statistic_table import Answer
from .._numpy import has_handler
from .._plan.executor import compute
from .deferring import materialised
from .for_handlers import copy_sparse


def _shape_of(result: Deferred) -> tuple[int, ...]:
    copy_sparse([result])
    if not is_selection(result):
        return (result.node or result.value).shape
    count = fold(Answer.COUNT, mask=selection_of(result.node).cond)
    if count is None:
        return materialised(result).shape  # type: ignore[no-any-return]
    trailing = result.node.shape[1:]
    return int(compute(count)[0]), *trailing


_DESCRIBED: dict[str, Callable[[Deferred], object]] = {
    "shape": _shape_of,
    "size": lambda result: math.prod(_shape_of(result)),
    "ndim": lambda result: result.node.ndim,
    "dtype": lambda result: result.node.dtype,
}


def owner(value: Deferred | Display, name: str, is_called: bool) -> object:
    """What to read an attribute of a deferred result from."""
    if type(value) is not Deferred or value.is_scalar:
        return materialised(value)
    if name in _DESCRIBED:
        return SimpleNamespace(**{name: _DESCRIBED[name](value)})
    if is_called and has_handler(name) and hasattr(np.ndarray, name):
        return SimpleNamespace(**{name: Method(value, name)})
    return materialised(value)


def without_computing(function: object, first: Deferred, *others: Value) -> Value:
    """The answer of a builtin or a conversion that needs no values; else NotImplemented."""
    if function is len and not others:
        return _shape_of(first)[0]
    if function is isinstance:
        return isinstance(np.empty(0), *map(materialised, others))
    return first if function in (np.asarray, np.asanyarray) and not others else NotImplemented
