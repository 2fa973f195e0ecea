"""What the readers of columns, frames and lists share."""

from collections.abc import Sequence
from typing import NoReturn

import numpy as np

from ..._kernels.types import Array
from ..facts import MIXED_UNITS, NO_FACTS, Facts, Habit, Reading, Text, Zone
from ..integers import changed_by_float64, large_items
from ..times import check_times_fit


def refuse_nulls(owner: str) -> NoReturn:
    raise TypeError(
        f"this {owner} holds nulls, which would be misread; fill or drop them first "
        "(.fill_null(...), .fillna(...))"
    )


def with_habits(reading: Reading, owner: str, habits: Habit) -> Reading:
    return reading[0], (reading[1] or Facts(owner))._replace(habits=habits)


def _large_integers(part: Array) -> Array:
    if part.dtype.kind in "mM":  # which Polars reads as their ticks beside floats
        return large_items(part[~np.isnat(part)].astype(np.int64))
    return large_items(part) if part.dtype.kind in "iu" else np.empty(0)


def joined_facts(owner: str, whole: Array, parts: Sequence[Reading]) -> Facts:
    """The facts of an array that was put together from parts."""
    if whole.dtype.kind in "mM":
        check_times_fit((part for part, _ in parts), whole.dtype)
    large = []
    if whole.dtype in (np.float64, np.complex128):
        large = [items for part, _ in parts if (items := _large_integers(part)).size]
    each = [facts or NO_FACTS for _, facts in parts]
    units = [facts.unit for facts in each] or [None]
    zone = Zone.NONE
    if whole.dtype.kind == "M":
        for facts in each:
            zone |= facts.zone
    return Facts(
        owner,
        unit=units[0]
        if all(unit is units[0] or unit == units[0] for unit in units)
        else MIXED_UNITS,
        unit_is_a_note=all(facts.unit_is_a_note for facts in each),
        zone=zone,
        text=next((facts.text for facts in each if facts.text), Text.PLAIN),
        own_order=next((facts.own_order for facts in each if facts.own_order), ""),
        nulls=any(facts.nulls for facts in each),
        large_integers=bool(large) or any(facts.large_integers for facts in each),
        rounded=any(changed_by_float64(items).size for items in large)
        or any(facts.rounded for facts in each),
    )
