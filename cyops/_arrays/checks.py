"""The one place that decides whether operands' facts allow a use, and gives the result's facts.

An operand is an ndarray, a scalar, or an expression, of which only `.shape` and `.dtype` are read.
"""

from typing import NoReturn, TypeVar

import numpy as np

from .._kernels.types import Array, DType
from .._rules.spec import Scalar, Shaped, Use
from .facts import MIXED_UNITS, NO_FACTS, Facts, Text, Zone
from .integers import may_tie
from .labels import Labels, describe, joined
from .time_pairs import kind_of, pair_times

_A = TypeVar("_A", bound=Shaped | Scalar)
_B = TypeVar("_B", bound=Shaped | Scalar)

_COMPARISONS = (Use.EQUAL, Use.ORDER)
_MIXING = (Use.CHOOSE, Use.STORE)
_MOVING = (Use.SELECT, Use.COPY)
_GIVE_VALUES = (Use.EXTREME, *_MOVING, *_MIXING)
_READ_NO_SIZE = (Use.TRUTH, Use.CLASSIFY)


def refuse_units(facts: Facts) -> NoReturn:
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
    if facts.nulls and use not in (Use.EQUAL, *_MOVING, *_MIXING):
        raise TypeError(
            f"this {facts.owner} holds nulls, which have no truth, order or size; fill or drop "
            "them first (.fillna(...), .fill_null(...))"
        )
    if facts.own_order and use in (Use.ORDER, Use.EXTREME):
        raise TypeError(
            f"this {facts.owner} has an order of its own, which is not that of its values; pass "
            f"its ranks ({facts.own_order}), or test for values with == or .isin(...)"
        )
    if facts.rounded and use not in (*_READ_NO_SIZE, *_COMPARISONS):
        _refuse_rounded(facts)
    if facts.unit is not None and (
        use is Use.ARITHMETIC or (_has_mixed_units(facts) and use not in _READ_NO_SIZE + _MOVING)
    ):
        refuse_units(facts)


def _has_mixed_units(facts: Facts) -> bool:
    return isinstance(facts.unit, str) and facts.unit == MIXED_UNITS


def outlasting(facts: Facts | None) -> Facts | None:
    """What still holds of a result that has none of the operand's values."""
    if facts is None or not (facts.habits or any(facts.axes)):
        return None
    return Facts(facts.owner, facts.axes, facts.habits)


def check(use: Use, facts: Facts | None) -> Facts | None:
    """Allow a use of one operand, and give the facts of an element-wise result."""
    if facts is None:
        return None
    _check_values(use, facts)
    if facts.rounded and use in _COMPARISONS:  # with itself
        _refuse_rounded(facts)
    return facts if use in _GIVE_VALUES else outlasting(facts)


def check_cast(facts: Facts | None, dtype: DType) -> Facts | None:
    """Allow `.astype(dtype)`, and give its facts. Asking for floats accepts their rounding."""
    if facts is None:
        return None
    if facts.rounded and dtype.kind not in "bfc":
        _refuse_rounded(facts)
    if dtype.kind == "O":
        return facts._replace(scalar=None, n_bins=None, is_detached=False)
    _check_values(Use.TRUTH, facts)
    if dtype.kind == "b":
        return outlasting(facts)
    # Zoned times become NumPy's own, in UTC. A date is no reading of a clock.
    is_clock = dtype.kind == "M" and np.datetime_data(dtype)[0] not in ("Y", "M", "W", "D")
    zone = facts.zone if is_clock and facts.zone is not Zone.ZONED else Zone.NONE
    return Facts(facts.owner, facts.axes, facts.habits, facts.unit, facts.unit_is_a_note, zone)


def _suits_any_unit(value: object) -> bool:
    """Zero, NaN and infinity do, in Astropy and in Pint."""
    if not isinstance(value, np.ndarray | np.generic | int | float | complex):
        return False
    array = np.asarray(value)
    return array.dtype.kind in "biufc" and not (np.isfinite(array) & (array != 0)).any()


