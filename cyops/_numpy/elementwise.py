"""NumPy's element-wise functions that are no ufuncs, and its comparisons of whole arrays."""

import math
from typing import Any

import numpy as np

from .._expr import composites, table
from .._expr.lazy import Lazy
from .._ops.find import find_first
from .._ops.reduce import truth
from .._ops.select import evaluate
from .._rules.dtypes import check_holds
from .arguments import NO_VALUE, as_array, as_expression, as_operand, check_units_agree
from .handlers import Declined, declining, serves
from .ufuncs import Assignment, as_target, assignment

# NumPy 2.0 refuses a Python int beyond the dtype, which later versions take for no bound.
_CLIP_REFUSES_WIDE_BOUNDS = np.__version__.startswith("2.0.")
# Fewer are tested again in less time than it takes to slice an expression.
_MIN_ITEMS_TO_SKIP = 2**16


def _finished(expression: Any) -> Any:
    result = evaluate(expression)
    return result if result.shape else result[()]


@serves(np.isclose)
def _isclose(a: Any, b: Any, rtol: Any = 1e-05, atol: Any = 1e-08, equal_nan: Any = False) -> Any:
    check_units_agree(a, b, atol)
    x, y, rtol, atol = map(as_operand, (a, b, rtol, atol))
    return _finished(composites.isclose(x, y, rtol, atol, equal_nan))


def _atol_suffices(x: Any, y: Any, rtol: Any, atol: Any) -> bool:
    """Whether a pair that differs by less than `atol` is close, however NumPy's steps round."""
    is_alike = type(x) is type(y) is Lazy and x.dtype == y.dtype and x.dtype.kind in "fc"
    return is_alike and type(atol) is float and type(rtol) in (int, float) and 0 <= rtol <= 1


@serves(np.allclose)
def _allclose(a: Any, b: Any, rtol: Any = 1e-05, atol: Any = 1e-08, equal_nan: Any = False) -> bool:
    check_units_agree(a, b, atol)
    x, y, rtol, atol = map(as_operand, (a, b, rtol, atol))
    first = 0
    if _atol_suffices(x, y, rtol, atol):
        # This takes a third of the steps, so the full test begins only where it fails.
        first = find_first(~(abs(x - y) < atol))
        if first < 0:
            return True
    close = composites.isclose(x, y, rtol, atol, equal_nan)
    if first >= _MIN_ITEMS_TO_SKIP:
        close = close[first // math.prod(close.shape[1:]) :]
    return bool(truth.all(close))


@serves(np.array_equal)
def _array_equal(a1: Any, a2: Any, equal_nan: Any = False) -> bool:
    check_units_agree(a1, a2)
    x, y = as_expression(a1), as_expression(a2)
    if x.shape != y.shape:
        return False
    differs = x != y
    return not truth.any(differs & ~(x.isnan() & y.isnan()) if equal_nan else differs)


@serves(np.isin)
def _isin(
    element: Any,
    test_elements: Any,
    assume_unique: Any = False,
    invert: Any = False,
    *,
    kind: Any = None,
) -> Any:
    check_units_agree(element, test_elements)
    x, values = as_expression(element), np.asarray(as_array(test_elements))
    kinds = {x.dtype.kind, values.dtype.kind}
    if kind not in (None, "sort") or (len(kinds) > 1 and not kinds.isdisjoint("mM")):
        raise Declined
    if not kinds.isdisjoint("biu") and not kinds.issubset("biu"):
        # NumPy rounds an integer before it compares it with a float, and the method does not.
        common = np.result_type(x.dtype, values.dtype)
        x = x.astype(common) if x.dtype.kind in "iu" and x.dtype.itemsize == 8 else x
        values = values.astype(common)
    is_member = x.isin(values)
    return evaluate(~is_member if invert else is_member)


def _clipped(a: Any, low: Any, high: Any) -> Any:
    check_units_agree(a, low, high)
    x = as_expression(a)
    if low is None and high is None:
        raise Declined
    if _CLIP_REFUSES_WIDE_BOUNDS:
        for bound in (low, high):
            if type(bound) is int and x.dtype.kind in "iu":
                check_holds(x.dtype, bound)
    return composites.clip(x, *[each if each is None else as_operand(each) for each in (low, high)])


@declining
def _prepare_clip(
    a: Any, a_min: Any = NO_VALUE, a_max: Any = NO_VALUE, out: Any = None, **bounds: Any
) -> Any:
    if a_min is NO_VALUE and a_max is NO_VALUE:
        a_min, a_max = bounds.pop("min", None), bounds.pop("max", None)
    if bounds:
        raise Declined
    clipped = _clipped(a, a_min, a_max)
    return _finished(clipped) if out is None else assignment(clipped, *as_target(out))


def _clip(*args: Any, **kwargs: Any) -> Any:
    result = _prepare_clip(*args, **kwargs)
    return result.run() if type(result) is Assignment else result


table.NUMPY_FUNCTIONS[np.clip] = _clip
