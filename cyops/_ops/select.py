"""Selecting and computing values."""

from __future__ import annotations

import math
import sys
from typing import TYPE_CHECKING, Any, SupportsIndex, overload

import numpy as np
from numpy import ndarray

from .._arrays.checks import check, check_mask
from .._arrays.facts import Facts, Use, box
from .._arrays.output import allocate, writable
from .._expr.casts import changes_unit
from .._expr.choices import choose, mask_of, selection
from .._expr.indexing import index
from .._expr.nodes import Node, Operand, as_node
from .._expr.operands import boxed, pair, take, take_for
from .._expr.shortcuts import known_choice
from .._expr.sources import (
    MIN_SIZE_FOR_PARTS,
    condition_source,
    values_of,
    values_source,
    write,
)
from .._kernels.consume import searches
from .._kernels.consume.compress import compress
from .._kernels.consume.extract import extract
from .._kernels.consume.values import write_values
from .._kernels.matrix.copying import copy
from .._kernels.produce.hits import Hits
from .._rules import select as rules
from .._rules.dtypes import KERNEL_TYPES, is_kernel_dtype
from .._rules.select import ABSENT
from .._rules.spec import WEAK_TYPES, Array, Chunked, DType, Shape
from .indices import coordinates
from .registry import op

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

_PLAIN_TYPES = frozenset({ndarray, *WEAK_TYPES})
_MAX_FLAGS = 1 << 18