def check_units(use: Use, ours: Facts, other: object, theirs: Facts) -> None:
    if ours.unit is None or use is Use.TRUTH:
        return
    if use not in _MIXING:
        refuse_units(ours)
    if theirs.unit is None:
        is_plain_number = str(ours.unit) in ("", "dimensionless")
        if not (ours.unit_is_a_note or is_plain_number or _suits_any_unit(other)):
            refuse_units(ours)
    elif ours.unit != theirs.unit:
        raise TypeError(
            f"this {ours.owner} and this {theirs.owner} have different units, {ours.unit} and "
            f"{theirs.unit}; convert one to the other's (.to(unit))"
        )


def check_text(ours: Facts, other: object) -> None:
    kinds = "SUT" if Text.STRIPPED in ours.text else "UT"
    if kind_of(other) in kinds:
        raise TypeError(
            f"this {ours.owner} compares with text in a way of its own; make the comparison "
            "without lazy, or pass a value of its own type, such as bytes or a Period"
        )


def aligned(first: Facts | None, second: Facts | None) -> Facts | None:
    """Allow two operands to be matched by position, and give the facts that outlast both."""
    if first is None or second is None:
        return outlasting(first or second)
    axes = joined(first.axes, second.axes)
    if axes is None:
        raise ValueError(
            f"this {first.owner}{describe(first.axes)} and this {second.owner}"
            f"{describe(second.axes)} would be matched by position, but one has other labels, "
            "or the same in another order or along another axis; align them first "
            "(.reindex_like(...), .broadcast_like(...), .transpose(...)), or pass np.asarray(...) "
            "if position is meant"
        )
    owner = (second if first is NO_FACTS else first).owner
    return outlasting(Facts(owner, axes, first.habits | second.habits))


def relabelled(facts: Facts | None, axes: Labels) -> Facts | None:
    return facts and facts._replace(axes=axes, scalar=None)


def _result_facts(use: Use, a: object, first: Facts, b: object, second: Facts) -> Facts | None:
    if use is Use.STORE:  # only the batch axes correspond
        aligned(relabelled(first, first.axes[:-2]), relabelled(second, second.axes[:-1]))
        return first
    facts = aligned(first, second)
    shifts_a_date = use is Use.ARITHMETIC and (kind_of(a) == "M") != (kind_of(b) == "M")
    if not (use in _GIVE_VALUES or shifts_a_date):
        return facts
    has_numpy_times = any(
        kind_of(x) == "M" and not its.zone for x, its in ((a, first), (b, second))
    )
    zones = [
        Zone.NONE if has_numpy_times and x.scalar is not None else x.zone for x in (first, second)
    ]
    return (facts or Facts((second if first is NO_FACTS else first).owner))._replace(
        unit=second.unit if first.unit is None else first.unit,
        zone=zones[0] | zones[1],
        own_order=first.own_order or second.own_order,
        nulls=first.nulls or second.nulls,
        large_integers=first.large_integers or second.large_integers,
        to_objects=first.to_objects or second.to_objects,
    )


def meet(
    use: Use, a: _A, a_facts: Facts | None, b: _B, b_facts: Facts | None
) -> tuple[_A | Array, _B | Array, Facts | None]:
    """Allow a use of two operands. Give each, or an array in its place, and the new facts."""
    first, second = a_facts or NO_FACTS, b_facts or NO_FACTS
    for value, ours, other, theirs in ((a, first, b, second), (b, second, a, first)):
        if ours is not NO_FACTS:
            _check_values(use, ours)
            check_units(use, ours, other, theirs)
            if ours.text and use in _COMPARISONS:
                check_text(ours, other)
            if ours.large_integers and use in _COMPARISONS and may_tie(value, ours.rounded, other):
                _refuse_rounded(ours)
    if use is not Use.TRUTH and (kind_of(a) in "mM" or kind_of(b) in "mM"):
        a, first, b, second = pair_times(use, a, first, b, second)
    if first is second is NO_FACTS:
        return a, b, None
    return a, b, _result_facts(use, a, first, b, second)
