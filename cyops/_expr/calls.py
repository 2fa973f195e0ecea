"""A ufunc or operator as the user calls it: on containers, scalars and expressions alike."""

import datetime
from collections.abc import Callable, Sequence
from functools import partial
from numbers import Number
from typing import Any

import numpy as np
from numpy import generic, ndarray

from .._arrays.checks import check
from .._arrays.facts import Facts, Use
from .._arrays.intake import read
from .._rules.spec import WEAK_TYPES
from .comparisons import COMPARISONS
from .loops import CLASSES, CLIP, LOGICAL
from .nodes import Node, leaf
from .operands import Wrapper, pair
from .ufuncs import apply

BITWISE = (np.bitwise_and, np.bitwise_or, np.bitwise_xor, np.invert)
PRECEDENCE_HINT = "&, |, ^ and ~ bind tighter than comparisons, so write (x > 0) & (x < 1)"

_USES: dict[np.ufunc, Use] = {
    **dict.fromkeys(COMPARISONS, Use.ORDER),
    **dict.fromkeys((np.equal, np.not_equal), Use.EQUAL),
    **dict.fromkeys(LOGICAL, Use.TRUTH),
    **dict.fromkeys(CLASSES, Use.CLASSIFY),
    **dict.fromkeys((np.minimum, np.maximum, np.fmin, np.fmax, CLIP), Use.EXTREME),
}
_NEVER_ANSWER: Any = (Number, Sequence, datetime.date, datetime.timedelta)


def use_of(ufunc: np.ufunc) -> Use:
    return _USES.get(ufunc, Use.ARITHMETIC)


def answers_for_itself(other: object, ufunc: np.ufunc, beside_condition: bool) -> bool:
    """Whether the result is up to this operand: a masked array, a unit, a sparse matrix."""
    if ufunc in COMPARISONS:
        # A test of values refuses a masked array, as the ops could not take its result.
        is_masked = beside_condition and hasattr(type(other), "filled")
        return is_masked or hasattr(type(other), "toarray")
    if ufunc in BITWISE or isinstance(other, _NEVER_ANSWER):
        return False
    if hasattr(type(other), "__array__"):
        return hasattr(type(other), "filled") or isinstance(other, np.matrix)
    return any(
        hasattr(type(other), name) for name in ("__radd__", "__rmul__", "__array_priority__")
    )


def _take(value: Any) -> tuple[Any, Facts | None]:
    """A node, an array that is to become a leaf, or a scalar."""
    if isinstance(value, Wrapper):
        return value._node, value._facts
    if type(value) is bool:
        return np.bool_(value), None
    if type(value) in WEAK_TYPES or isinstance(value, generic):
        return value, None
    return read(value)


def _argument(operand: Any, given: Any) -> Any:
    if type(operand) is Node or type(operand) in WEAK_TYPES or isinstance(operand, generic):
        return operand
    is_time = type(operand) is ndarray and operand.dtype.kind in "mM" and not operand.shape
    # A time of Python or pandas cannot change, so it need not be read at each use.
    return operand[()] if is_time and not hasattr(given, "shape") else leaf(operand)


def _apply_bitwise(ufunc: np.ufunc, *arguments: Any) -> Node:
    try:
        return apply(ufunc, *arguments)
    except TypeError as error:
        raise TypeError(f"{error}; {PRECEDENCE_HINT}") from None


def call(
    ufunc: np.ufunc, values: Sequence[Any], build: Callable[..., Node] | None = None
) -> tuple[Node, Facts | None]:
    """One of the values is an expression. `build` takes their nodes in place of `apply`."""
    operands, known = map(list, zip(*map(_take, values), strict=True))
    use, facts = use_of(ufunc), known[0]
    if ufunc in BITWISE and all(getattr(each, "dtype", None) == np.bool_ for each in operands):
        use = Use.TRUTH
    if len(operands) == 1:
        facts = check(use, facts)
    for at in range(1, len(operands)):
        operands[0], operands[at], facts = pair(use, operands[0], facts, operands[at], known[at])
    build = build or partial(_apply_bitwise if ufunc in BITWISE else apply, ufunc)
    return build(*map(_argument, operands, values)), facts
