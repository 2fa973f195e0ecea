"""What every reduction takes in: values, the condition that selects among them, and options."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, SupportsIndex, TypeAlias, TypedDict

import numpy as np

from ..._arrays.checks import check, check_mask
from ..._arrays.facts import Facts, Use
from ..._expr.nodes import Node, Operand
from ..._expr.operands import is_over_dask, pair, take
from ..._expr.sources import values_of
from ..._rules.arguments import broadcast
from ..._rules.reduce import has_nan, initial_in, is_plain_value
from ..._rules.spec import WEAK_TYPES, Array, DType

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from ..._expr.lazy import Condition

Axes: TypeAlias = SupportsIndex | tuple[SupportsIndex, ...]
NanOption: TypeAlias = Literal["propagate", "omit"]


class InMemory(TypedDict, total=False):
    """For overloads: the options with which a result is no Dask array."""

    where: NDArray[np.bool_] | Condition | None
    nan: NanOption


class Options(TypedDict, total=False):
    """For overloads: any options."""

    where: Any
    nan: NanOption
    keepdims: bool


def take_operands(x: Any, where: Any, use: Use) -> tuple[Operand, Operand | None, Facts | None]:
    """Give x, `where` and the facts of x, unless their containers forbid the use."""
    x, facts = take(x)
    if facts is not None:
        check(use, facts)
    if where is not None:
        where, where_facts = take(where)
        if where_facts is not None:
            check(Use.TRUTH, where_facts)
            check_mask(where_facts, facts)
    return x, where, facts


def take_initial(initial: Any, x: Any, facts: Facts | None, dtype: DType) -> Array:
    """Give it as a 0-d array of the result's dtype, if it may be compared with x."""
    if facts is None and is_plain_value(initial):
        return initial_in(initial, dtype)
    if is_over_dask(initial):
        raise TypeError("initial must be a scalar in memory; compute it first")
    value, initial_facts = take(initial, WEAK_TYPES)
    value = pair(Use.EXTREME, x, facts, value, initial_facts)[1]
    return initial_in(values_of(value) if type(value) is Node else value, dtype)


def selected_arrays(x: Operand, where: Operand | None, nan: str) -> tuple[Array, Array | None]:
    """For NumPy: the values, and a mask of their shape if anything may be left out."""
    values = values_of(x)
    mask = None if where is None else values_of(where)
    if nan == "omit" and (has_nan(values.dtype) or values.dtype.kind in "OT"):
        with np.errstate(invalid="ignore"):
            mask = np.asarray(values == values if mask is None else (values == values) & mask)
    if mask is None:
        return values, None
    shape = broadcast(values.shape, mask.shape)
    return np.broadcast_to(values, shape), np.broadcast_to(mask, shape)
