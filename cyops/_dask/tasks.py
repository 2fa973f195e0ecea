"""Ops on one block: each makes its request by the op's own rule, and runs it in memory."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

import numpy as np

from .._graph.nodes import Node
from .._kernels.types import Array
from .._plan.run import find, matrices, order, select
from .._rules import diagonals as diagonal_rules
from .._rules import find as find_rules
from .._rules import order as order_rules
from .._rules import select as select_rules
from .blocks import read_block

_T = TypeVar("_T")


def _on_block(
    rule: Callable[..., object], run: Callable[..., _T], n_operands: int, *args: object
) -> _T:
    """The arguments are the rule's: the operands, and then the options."""
    operands = [x if x is None or type(x) is Node else read_block(x) for x in args[:n_operands]]
    return run(rule(*operands, *args[n_operands:]), *operands)


bounding_box = partial(_on_block, find_rules.bounding_box, find.bounding_box, 1)
find_first = partial(_on_block, find_rules.search, find.find_first, 1)
find_last = partial(_on_block, find_rules.search, find.find_last, 1)
find_runs = partial(_on_block, find_rules.find_runs, find.find_runs, 1)
longest_run = partial(_on_block, find_rules.search, find.longest_run, 1)
first_unsorted = partial(_on_block, order_rules.first_unsorted, order.check_order, 1)
boolean_mask = partial(_on_block, select_rules.boolean_mask, select.boolean_mask, 2)
evaluate = partial(_on_block, select_rules.evaluate, select.evaluate, 1)
where = partial(_on_block, select_rules.where, select.where, 3)
diag = partial(_on_block, diagonal_rules.diag, matrices.diag, 1)
diag_part = partial(_on_block, diagonal_rules.diag_part, matrices.diag_part, 1)
matrix_diag = partial(_on_block, diagonal_rules.matrix_diag, matrices.matrix_diag, 1)
matrix_diag_part = partial(_on_block, diagonal_rules.matrix_diag_part, matrices.matrix_diag_part, 1)
matrix_set_diag = partial(_on_block, diagonal_rules.matrix_set_diag, matrices.matrix_set_diag, 2)
trace = partial(_on_block, diagonal_rules.trace, matrices.trace, 1)


def flatnonzero(cond: Node | Array, limit: int | None = None) -> Array:
    return _on_block(find_rules.flatnonzero, find.flatnonzero, 1, cond, np.int64, limit)
