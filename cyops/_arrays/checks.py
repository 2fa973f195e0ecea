"""The one place that decides whether operands' facts allow a use, and gives the result's facts.

An operand is an ndarray, a scalar, or an expression, of which only `.shape` and `.dtype` are read.
"""

import inspect
import warnings
from typing import Any, NoReturn

import numpy as np

from .._rules.spec import DType
from .facts import MIXED_UNITS, NO_FACTS, Facts, Use
from .integers import may_tie
from .labels import Axes, Conflict, align, describe
from .time_pairs import kind_of, pair_times

_COMPARISONS = (Use.EQUAL, Use.ORDER)
_MIXING = (Use.CHOOSE, Use.STORE)
_GIVE_VALUES = (Use.EXTREME, Use.COPY, *_MIXING)
_READ_NO_SIZE = (Use.TRUTH, Use.CLASSIFY)


def _refuse_units(facts: Facts) -> NoReturn:
    raise TypeError(
        f"the physical units of this {facts.owner} ({facts.unit}) would be ignored; convert all "
        "operands to one unit and pass their magnitudes (.to_value(unit), .m_as(unit))"
    )


def _refuse_rounded(facts: Facts) -> NoReturn:
    raise TypeError(
        f"this {facts.owner} holds integers of 2**53 or more that NumPy reads as floats, which "
        "could change the result; pass the integers on their own, or cast them to float first"
    )


def _check_values(use: Use, facts: Facts) -> None:
    """The refusals that do not depend on another operand."""
    if facts.nulls and use not in (Use.EQUAL, Use.COPY, *_MIXING):
        raise TypeError(
            f"this {facts.owner} holds nulls, which have no truth, order or size; fill or drop "
            "them first (.fillna(...), .fill_null(...))"
        )
    if facts.own_order and use in (Use.ORDER, Use.EXTREME):
        raise TypeError(
            f"this {facts.owner} has categories whose order is not that of their values; pass "
            f"their ranks ({facts.own_order}), or test for them with == or .isin(...)"
        )
    if facts.rounded and use not in (*_READ_NO_SIZE, *_COMPARISONS):
        _refuse_rounded(facts)
    if facts.unit is not None and (
        use is Use.ARITHMETIC or (_has_mixed_units(facts) and use not in (*_READ_NO_SIZE, Use.COPY))
    ):
        _refuse_units(facts)


def _has_mixed_units(facts: Facts) -> bool:
    return isinstance(facts.unit, str) and facts.unit == MIXED_UNITS


def _only_axes(owner: str, axes: Axes) -> Facts | None:
    return Facts(owner, axes) if any(axes) else None


def check(use: Use, facts: Facts | None) -> Facts | None:
    """Allow a use of one operand, and give the facts of an element-wise result."""
    if facts is None:
        return None
    _check_values(use, facts)
    if facts.rounded and use in _COMPARISONS:  # with itself
        _refuse_rounded(facts)
    return facts if use in _GIVE_VALUES else _only_axes(facts.owner, facts.axes)


# A date is no instant, and so is in no zone.
_DATE_UNITS = ("Y", "M", "W", "D")


def check_cast(facts: Facts | None, dtype: DType) -> Facts | None:
    """Allow `.astype(dtype)`, and give its facts. Asking for floats accepts their rounding."""
    if facts is None:
        return None
    if facts.rounded and dtype.kind not in "bfc":
        _refuse_rounded(facts)
    if dtype.kind == "O":
        return facts._replace(scalar=None)
    _check_values(Use.TRUTH, facts)
    if dtype.kind == "b":
        return _only_axes(facts.owner, facts.axes)
    result = Facts(facts.owner, facts.axes, facts.unit, facts.unit_is_a_note)
    if dtype.kind == "M" and np.datetime_data(dtype)[0] not in _DATE_UNITS:
        return result._replace(zone=facts.zone)
    return result


def _suits_any_unit(value: Any) -> bool:
    """Zero, NaN and infinity do, in Astropy and in Pint."""
    if not isinstance(value, np.ndarray | np.generic | int | float | complex):
        return False
    array = np.asarray(value)
    return array.dtype.kind in "biufc" and not (np.isfinite(array) & (array != 0)).any()


