"""Whether any or all items are hits."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np
from numpy import ndarray

from ..._arrays.facts import Use
from ..._arrays.output import allocate
from ..._expr.operands import take_for
from ..._expr.sources import condition_source
from ..._kernels.consume import searches
from ..._rules import reduce as rules
from ..._rules.spec import Chunked
from ..registry import COND, op
from .bools import write_any, write_none
from .intake import Axes
from .sources import misses_source

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

# Counting an array this small takes less time than setting up the search for a miss.
_MOST_BYTES_TO_COUNT = 2**16


@overload
def any(cond: Chunked, /, axis: Axes | None = ..., *, keepdims: bool = ...) -> Any: ...
@overload
def any(cond: ArrayLike, /, axis: None = None, *, keepdims: Literal[False] = False) -> np.bool_: ...
@overload
def any(cond: ArrayLike, /, axis: Axes | None = ..., *, keepdims: bool = ...) -> Any: ...
@op(rules.truth, arrays=COND)
def any(cond: Any, /, axis: Axes | None = None, *, keepdims: bool = False) -> Any:
    """Tell whether there is a hit. The scan stops at the first.

    Parameters
    ----------
    cond : array_like or Condition
    axis : int or tuple of int, optional
        The axes to reduce; all of them by default.
    keepdims : bool, optional
        Keep the reduced axes, with length 1.

    Returns
    -------
    NumPy bool or ndarray
        It is False for an empty lane.

    Examples
    --------
    >>> cyops.any(cyops.lazy([[1, 7], [3, 4]]) > 5, axis=1)
    array([ True, False])
    """
    cond = cond if type(cond) is ndarray else take_for(cond, Use.TRUTH)
    shape, dtype, axes = rules.truth(cond, axis, keepdims)
    if not shape:
        return np.False_ if searches.find(condition_source(cond), False) < 0 else np.True_
    result = allocate(shape, dtype)
    write_any(condition_source(cond), axes, result)
    return result


@overload
def all(cond: Chunked, /, axis: Axes | None = ..., *, keepdims: bool = ...) -> Any: ...
@overload
def all(cond: ArrayLike, /, axis: None = None, *, keepdims: Literal[False] = False) -> np.bool_: ...
@overload
def all(cond: ArrayLike, /, axis: Axes | None = ..., *, keepdims: bool = ...) -> Any: ...
@op(rules.truth, arrays=COND)
def all(cond: Any, /, axis: Axes | None = None, *, keepdims: bool = False) -> Any:
    """Tell whether every item is a hit, as in an empty lane. The scan stops at the first miss.

    The parameters and the kind of result are those of `any`.

    Examples
    --------
    >>> cyops.all(cyops.lazy([[1, 7], [3, 4]]) > 2, axis=0)
    array([False,  True])
    """
    cond = cond if type(cond) is ndarray else take_for(cond, Use.TRUTH)
    shape, dtype, axes = rules.truth(cond, axis, keepdims)
    if not shape and type(cond) is ndarray and cond.nbytes <= _MOST_BYTES_TO_COUNT:
        return np.True_ if searches.count(condition_source(cond)) == cond.size else np.False_
    result = allocate(shape, dtype)
    write_none(misses_source(cond), axes, result)
    return result if shape else result[()]
