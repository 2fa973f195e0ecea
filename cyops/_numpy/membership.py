"""isin: whether each element equals one of some values."""

# NumPy types the result of indexing as Any.
# mypy: no-warn-return-any

from contextlib import suppress
from functools import partial, reduce
from numbers import Number
from typing import Any

import numpy as np

from .._graph.assembler import Assembler, Value
from .._graph.building import node_of
from .._graph.casts import cast, emit_cast
from .._graph.comparisons import compare
from .._graph.nodes import Node, Step, constant, leaf
from .._kernels.engine.time_units import MAX_TICKS, follows_calendar, has_unit, tick_ratio, ticks_in
from .._kernels.produce.members import Members
from .._kernels.produce.operations import Operation
from .._kernels.types import Array, DType
from .._plan.sources import values_of
from .._rules.dtypes import (
    BOOL,
    FLOAT32,
    FLOAT64,
    INT64,
    canonical,
    integer_range,
    is_half,
    is_kernel_dtype,
)
from .._rules.spec import Scalar

# Up to here, an equality test for each value is faster than a lookup.
_MAX_EQUALITY_TESTS = 8
# More values are unlikely to be so few distinct ones, and a table needs no order.
_MOST_TO_SORT = 4096


def _whole_in(floats: Array, dtype: DType) -> Array:
    """Which floats an integer dtype holds."""
    least, greatest = integer_range(dtype)
    return (floats >= least) & (floats < float(greatest + 1)) & (floats == np.floor(floats))


def _objects_in(values: Array, dtype: DType) -> Array:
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


def _numbers_in(values: Array, dtype: DType) -> Array:
    """The values that a dtype of numbers holds exactly."""
    values = values.astype(FLOAT32) if is_half(values.dtype) else values
    values = values.astype(np.uint8) if values.dtype == BOOL else values
    if values.dtype.kind == "c" and dtype.kind != "c":
        values = values.real[values.imag == 0]
    if values.dtype.kind not in "iufc":
        return _objects_in(values, dtype)
    if dtype.kind in "biu" and values.dtype.kind == "f":
        return values[_whole_in(values, dtype)].astype(dtype)
    if dtype.kind in "biu":
        least, greatest = integer_range(dtype)
        return values[(values >= least) & (values <= greatest)].astype(dtype)
    rounded = values.astype(dtype)
    if values.dtype.kind in "fc":
        return rounded[rounded == values]
    floats = rounded.real.astype(FLOAT64)
    return rounded[_whole_in(floats, values.dtype) & (floats.astype(values.dtype) == values)]


def _times_in(values: Array, dtype: DType) -> Array:
    """The values that a dtype of times holds exactly."""
    if values.dtype.kind != dtype.kind:
        ticks = _numbers_in(values, INT64) if dtype.kind == "m" else np.empty(0, INT64)
        values = ticks.view(dtype)
    values = values[~np.isnat(values)]
    ticks = values.astype(INT64)
    if values.dtype == dtype or not (has_unit(values.dtype) and has_unit(dtype)):
        return ticks.view(dtype)
    np.promote_types(values.dtype, dtype)  # refuses months against days
    if follows_calendar(dtype) and not follows_calendar(values.dtype):
        rounded = values.astype(dtype)
        return rounded[values_of(compare(np.equal, leaf(rounded), leaf(values)))]
    if follows_calendar(values.dtype) and not follows_calendar(dtype):  # distinct months are few
        places = (ticks_in(each, values.dtype, dtype) for each in _distinct(ticks).tolist())
        kept = [int(at) for at in places if at.denominator == 1 and abs(at) <= MAX_TICKS]
        return np.array(kept, INT64).view(dtype)
    times, parts = tick_ratio(values.dtype, dtype).as_integer_ratio()
    ticks = ticks[ticks == 0] if parts > MAX_TICKS else ticks[ticks % parts == 0] // parts
    return (ticks[abs(ticks) <= MAX_TICKS // times] * min(times, MAX_TICKS)).view(dtype)


def _emit_lookup(members: Members, dtype: DType, code: Assembler, value: Value) -> Value:
    return code.add(Operation.IS_IN, BOOL, emit_cast(code, value, dtype), detail=members)


def _look_up(members: Members, dtype: DType, x: Node) -> Node:
    build, emit = partial(_look_up, members, dtype), partial(_emit_lookup, members, dtype)
    return node_of(Step("isin", BOOL, build, emit, cost=6, holds_table=True), x)


def _in_numpy(values: Array, x: Node) -> Node:
    build, compute = partial(_in_numpy, values), partial(np.isin, test_elements=values)
    return node_of(Step("isin", BOOL, build, None, compute, holds_table=True), x)


def _distinct(values: Array) -> Array:
    """As np.unique, which takes several times as long to start."""
    values = values.copy()
    values.sort()
    is_new = values[1:] != values[:-1]
    return np.concatenate((values[:1], values[1:][is_new]))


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
    if is_half(dtype):
        x, dtype = cast(x, FLOAT32), FLOAT32
    if dtype.kind not in "iu" or values.dtype != dtype:
        with np.errstate(all="ignore"):
            values = (_times_in if dtype.kind in "mM" else _numbers_in)(values, dtype)
    values = _distinct(values) if len(values) <= _MOST_TO_SORT else values
    if len(values) <= _MAX_EQUALITY_TESTS:
        constants = [constant(values[at], values[at, ...]) for at in range(len(values))]
        return node_of(_EQUALS_ANY, x, *constants)
    if dtype.kind == "c":
        return _in_numpy(values, x)
    keys = values.view(INT64) if dtype.kind in "mM" else values
    return _look_up(Members(keys), keys.dtype, x)
