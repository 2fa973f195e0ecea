"""The kernels' input for a reduction: its operands, with the steps that the op itself adds.

Building and lowering those steps takes longer than reducing 10,000 items. So the program is kept
by the operands' forms, and a later call only lines up its arrays.
"""

from collections.abc import Callable, Hashable
from functools import lru_cache
from math import prod
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from ..._expr.casts import cast
from ..._expr.choices import as_test, choose, selection
from ..._expr.lowering import Output, lower
from ..._expr.nodes import Node, Operand, array_form
from ..._expr.sources import MIN_SIZE_FOR_PARTS, Source, condition_source, values_source
from ..._expr.ufuncs import apply
from ..._kernels.produce.program import Program
from ..._rules.dtypes import BOOL, native
from ..._rules.spec import Array, DType

# Takes the options, then the operands' nodes. Gives values, a condition or both.
_Build = Callable[..., tuple[Any, Any]]


class _Lowered(NamedTuple):
    program: Program
    constants: tuple[Array, ...]
    # Takes the call's arrays followed by the constants, and gives the program's operands.
    pick: Callable[[tuple[Array, ...]], Any]


@lru_cache(maxsize=1024)
def _cell_for(*key: Hashable) -> list[_Lowered]:
    """Empty until a call has filled it."""
    return []


def _node(operand: Operand) -> Node:
    """Unlike `as_node` it makes no view, so an array that a condition also reads is loaded once."""
    if isinstance(operand, ndarray):
        return Node(None, array_form(operand.dtype), (), operand.shape, operand.dtype, (operand,))
    return operand


def _lowered(values: Any, cond: Any, arrays: tuple[Array, ...]) -> _Lowered | None:
    """None if the program depends on more than the operands' forms."""
    output: Output = "condition" if values is None else "values" if cond is None else "both"
    root = selection(cond, values) if output == "both" else values or cond
    if not root.form.nodes:
        return None
    program, operands = lower(root, output)
    given = set(map(id, arrays))
    constants = tuple([each for each in operands if id(each) not in given])
    ids = list(map(id, arrays + constants))
    places = [ids.index(id(each)) for each in operands]
    pick = itemgetter(*places) if len(places) > 1 else itemgetter(slice(1))
    return _Lowered(program, constants, pick)


def _source(build: _Build, operands: tuple[Operand, ...], *options: Hashable) -> Source:
    shape = operands[0].shape
    may_keep = operands[-1].shape == shape
    key: list[Hashable] = [build, options]
    arrays: tuple[Array, ...] = ()
    for operand in operands:
        if isinstance(operand, ndarray):
            key.append(operand.dtype)
            arrays += (operand,)
        else:
            key.append(operand.form)
            arrays += operand.operands
            may_keep = may_keep and prod(shape) <= MIN_SIZE_FOR_PARTS
    if len(arrays) > 1:
        ids = list(map(id, arrays))
        key += map(ids.index, ids)  # an array that recurs is one operand of the program
    cell = _cell_for(*key) if may_keep else []
    if not cell:
        values, cond = build(*options, *map(_node, operands))
        lowered = _lowered(values, cond, arrays) if may_keep else None
        if lowered is None:
            return condition_source(cond) if values is None else values_source(values, cond)
        cell.append(lowered)
    program, constants, pick = cell[0]
    return program, pick(arrays + constants), shape


def _both(where: Node, test: Node) -> Node:
    """Two conditions joined, with the errors of the second counting only within the first."""
    if test.form.may_fail:
        return choose(BOOL, where, test, np.False_)
    return apply(np.bitwise_and, where, test)


def _selected(dtype: DType, omits: bool, x: Node, where: Node | None = None) -> tuple[Any, Any]:
    if native(x.dtype) != dtype:
        x = cast(x, dtype)
    if omits:
        is_number = apply(np.equal, x, x)
        where = is_number if where is None else _both(where, is_number)
    return x, where


def selected_source(x: Operand, where: Operand | None, nan: str, dtype: DType) -> Source:
    """The values of x in a reducer's dtype, with a condition if anything may be left out."""
    omits = nan == "omit" and dtype.kind not in "iu"
    if where is None and not omits and native(x.dtype) == dtype:
        return values_source(x)
    return _source(_selected, (x,) if where is None else (x, where), dtype, omits)


def _hits_within(x: Node, where: Node) -> tuple[None, Node]:
    return None, _both(where, x)


def hits_source(x: Operand, where: Operand | None) -> Source:
    """Where x, which is bool, is true and selected."""
    return condition_source(x) if where is None else _source(_hits_within, (x, where))


def _misses(cond: Node) -> tuple[None, Node]:
    return None, apply(np.invert, cond if cond.dtype.kind == "b" else cast(as_test(cond), BOOL))


def misses_source(cond: Operand) -> Source:
    """Where something of any dtype is zero."""
    return _source(_misses, (cond,))
