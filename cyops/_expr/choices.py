"""Nodes that select: between two branches, or the values that a condition lets through."""

from functools import lru_cache, partial

import numpy as np

from .._rules.dtypes import BOOL, canonical, is_kernel_dtype
from .._rules.spec import Array, DType
from .assembler import Assembler, Value
from .casts import changes_unit, constant_in, emit_cast
from .nodes import Form, Node, Scalar, Step, form_of, node_of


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


@lru_cache(maxsize=256)
def _choice_step(dtype: DType, hit: DType, miss: DType) -> Step:
    dtype = canonical(dtype)
    may_fail = changes_unit(hit, dtype) or changes_unit(miss, dtype)
    build = partial(choose, dtype)
    return Step("where", dtype, build, partial(_emit_choice, dtype), may_fail=may_fail)


def choose(dtype: DType, cond: Node, hit: Node | Scalar, miss: Node | Scalar) -> Node:
    """np.where, given the dtype of its result, to which kernels can cast both branches."""
    hit = hit if type(hit) is Node else constant_in(hit, dtype)
    miss = miss if type(miss) is Node else constant_in(miss, dtype)
    return node_of(_choice_step(dtype, hit.dtype, miss.dtype), as_test(cond), hit, miss)


@lru_cache(maxsize=1024)
def form_of_choice(dtype: DType, cond: Form, hit: Form, miss: Form) -> Form:
    """The form that `choose` gives for three nodes."""
    return form_of(_choice_step(dtype, hit.dtype, miss.dtype), cond, hit, miss)


def _emit_selection(code: Assembler, cond: Value, values: Value) -> Value:
    return code.only_where(values, code.truth(cond))


@lru_cache(maxsize=64)
def _selection_step(dtype: DType) -> Step:
    return Step("select", canonical(dtype), selection, _emit_selection)


def selection(cond: Node, values: Node) -> Node:
    """Values of a kernel dtype, whose errors count only where the condition holds."""
    return node_of(_selection_step(values.dtype), as_test(cond), values)
