"""isin: whether each element equals one of some values."""

# NumPy types the result of indexing as Any.
# mypy: no-warn-return-any

import math
from contextlib import suppress
from functools import partial, reduce
from numbers import Number
from typing import Any

import numpy as np

from .._kernels.produce.members import Members
from .._kernels.produce.operations import Operation
from .._rules.dtypes import BOOL, FLOAT32, INT64, canonical, integer_range, is_kernel_dtype
from .._rules.spec import Array, DType
from .._rules.times import MAX_TICKS, follows_calendar, has_unit, ticks_in
from .assembler import Assembler, Value
from .casts import cast, emit_cast
from .nodes import Node, Scalar, Step, constant, new_form, node_of

# Up to here, an equality test for each value is faster than a lookup.
_MAX_EQUALITY_TESTS = 8


def _numbers_in(values: Array, dtype: DType) -> Array:
    """The values that a dtype of numbers holds exactly."""
    if dtype.kind in "biu" and values.dtype == dtype != BOOL:
        return values
    if dtype.kind in "biu" and values.dtype.kind in "biu":
        least, greatest = integer_range(dtype)
        values = values.astype(np.uint8) if values.dtype == BOOL else values
        return values[(values >= least) & (values <= greatest)].astype(dtype)
    if dtype.kind in "fc" and values.dtype.kind == "f":
        rounded = values.astype(dtype)
        return rounded[rounded == values]
    kept = []
    # Python compares an integer with a float exactly, where NumPy rounds it first.
    for value in values.tolist() if values.dtype.kind not in "mM" else ():
        value = value.item() if isinstance(value, np.generic) else value
        with suppress(ArithmeticError, ValueError):
            if isinstance(value, Number | np.number):
                number: Any = value
                rounded = np.array(number if dtype.kind == "c" else number.real, dtype)
                kept += [rounded] if rounded.item() == number else []
    return np.array(kept, dtype)


def _times_in(values: Array, dtype: DType) -> Array:
    """The values that a dtype of times holds exactly."""
    if values.dtype.kind != dtype.kind:
        ticks = _numbers_in(values, INT64) if dtype.kind == "m" else np.empty(0, INT64)
        values = ticks.view(dtype)
    values = values[~np.isnat(values)]
    if values.dtype == dtype or not (has_unit(values.dtype) and has_unit(dtype)):
        return values.astype(INT64).view(dtype)
    np.promote_types(values.dtype, dtype)  # refuses months against days
    if follows_calendar(dtype) and not follows_calendar(values.dtype):
        rounded = values.astype(dtype)
        pairs = zip(rounded.astype(INT64).tolist(), values.astype(INT64).tolist(), strict=True)
        return rounded[np.array([ticks_in(a, dtype, values.dtype) == b for a, b in pairs], bool)]
    places = (ticks_in(ticks, values.dtype, dtype) for ticks in values.astype(INT64).tolist())
    kept = [math.floor(at) for at in places if at.denominator == 1 and abs(at) <= MAX_TICKS]
    return np.array(kept, INT64).view(dtype)


def _emit_lookup(members: Members, dtype: DType, code: Assembler, value: Value) -> Value:
    return code.add(Operation.IS_IN, BOOL, emit_cast(code, value, dtype), detail=members)


def _table_node(step: Step, x: Node) -> Node:
    return node_of(step, x, known_form=new_form(step, x.form, holds_table=True))


def _look_up(members: Members, dtype: DType, x: Node) -> Node:
    build, emit = partial(_look_up, members, dtype), partial(_emit_lookup, members, dtype)
    return _table_node(Step("isin", BOOL, build, emit), x)


def _in_numpy(values: Array, x: Node) -> Node:
    compute = partial(np.isin, test_elements=values)
    return _table_node(Step("isin", BOOL, partial(_in_numpy, values), compute=compute), x)


def _distinct(values: Array) -> Array:
    """As np.unique, which takes several times as long to start."""
    values = np.sort(values)
    is_first = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=is_first[1:])
    return values[is_first]


def _emit_equals_any(code: Assembler, value: Value, *members: Value) -> Value:
    tests = [code.test(Operation.EQUAL, value, member) for member in members]
    return reduce(partial(code.test, Operation.OR), tests) if tests else code.always(False)


def _equals_any(x: Node, *members: Scalar) -> Node:
    return is_in(x, np.array(members))


_EQUALS_ANY = Step("isin", BOOL, _equals_any, _emit_equals_any)


def is_in(x: Node, values: Array) -> Node:
    """`values` is a vector, which the node does not refer to."""
    if not is_kernel_dtype(x.dtype):
        return _in_numpy(values.copy(), x)
    dtype = canonical(x.dtype)
    if dtype.itemsize == 2 and dtype.kind not in "iu":
        x, dtype = cast(x, FLOAT32), FLOAT32
    with np.errstate(all="ignore"):
        values = (_times_in if dtype.kind in "mM" else _numbers_in)(values, dtype)
    values = _distinct(values)
    if len(values) <= _MAX_EQUALITY_TESTS:
        constants = [constant(values[at], values[at, ...]) for at in range(len(values))]
        return node_of(_EQUALS_ANY, x, *constants)
    if dtype.kind == "c":
        return _in_numpy(values, x)
    keys = values.view(INT64) if dtype.kind in "mM" else values
    return _look_up(Members(keys), keys.dtype, x)
