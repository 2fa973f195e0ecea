"""The ops on Dask arrays. This package, and Dask with it, is imported when the first one arrives.

Each op takes the `Call`, its arrays or expressions, and the options as its rule has normalised
them. It builds a graph whose tasks run the NumPy route on blocks, and computes nothing.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._ops.inference import apply_rule, bind
from .._ops.reduce.intake import take_initial
from .._ops.registry import Op
from .._rules.spec import WEAK_TYPES
from . import (
    bands,
    diagonals,
    hits,
    longest,
    matrices,
    order,
    quantiles,
    reductions,
    runs,
    searches,
    selection,
)
from .graphs import Call
from .operands import take_in, token_of
from .selection import on_arrays

_OPS: dict[str, Callable[..., Any]] = {
    "argwhere": hits.argwhere,
    "boolean_mask": selection.boolean_mask,
    "bounding_box": searches.bounding_box,
    "count_nonzero": searches.count_nonzero,
    "diag": on_arrays(matrices.diag),
    "diag_part": on_arrays(diagonals.diag_part),
    "evaluate": selection.evaluate,
    "find_first": searches.find_first,
    "find_last": searches.find_last,
    "find_runs": runs.find_runs,
    "first_unsorted": on_arrays(order.check),
    "flatnonzero": hits.flatnonzero,
    "is_non_decreasing": on_arrays(order.check),
    "is_sorted": on_arrays(order.check),
    "is_strictly_increasing": on_arrays(order.check_strictly),
    "longest_run": longest.longest_run,
    "matrix_band_part": on_arrays(bands.keep_band),
    "matrix_diag": on_arrays(matrices.matrix_diag),
    "matrix_diag_part": on_arrays(diagonals.matrix_diag_part),
    "matrix_set_diag": on_arrays(matrices.matrix_set_diag),
    "median": quantiles.quantile,
    "nonzero": hits.nonzero,
    "quantile": quantiles.quantile,
    "trace": on_arrays(diagonals.trace),
    "tril": on_arrays(bands.keep_band),
    "triu": on_arrays(bands.keep_band),
    "where": selection.where,
    **dict.fromkeys(reductions.OPS, reductions.reduce),
}


def route(entry: Op, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Validate a call that has a Dask operand, and build its result."""
    arguments, arrays = bind(entry, args, kwargs)
    options = {name: value for name, value in arguments.items() if name not in entry._arrays}
    if options.get("out") is not None:
        raise TypeError("out does not apply to Dask arrays; write the result with dask.array.store")
    given, facts = take_in(entry, {name: arguments[name] for name in arrays})
    shape, dtype, *normalised = apply_rule(entry, arguments | given, arrays)
    if options.get("initial") is not None:
        options["initial"] = take_initial(options["initial"], given["x"], facts["x"], dtype)
    operands = [np.array(x, dtype) if type(x) in WEAK_TYPES else x for x in given.values()]
    call = Call(entry.name, shape, dtype, options, token_of(operands, arrays, options, normalised))
    return _OPS[entry.name](call, *operands, *normalised)