def _compress(x: Node, cond: Operand, first: int, shape: Shape) -> Array:
    """Spread the condition over all axes of x. Its hits in C order are then the result's items."""
    outer, inner = shape[:first], shape[first + 1 :]
    items_per_hit = math.prod(outer + inner)
    if not items_per_hit:
        return allocate((*outer, searches.count(condition_source(cond)), *inner), x.dtype)
    if inner:
        cond = index(as_node(cond), (..., *[None] * len(inner)))
    hits = Hits(condition_source(cond, x.shape), sys.maxsize, x.dtype.itemsize)
    result = allocate((*outer, hits.count // items_per_hit, *inner), x.dtype)
    selected = selection(as_node(cond), x) if x.form.may_fail else x
    compress(hits, values_source(selected), result.reshape(-1))
    return result


@overload
def boolean_mask(x: Chunked, cond: ArrayLike, /, axis: SupportsIndex = ...) -> Any: ...
@overload
def boolean_mask(x: ArrayLike, cond: Chunked, /, axis: SupportsIndex = ...) -> Any: ...
@overload
def boolean_mask(x: ArrayLike, cond: ArrayLike, /, axis: SupportsIndex = ...) -> Array: ...
@op(rules.boolean_mask, arrays={"x": Use.COPY, "cond": Use.TRUTH})
def boolean_mask(x: Any, cond: Any, /, axis: SupportsIndex = 0) -> Any:
    """Select the parts of an array at the hits, as ``x[cond]`` does.

    Parameters
    ----------
    x : array_like
    cond : bool array_like or Condition
        Its shape must equal that of `x` from `axis` on, for as many axes as it has.
    axis : int, optional
        The first axis of `x` that `cond` covers.

    Returns
    -------
    ndarray
        `x` with the covered axes replaced by one that runs over the hits.

    Examples
    --------
    >>> depth = np.array([1.5, np.nan, 2.5, np.inf])
    >>> cyops.boolean_mask(depth, cyops.lazy(depth).isfinite())
    array([1.5, 2.5])
    >>> cyops.boolean_mask([[1, 2, 3], [4, 5, 6]], [True, False, True], axis=1)
    array([[1, 3],
           [4, 6]])
    """
    x, x_facts = (x, None) if type(x) is ndarray else take(x)
    cond, cond_facts = (cond, None) if type(cond) is ndarray else take(cond)
    shape, dtype, first = rules.boolean_mask(x, cond, axis)
    inner = shape[first + 1 :]
    if x_facts is not None or cond_facts is not None:
        check_mask(check(Use.TRUTH, cond_facts), check(Use.COPY, x_facts), len(inner))
    if dtype.type not in KERNEL_TYPES and not is_kernel_dtype(dtype):
        return np.ascontiguousarray(
            values_of(x)[(slice(None),) * first + (values_of(cond),)], dtype
        )
    if type(x) is Node:
        return box(_compress(x, cond, first, shape), x_facts)
    hit_bytes = x.size and math.prod(inner) * dtype.itemsize
    hits = Hits(cond if type(cond) is ndarray else condition_source(cond), sys.maxsize, hit_bytes)
    result = allocate(shape[:first] + (hits.count,) + inner, dtype)  # noqa: RUF005
    if result.size:
        extract(hits, x, first, first + cond.ndim, result)
        if dtype is not x.dtype:
            copy(result.view(x.dtype), result)  # into native byte order
    return result if x_facts is None else box(result, x_facts)


def _take_branches(cond_facts: Facts | None, x: Any, y: Any) -> tuple[Any, Any]:
    """Python numbers stay such, so that they take their partner's dtype."""
    hit, hit_facts = take(x, _PLAIN_TYPES)
    miss, miss_facts = take(y, _PLAIN_TYPES)
    hit, miss, facts = pair(Use.CHOOSE, hit, hit_facts, miss, miss_facts)
    if facts is None:
        return hit, miss
    check_mask(cond_facts, facts)
    return boxed(hit, facts), boxed(miss, facts)


def _branch(operand: Operand, dtype: DType) -> Any:
    """A single time in another unit goes as a scalar, which is converted only once."""
    if isinstance(operand, ndarray) and not operand.shape and changes_unit(operand.dtype, dtype):
        return operand[()]
    return as_node(operand)


def _few_flags(cond: Operand, size: int) -> Array | None:
    """A condition that broadcasts far, as new bools, by which a kernel can pass over tiles."""
    if size > MIN_SIZE_FOR_PARTS and math.prod(cond.shape) <= min(size // 64, _MAX_FLAGS):
        return mask_of(values_of(cond))
    return None


def _write_choice(
    cond: Operand, hit: Operand, miss: Operand, dtype: DType, out: Array, is_new: bool
) -> None:
    if not (is_kernel_dtype(hit.dtype) and is_kernel_dtype(miss.dtype)):
        out[...] = np.where(values_of(cond), values_of(hit), values_of(miss))
        return
    choice = choose(dtype, as_node(cond), _branch(hit, dtype), _branch(miss, dtype))
    if choice.form.may_fail and not is_new:
        searches.count(condition_source(choice))  # raises while out is still untouched
    changes = _few_flags(cond, out.size) if miss is out else None
    write(choice, out, is_new=is_new, changes=changes)


@overload
def where(cond: Chunked, x: Any = ..., y: Any = ..., /) -> Any: ...
@overload
def where(cond: ArrayLike, x: Chunked, y: Any, /) -> Any: ...
@overload
def where(cond: ArrayLike, x: ArrayLike, y: Chunked, /) -> Any: ...
@overload
def where(
    cond: ArrayLike, x: ArrayLike = ..., y: ArrayLike = ..., /, *, out: Array | None = ...
) -> Array: ...
@op(
    rules.where,
    arrays={"cond": Use.TRUTH, "x": Use.CHOOSE, "y": Use.CHOOSE},
    weak=("x", "y"),
    synonyms=("Where",),
)
def where(cond: Any, x: Any = ABSENT, y: Any = ABSENT, /, *, out: Array | None = None) -> Any:
    """Choose from `x` at the hits and from `y` elsewhere. Given `cond` alone, do `argwhere`.

    Unlike ``np.where(cond)``, which is `nonzero`, the one-argument form gives rows of coordinates.

    Parameters
    ----------
    cond : array_like or Condition
    x, y : array_like, optional
        They broadcast with `cond` and promote as in NumPy, but a Python int that the result's
        dtype cannot hold is an OverflowError.
    out : ndarray, optional
        Where to write the result, with exactly its shape and dtype.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> x = np.array([3.0, -1.0, 4.0])
    >>> cyops.where(cyops.lazy(x) > 0, x, 0)
    array([3., 0., 4.])
    >>> cyops.where([[False, True], [True, False]])
    array([[0, 1],
           [1, 0]])
    """
    cond, facts = (cond, None) if type(cond) is ndarray else take(cond)
    if facts is not None:
        facts = check(Use.TRUTH, facts)
    if x is ABSENT or y is ABSENT:
        _, dtype = rules.where(cond, x, y, out)
        return coordinates(cond, dtype, None)
    if not (type(x) in _PLAIN_TYPES and type(y) in _PLAIN_TYPES):
        x, y = _take_branches(facts, x, y)
    shape, dtype = rules.where(cond, x, y, out)
    hit = np.array(x, dtype) if type(x) in WEAK_TYPES else x
    miss = np.array(y, dtype) if type(y) in WEAK_TYPES else y
    if out is not None:
        _write_choice(cond, hit, miss, dtype, writable(out), False)
        return out
    result = allocate(shape, dtype)
    source = (
        known_choice(dtype, cond, hit, miss, shape) if result.size <= MIN_SIZE_FOR_PARTS else None
    )
    if source is None:
        _write_choice(cond, hit, miss, dtype, result, True)
    else:
        write_values(source, result)
    return result


@overload
def evaluate(expr: Chunked, /) -> Any: ...
@overload
def evaluate(expr: ArrayLike, /, *, out: Array | None = ...) -> NDArray[Any]: ...
@op(rules.evaluate, arrays={"expr": Use.COPY})
def evaluate(expr: Any, /, *, out: Array | None = None) -> Any:
    """Compute the values of an expression, in one pass and with no temporaries.

    An expression reads its arrays afresh at each use. Evaluate one that is used several times,
    or whose arrays are about to change.

    Parameters
    ----------
    expr : Lazy, Condition or array_like
    out : ndarray, optional
        Where to write the result, with exactly its shape and dtype. It may be one of the
        expression's arrays. An error that depends on a value may leave it partly written.

    Returns
    -------
    ndarray
        A new array, or `out`.

    Examples
    --------
    >>> x = np.array([1.0, 2.0, 3.0])
    >>> cyops.evaluate(2 * cyops.lazy(x) + 1)
    array([3., 5., 7.])
    >>> cyops.evaluate(cyops.lazy(x) - x[::-1], out=x)
    array([-2.,  0.,  2.])
    """
    expr = take_for(expr, Use.COPY)
    shape, dtype = rules.evaluate(expr, out)
    result = allocate(shape, dtype) if out is None else writable(out)
    write(as_node(expr), result, is_new=out is None)
    return result if out is None else out
