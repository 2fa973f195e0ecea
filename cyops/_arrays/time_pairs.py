"""The part of `checks.meet` for times: zones, and times beside objects, strings and numbers."""

from typing import Any, NoReturn

import numpy as np
from numpy import ndarray

from .._rules.spec import Shaped, Use
from .facts import NO_FACTS, Facts, Zone, box
from .times import becomes_integers, numpy_times

_MIXING = (Use.CHOOSE, Use.STORE)


def kind_of(operand: object) -> str:
    """The dtype's kind. A Python number counts as a float."""
    return str(operand.dtype.kind) if hasattr(operand, "dtype") else "f"


def _is_pandas_nat(time: Shaped, facts: Facts) -> bool:
    return facts.scalar is not None and type(time) is ndarray and bool(np.isnat(time).all())


def _refuse_strings(time: Shaped) -> NoReturn:
    name = time.dtype.type.__name__
    raise TypeError(f"cannot compare or combine {time.dtype} with a str; pass np.{name}(...)")


def _beside_objects(
    use: Use, time: Shaped, ours: Facts, objects: object, theirs: Facts
) -> tuple[Shaped, object, Facts]:
    """Make times of the objects, as NumPy would make the times naive objects, or even ints."""
    misleads = becomes_integers(time.dtype) or Zone.ZONED in ours.zone
    if use is Use.CHOOSE and not misleads:
        return time, objects, theirs
    if type(objects) is ndarray:
        if converted := numpy_times(objects, time.dtype):
            return time, converted[0], theirs._replace(zone=converted[1])
        if use not in _MIXING and any(isinstance(item, str) for item in objects.flat):
            _refuse_strings(time)
    if misleads and (ours is not NO_FACTS or theirs is not NO_FACTS or use not in _MIXING):
        raise TypeError(
            f"the objects in this {theirs.owner} do not go with {time.dtype}; convert them to "
            f"np.{time.dtype.type.__name__} first"
        )
    return time, objects, theirs


def _beside_no_time(
    use: Use, time: Shaped, ours: Facts, other: object, theirs: Facts, is_target: bool
) -> tuple[Shaped, object, Facts]:
    """Give the two operands and the facts of the other, which `is_target` if it is stored into."""
    kind = kind_of(other)
    if kind in "UST" and use not in _MIXING:
        _refuse_strings(time)
    if ours.scalar is not None and (kind == "O" or use is not Use.ARITHMETIC):
        if kind != "O" and use in (Use.ORDER, Use.EXTREME):
            raise TypeError(f"cannot order a {ours.owner} against numbers")
        return ours.scalar, other, theirs
    if ours.boxed and use in _MIXING:
        return _boxed(time, ours), other, theirs
    if kind == "O" and not is_target:
        return _beside_objects(use, time, ours, other, theirs)
    return time, other, theirs


def _boxed(time: Shaped, facts: Facts) -> Shaped:
    """An expression is left to the caller, who evaluates it and boxes it by the result's facts."""
    return box(time, facts) if type(time) is ndarray else time


def _as_objects(time: Shaped, ours: Facts, theirs: Facts) -> Shaped:
    """A time that goes into one result with pandas' zoned ones, each of which keeps its zone."""
    if ours.scalar is not None:
        return ours.scalar
    return _boxed(time, ours if ours.boxed else theirs)


def _is_nat(time: object) -> bool:
    return isinstance(time, ndarray | np.generic) and not time.shape and bool(np.isnat(time))


def check_zones(a: object, first: Facts, b: object, second: Facts) -> None:
    """Refuse to guess a zone. Only beside a zoned scalar are NumPy's times in UTC, as in NumPy."""
    if not kind_of(a) == kind_of(b) == "M":
        return
    for ours, other, theirs in ((first, b, second), (second, a, first)):
        is_guess = not theirs.zone and ours.scalar is None and not _is_nat(other)
        if Zone.ZONED in ours.zone and (Zone.NAIVE in theirs.zone or is_guess):
            raise TypeError(
                f"this {ours.owner} and this {theirs.owner} mix times that have a time zone with "
                "times that have none; give them all one (.tz_localize(zone), "
                ".dt.replace_time_zone(zone), tzinfo=zone), or take the zoned ones in UTC, by "
                'lazy(x).astype("datetime64[us]")'
            )


def _never_equal(first: Facts, second: Facts) -> bool:
    """To Python and pandas a naive time equals no zoned one. Polars and Arrow refuse to say."""
    zoned, naive = (first, second) if first.zone is Zone.ZONED else (second, first)
    are_opposed = zoned.zone is Zone.ZONED and naive.zone is Zone.NAIVE
    return are_opposed and (zoned.boxed or zoned.scalar is not None)


def pair_times(
    use: Use, a: Any, first: Facts, b: Any, second: Facts
) -> tuple[Any, Facts, Any, Facts]:
    """Give two operands, of which one at least is a time, in forms that NumPy combines rightly."""
    if kind_of(b) not in "mM":
        a, b, second = _beside_no_time(use, a, first, b, second, is_target=False)
    elif kind_of(a) not in "mM":
        b, a, first = _beside_no_time(use, b, second, a, first, is_target=use is Use.STORE)
    if kind_of(a) not in "mM" or kind_of(b) not in "mM":
        return a, first, b, second
    # pandas has one NaT for dates and durations of every unit.
    if _is_pandas_nat(b, second):
        b = np.array("NaT", a.dtype)
    elif _is_pandas_nat(a, first):
        a = np.array("NaT", b.dtype)
    if use is Use.EQUAL and _never_equal(first, second):
        return a, first, np.broadcast_to(np.array("NaT", a.dtype), b.shape), second
    check_zones(a, first, b, second)
    gives_objects = use in _MIXING and (first.boxed or (second.boxed and use is Use.CHOOSE))
    if gives_objects and kind_of(a) == kind_of(b):
        return _as_objects(a, first, second), first, _as_objects(b, second, first), second
    return a, first, b, second
