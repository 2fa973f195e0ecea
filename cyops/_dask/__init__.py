"""Runs a request on Dask arrays. This package, and Dask with it, is imported when one arrives.

Each function takes the `Call`, the request and the operands. It builds a graph whose tasks run
requests in memory on blocks, and computes nothing.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._plan.run import find, select
from .._plan.run import matrices as in_memory
from .._plan.run.order import check_order
from .._rules.reductions import Request
from .._rules.spec import WEAK_TYPES
from . import (
    bands,
    diagonals,
    hits,
    longest,
    matrices,
    order,
    reductions,
    runs,
    searches,
    selection,
)
from .graphs import Call
from .selection import on_arrays
from .tokens import token_of, with_snapshots

# By the function that runs the same request in memory.
_GRAPHS: dict[object, Callable[..., object]] = {
    check_order: on_arrays(order.check),
    find.argwhere: hits.argwhere,
    find.bounding_box: searches.bounding_box,
    find.find_first: searches.find_first,
    find.find_last: searches.find_last,
    find.find_runs: runs.find_runs,
    find.flatnonzero: hits.flatnonzero,
    find.longest_run: longest.longest_run,
    find.nonzero: hits.nonzero,
    in_memory.diag: on_arrays(matrices.diag),
    in_memory.diag_part: on_arrays(diagonals.diag_part),
    in_memory.keep_band: on_arrays(bands.keep_band),
    in_memory.matrix_diag: on_arrays(matrices.matrix_diag),
    in_memory.matrix_diag_part: on_arrays(diagonals.matrix_diag_part),
    in_memory.matrix_set_diag: on_arrays(matrices.matrix_set_diag),
    in_memory.trace: on_arrays(diagonals.trace),
    select.boolean_mask: selection.boolean_mask,
    select.evaluate: selection.evaluate,
    select.where: selection.where,
}


def build_graph(name: str, run: object, request: Any, operands: Sequence[Any]) -> object:
    operands = with_snapshots(operands)
    token = token_of(request, operands)
    if isinstance(request, Request):
        return reductions.reduce(Call(name, request.dtypes[0], token), request, *operands)
    operands = [np.array(x, request.dtype) if type(x) in WEAK_TYPES else x for x in operands]
    return _GRAPHS[run](Call(name, request.dtype, token), request, *operands)
