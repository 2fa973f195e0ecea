"""The ops on Dask arrays. This package, and Dask with it, is imported when the first one arrives.

Each op takes the `Call`, its array operands, and the options as its rule has normalised them.
It builds a graph whose tasks run the NumPy route on blocks, and computes nothing.
"""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from .._expr.conditions import Condition
from .._ops.registry import ARRAY_PARAMETERS, Op, apply_rule, get_op
from .._rules.masks import ABSENT
from .._rules.spec import WEAK_TYPES
from . import bands, diagonals, hits, matrices, order, searches, selection
from .graphs import Call
from .operands import as_operand, token_of

_OPS: dict[str, Callable[..., Any]] = {
    "argwhere": hits.argwhere,
    "boolean_mask": selection.boolean_mask,
    "bounding_box": searches.bounding_box,
    "count_nonzero": searches.count_nonzero,
    "diag": matrices.diag,
    "diag_part": diagonals.diag_part,
    "find_first": searches.find_first,
    "find_last": searches.find_last,
    "first_unsorted": order.check,
    "flatnonzero": hits.flatnonzero,
    "is_non_decreasing": order.check,
    "is_sorted": order.check,
    "is_strictly_increasing": order.check_strictly,
    "matrix_band_part": bands.keep_band,
    "matrix_diag": matrices.matrix_diag,
    "matrix_diag_part": diagonals.matrix_diag_part,
    "matrix_set_diag": matrices.matrix_set_diag,
    "nonzero": hits.nonzero,
    "trace": diagonals.trace,
    "tril": bands.keep_band,
    "triu": bands.keep_band,
    "where": selection.where,
}


def _take_in(entry: Op, name: str, value: Any) -> Any:
    if name in entry._weak and type(value) in WEAK_TYPES:
        return value
    if type(value) is Condition and name != "cond":
        value = mask_of(value) if value._over_dask else np.asarray(value)
    return as_operand(value)


def route(entry: Op, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Validate a call that has a Dask operand, and build its result."""
    bound = inspect.signature(entry.function).bind(*args, **kwargs)
    bound.apply_defaults()
    options = {key: value for key, value in bound.arguments.items() if key not in ARRAY_PARAMETERS}
    if options.get("out") is not None:
        raise TypeError("out does not apply to Dask arrays; write the result with dask.array.store")
    given = {
        name: _take_in(entry, name, value)
        for name, value in bound.arguments.items()
        if name in ARRAY_PARAMETERS and value is not ABSENT
    }
    bound.arguments.update(given)
    shape, dtype, *normalised = apply_rule(entry, *bound.args, **bound.kwargs)
    operands = [np.array(x, dtype) if type(x) in WEAK_TYPES else x for x in given.values()]
    call = Call(entry.name, shape, dtype, options, token_of(operands, options, normalised))
    return _OPS[entry.name](call, *operands, *normalised)


def mask_of(cond: Condition) -> Any:
    """The Dask array of a condition's truth."""
    return route(get_op("where"), (cond, np.True_, np.False_), {})
