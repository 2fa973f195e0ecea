"""The operands of a ufunc or operator as the user gives them: containers, scalars, expressions."""

import datetime
from collections.abc import Sequence
from numbers import Number
from typing import Any, TypeAlias

import numpy as np
from numpy import generic, ndarray

from .._arrays.checks import aligned, check, relabelled
from .._arrays.facts import Facts
from .._arrays.foreign import is_dask_array, is_from
from .._arrays.intake import read
from .._graph.building import Operand, Term, as_node
from .._graph.comparisons import COMPARISONS
from .._graph.loops import CLASSES, CLIP, LOGICAL
from .._graph.nodes import Handle, Node, as_value
from .._ops.operands import pair
from .._rules.spec import WEAK_TYPES, Scalar, Use

# A node, an array that is to become a leaf, or a scalar; and its facts.
_Taken: TypeAlias = tuple[Operand | Scalar, Facts | None]

BITWISE = frozenset({np.bitwise_and, np.bitwise_or, np.bitwise_xor, np.invert})

_USES: dict[np.ufunc, Use] = {
    **dict.fromkeys(COMPARISONS, Use.ORDER),
    **dict.fromkeys((np.equal, np.not_equal), Use.EQUAL),
    **dict.fromkeys(LOGICAL, Use.TRUTH),
    **dict.fromkeys(CLASSES, Use.CLASSIFY),
    **dict.fromkeys((np.minimum, np.maximum, np.fmin, np.fmax, CLIP), Use.EXTREME),
}
_NEVER_ANSWER = (Number, Sequence, generic, datetime.date, datetime.timedelta)


def leaves_type_to_us(value: object) -> bool:
    """Whether a ufunc's argument leaves the result's type to us, as a Series does not."""
    if isinstance(value, ndarray):
        kind = type(value)
        return kind.__array_ufunc__ is ndarray.__array_ufunc__ and not hasattr(kind, "filled")
    has_a_say = hasattr(type(value), "__array_ufunc__") or hasattr(type(value), "toarray")
    return not has_a_say or isinstance(value, Handle) or is_dask_array(value)


def answers_for_itself(
    other: object, ufunc: np.ufunc, beside_condition: bool, is_left: bool
) -> bool:
    """Whether an operator's result is up to this operand, as to a masked array or a unit."""
    kind = type(other)
    if getattr(kind, "__array_ufunc__", True) is None or (
        is_left and is_from(other, "pandas") and hasattr(kind, "__array__")
    ):
        return True
    if ufunc in COMPARISONS:
        # A test of values refuses a masked array, as the ops could not take its result.
        return (beside_condition and hasattr(kind, "filled")) or hasattr(kind, "toarray")
    if ufunc in BITWISE or isinstance(other, _NEVER_ANSWER):
        return False
    if hasattr(kind, "__array__"):
        return hasattr(kind, "filled") or isinstance(other, np.matrix)
    return any(hasattr(kind, name) for name in ("__radd__", "__rmul__", "__array_priority__"))


def _take(value: Any) -> _Taken:
    if isinstance(value, Handle):
        return value._node, value._facts
    if type(value) is bool:
        return np.bool_(value), None
    if type(value) in WEAK_TYPES or isinstance(value, generic):
        return value, None
    array, facts = read(value)
    return array, facts and facts._replace(ranks=None)


def _term(operand: Any, given: object) -> Any:
    if type(operand) in WEAK_TYPES or isinstance(operand, generic):
        return operand
    is_time = type(operand) is ndarray and operand.dtype.kind in "mM" and not operand.shape
    # A time of Python or pandas cannot change, so it need not be read at each use.
    return operand[()] if is_time and not hasattr(given, "shape") else as_value(as_node(operand))


def _met(ufunc: np.ufunc, taken: Sequence[_Taken]) -> tuple[list[Operand | Scalar], Facts | None]:
    operands, use, facts = [x for x, _ in taken], _USES.get(ufunc, Use.ARITHMETIC), taken[0][1]
    if ufunc in BITWISE and all(getattr(each, "dtype", None) == np.bool_ for each in operands):
        use = Use.TRUTH
    if len(operands) == 1:
        facts = check(use, facts)
    for at in range(1, len(operands)):
        operands[0], operands[at], facts = pair(use, operands[0], facts, *taken[at])
    return operands, facts


def operands_of(ufunc: np.ufunc, values: Sequence[object]) -> tuple[list[Term], Facts | None]:
    """The terms of a step, if their containers allow it, and the facts of its result."""
    operands, facts = _met(ufunc, list(map(_take, values)))
    return list(map(_term, operands, values)), facts


def _take_if_readable(value: object) -> _Taken:
    """What we would refuse to read answers for itself, and so cannot be misread."""
    try:
        return _take(value)
    except TypeError:
        index = _take(value.index.to_series())[1] if hasattr(value, "iloc") else None  # type: ignore[attr-defined]
        return 0, aligned(index, None) if getattr(value, "ndim", 0) == 1 else None


def check_beside(ufunc: np.ufunc, inputs: Sequence[object], *others: object) -> None:
    """Check a call that NumPy or an operand will answer, as if it had stayed lazy.

    The others are its `out` and `where`, of which only the labels matter.
    """
    if not any(isinstance(each, Handle) and each._facts for each in (*inputs, *others)):
        return
    taken = list(map(_take_if_readable, inputs))
    if ufunc.signature is not None:  # the last axis of one meets the first of the other
        (a, first), (b, second) = taken
        taken = [
            (a, first and relabelled(first, first.axes[-1:])),
            (b, second and relabelled(second, second.axes[-2:][:1])),
        ]
    # A container's own units, nulls and zones are safe with the library that answers.
    has_more = any(isinstance(x, Handle) and x._facts != aligned(x._facts, None) for x in inputs)
    facts = _met(ufunc, [(x, its if has_more else aligned(its, None)) for x, its in taken])[1]
    for other in others:
        if other is not None and ufunc.signature is None:
            aligned(facts, _take_if_readable(other)[1])


def values_and_edges(x: Handle, edges: object) -> tuple[Node, Operand | Scalar, Facts | None]:
    """For `.bin`. The edges are compared with the values, but lie along no axis of theirs."""
    bounds, own = _take(edges)
    node, bounds, facts = pair(Use.ORDER, x._node, x._facts, bounds, own and relabelled(own, ()))
    return as_value(as_node(node)), bounds, facts