def _check_units(use: Use, ours: Facts, other: Any, theirs: Facts) -> None:
    if ours.unit is None or use is Use.TRUTH:
        return
    if use not in _MIXING:
        _refuse_units(ours)
    if theirs.unit is None:
        is_plain_number = str(ours.unit) in ("", "dimensionless")
        if not (ours.unit_is_a_note or is_plain_number or _suits_any_unit(other)):
            _refuse_units(ours)
    else:
        check_same_unit(ours, theirs)


def check_same_unit(ours: Facts, theirs: Facts) -> None:
    if ours.unit != theirs.unit:
        raise TypeError(
            f"this {ours.owner} and this {theirs.owner} have different units, {ours.unit} and "
            f"{theirs.unit}; convert one to the other's (.to(unit))"
        )


def _caller_level() -> int:
    """The stacklevel at which a warning points at the user's line."""
    frame, level = inspect.currentframe(), 0
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in ("cyops", "numpy"):
        frame, level = frame.f_back, level + 1
    return level


def _aligned(first: Facts, second: Facts, is_mask: bool) -> Axes:
    if not (first.axes and second.axes):
        return first.axes or second.axes
    result = align(first.axes, second.axes, repeats_count=is_mask)
    if not isinstance(result, Conflict):
        return result
    message = (
        f"this {first.owner}{describe(first.axes)} and this {second.owner}{describe(second.axes)} "
        f"are matched by position, but {result.value}; align them first (.reindex_like(...), "
        ".broadcast_like(...), .transpose(...)), or pass np.asarray(...) if position is meant"
    )
    # Comparing with one's own mirror image may be meant. Masking with it hardly is.
    if is_mask or result is Conflict.CROSSED:
        raise ValueError(message)
    warnings.warn(f"cyops: {message}", stacklevel=_caller_level())
    return ()


def check_mask(cond: Facts | None, data: Facts | None, trailing: int = 0) -> None:
    """Allow a mask to select from data, of whose axes it does not cover the last `trailing`."""
    if cond is not None and data is not None:
        _aligned(cond._replace(axes=cond.axes + (None,) * trailing), data, is_mask=True)


def _result_facts(use: Use, a: Any, first: Facts, b: Any, second: Facts) -> Facts | None:
    owner = (second if first is NO_FACTS else first).owner
    if use is Use.STORE:  # only the batch axes correspond
        _aligned(
            first._replace(axes=first.axes[:-2]), second._replace(axes=second.axes[:-1]), False
        )
        return first
    axes = _aligned(first, second, is_mask=False)
    shifts_a_date = use is Use.ARITHMETIC and (kind_of(a) == "M") != (kind_of(b) == "M")
    if not (use in _GIVE_VALUES or shifts_a_date):
        return _only_axes(owner, axes)
    return Facts(
        owner,
        axes,
        unit=second.unit if first.unit is None else first.unit,
        zone=first.zone | second.zone,
        own_order=first.own_order or second.own_order,
        nulls=first.nulls or second.nulls,
        large_integers=first.large_integers or second.large_integers,
        to_objects=first.to_objects or second.to_objects,
    )


def meet(
    use: Use, a: Any, a_facts: Facts | None, b: Any, b_facts: Facts | None
) -> tuple[Any, Any, Facts | None]:
    """Allow a use of two operands. Give each, or an array in its place, and the new facts."""
    first, second = a_facts or NO_FACTS, b_facts or NO_FACTS
    for value, ours, other, theirs in ((a, first, b, second), (b, second, a, first)):
        if ours is not NO_FACTS:
            _check_values(use, ours)
            _check_units(use, ours, other, theirs)
            if ours.large_integers and use in _COMPARISONS and may_tie(value, ours.rounded, other):
                _refuse_rounded(ours)
    if use is not Use.TRUTH and (kind_of(a) in "mM" or kind_of(b) in "mM"):
        a, first, b, second = pair_times(use, a, first, b, second)
    return a, b, _result_facts(use, a, first, b, second)
