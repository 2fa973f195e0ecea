"""Nodes that test for truth, choose between two branches, or look an item up."""

from functools import partial

import numpy as np

from .._kernels.engine.time_units import changes_unit
from .._kernels.produce.operations import Operation
from .._kernels.types import Array, DType
from .._rules.dtypes import BOOL, cached_by_dtypes, canonical, is_kernel_dtype
from .assembler import Assembler, Value
from .building import Term, node_of
from .casts import constant_in, emit_cast
from .nodes import Node, Step, typed


def mask_of(array: Array) -> Array:
    """Where an array of any dtype is nonzero."""
    if array.dtype.kind in "fcO":
        return array.astype(bool)
    mask = np.zeros(array.size, bool)
    mask[np.flatnonzero(array)] = True
    return mask.reshape(array.shape)


def as_test(node: Node) -> Node:
    """A node of a kernel dtype that is nonzero where this one is."""
    if is_kernel_dtype(node.dtype):
        return node
    return node_of(Step("nonzero", BOOL, as_test, compute=mask_of), node)


def _emit_choice(dtype: DType, code: Assembler, cond: Value, hit: Value, miss: Value) -> Value:
    return code.choose(code.truth(cond), emit_cast(code, hit, dtype), emit_cast(code, miss, dtype))


@cached_by_dtypes
def _choice_step(dtype: DType, hit: DType, miss: DType) -> Step:
    dtype = canonical(dtype)
    may_fail = changes_unit(hit, dtype) or changes_unit(miss, dtype)
    build = partial(_build_choice, dtype)
    return Step("where", dtype, build, partial(_emit_choice, dtype), may_fail=may_fail, skips=True)


def _build_choice(dtype: DType, cond: Node, hit: Term, miss: Term) -> Node:
    hit = hit if isinstance(hit, Node) else constant_in(hit, dtype)
    miss = miss if isinstance(miss, Node) else constant_in(miss, dtype)
    return node_of(_choice_step(dtype, hit.dtype, miss.dtype), as_test(cond), hit, miss)


# np.where, given first the dtype of its result, to which kernels can cast both branches.
choose = partial(typed, _build_choice, node_of)


def _emit_entry(table: Array, code: Assembler, index: Value) -> Value:
    return code.add(Operation.TAKE, table.dtype, index, detail=table)


def entry_of(table: Array, index: Node) -> Node:
    """table[index], of a vector that nobody changes, and of indices that lie inside it."""
    build, emit = partial(entry_of, table), partial(_emit_entry, table)
    return node_of(Step("take", table.dtype, build, emit, cost=3, holds_table=True), index)
