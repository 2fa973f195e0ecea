"""Takes in the arguments of NumPy's functions as NumPy would, and declines those that it cannot."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy import ndarray

from .._arrays.checks import check, check_mask, check_same_unit
from .._arrays.facts import Use
from .._arrays.foreign import is_dask_array
from .._arrays.output import writable
from .._expr.lazy import Expression, lazy
from .._rules.arguments import broadcast
from .._rules.dtypes import is_kernel_dtype
from .._rules.spec import Array, Shape
from .handlers import Declined, Misread

# The default of many of NumPy's parameters, which wrappers pass on.
NO_VALUE: Any = np._NoValue

_NUMBERS = frozenset({bool, int, float, complex})
# A memory map is the one subclass that leaves NumPy's results plain.
_ARRAYS = frozenset({ndarray, np.memmap})
_CONVERTED = frozenset({list, tuple, range, *_ARRAYS, *_NUMBERS})


def as_array(value: Any, may_be_chunked: bool = False) -> Any:
    """An ndarray or an expression, of numbers or times.

    An expression loses its labels and units, which NumPy would not see in the evaluated array.
    """
    if isinstance(value, Expression):
        node, facts = value._node, value._facts
        if node.form.over_dask and not may_be_chunked:
            raise Declined
        if facts is not None:
            if facts.boxed:
                raise Declined
            value = value._holding(node, None)
        dtype = node.dtype
    elif type(value) in _CONVERTED or isinstance(value, np.generic):
        value = np.asarray(value)
        dtype = value.dtype
    else:
        raise Declined
    if not is_kernel_dtype(dtype) and dtype.kind not in "fc":
        raise Declined
    return value


def as_reduced(value: Any, use: Use, where: Any = True) -> Any:
    """As `as_array`, unless NumPy would overlook an order of categories or the mask's labels."""
    if isinstance(value, Expression) and (facts := value._facts) is not None:
        try:
            check(use, facts._replace(rounded=False))  # NumPy's functions do mean the floats
            if isinstance(where, Expression):
                check_mask(where._facts, facts)
        except (TypeError, ValueError) as error:
            raise Misread(error) from None
        if facts.boxed and use is Use.EXTREME and value.dtype.kind == "M":
            return value  # as objects, NaT would win or lose by its position
    return as_array(value, True)


def check_units_agree(*values: Any) -> None:
    """For a function that mixes these values, of which NumPy would see only the magnitudes."""
    facts = [each._facts for each in values if isinstance(each, Expression) and each._facts]
    try:
        for first, second in pairwise(each for each in facts if each.unit is not None):
            check_same_unit(first, second)
    except TypeError as error:
        raise Misread(error) from None


def as_expression(value: Any) -> Any:
    return lazy(as_array(value))


def as_operand(value: Any) -> Any:
    """An expression, or a scalar as it is, so that a Python number takes its partner's dtype."""
    if type(value) in _NUMBERS or (isinstance(value, np.generic) and is_kernel_dtype(value.dtype)):
        return value
    return as_expression(value)


def as_branch(value: Any) -> Any:
    """As `as_operand`, for an op, which needs no wrapper around an array."""
    return value if type(value) in _NUMBERS else as_array(value)


def check_fits(shape: Shape, whole: Shape) -> None:
    """NumPy broadcasts a mask to the data and a result to `out`, but never the other way."""
    if shape != whole and broadcast(whole, shape) != whole:
        raise Declined


def as_mask(where: Any, shape: Shape, may_be_chunked: bool = False) -> Any:
    """A `where=` for values of this shape, or None if it is the default."""
    if where is True or where is NO_VALUE:
        return None
    where = as_array(lazy(where) if is_dask_array(where) else where, may_be_chunked)
    if where.dtype.kind != "b":
        raise Declined
    if None not in shape:
        check_fits(where.shape, shape)
    return where


def as_out(out: Any) -> Array:
    """A plain view to write through."""
    if type(out) not in _ARRAYS:
        raise Declined
    return writable(out)


def as_axis(axis: Any) -> Any:
    """NumPy takes no bool for an axis, as our ops do."""
    if type(axis) is bool or (type(axis) is tuple and bool in map(type, axis)):
        raise Declined
    return axis


def as_flag(keepdims: Any) -> bool:
    if keepdims is NO_VALUE:
        return False
    if type(keepdims) not in (bool, int):
        raise Declined
    return bool(keepdims)
