"""NumPy's functions that list, count or choose by hits, and its triangles."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .._expr.lazy import Expression
from .._ops import bands, find, indices, select
from .._rules.select import ABSENT
from .arguments import as_array, as_axis, as_branch, as_flag, check_units_agree
from .handlers import Declined, is_time, serves

# It is int up to NumPy 2.2, and np.intp from then on.
_COUNT_TYPE = type(np.count_nonzero(()))


@serves(np.where)
def _where(condition: Any, x: Any = ABSENT, y: Any = ABSENT, /) -> Any:
    if x is ABSENT:
        return indices.nonzero(as_array(condition))
    check_units_agree(x, y)
    try:
        return select.where(as_array(condition), as_branch(x), as_branch(y))
    except OverflowError:
        if is_time(x) or is_time(y):
            raise
        raise Declined from None  # a time in the condition is not what overflowed


@serves(np.count_nonzero)
def _count_nonzero(a: Any, axis: Any = None, *, keepdims: Any = False) -> Any:
    if axis is None and keepdims is False:
        return _COUNT_TYPE(find.count_nonzero(as_array(a)))
    counts = find.count_nonzero(as_array(a), as_axis(axis), keepdims=as_flag(keepdims))
    if type(counts) is not int:
        return counts
    return np.intp(counts) if keepdims else _COUNT_TYPE(counts)


def _list_hits(op: Callable[..., Any], a: Any) -> Any:
    return op(as_array(a))


def _keep_triangle(op: Callable[..., Any], m: Any, k: Any = 0) -> Any:
    m = as_array(m)
    if isinstance(m, Expression) and m._node.step is not None and m.ndim > 1:
        values = select.evaluate(m)
        return op(values, k, out=values)  # which spares a second array
    return op(m, k)


for _op in (indices.nonzero, indices.flatnonzero, indices.argwhere):
    serves(getattr(np, _op.__name__))(partial(_list_hits, _op))
serves(np.triu)(partial(_keep_triangle, bands.triu))
serves(np.tril)(partial(_keep_triangle, bands.tril))
