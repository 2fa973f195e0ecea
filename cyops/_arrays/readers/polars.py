"""Polars' Series and frames."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ..._kernels.types import Array
from ..facts import Facts, Habit, Reading, Zone
from ..integers import EXACT_LIMIT
from ..labels import labelled
from . import array_likes
from .parts import joined_facts, refuse_nulls, with_habits

if TYPE_CHECKING:
    from polars import DataFrame, Series

# Up to this height, a pass over a frame's values is quicker than a question to each column.
_SHORT_COLUMN = 10_000
_HABITS = Habit.SKIPS_NAN | Habit.ADDS_NAN | Habit.DIVIDES_BY_ONE_LESS
_FRAME_HABITS = _HABITS | Habit.WORKS_BY_COLUMN | Habit.KEYS_ARE_ORTHOGONAL


def _items(column: Any) -> Any:
    """The column without the axes that an Array dtype gives its rows."""
    while hasattr(column.dtype, "shape") and not column.null_count():
        # Exploding an empty row would make a null of it.
        column = (column if column.dtype.size else column.clear()).explode()
    return column


def _nests_nulls(column: Series) -> bool:
    """Whether there are nulls inside its lists, which NumPy reads as objects."""
    while type(column.dtype).__name__ == "List" and not column.null_count():
        column = _items(column.filter(column.list.len() > 0).explode())
    return bool(column.null_count())


def _read_column(column: Series, owner: str) -> Reading:
    items = _items(column)
    if items.null_count():
        refuse_nulls(owner)
    array, dtype = np.asarray(column), items.dtype
    if hasattr(dtype, "fields"):
        facts = _read_frame(items.struct.unnest(), owner)[1]
        return array, facts and facts._replace(axes=(), own_order='.rank("dense")', ranks=None)
    if array.dtype.kind == "M":
        zone = Zone.ZONED if getattr(dtype, "time_zone", None) else Zone.NAIVE
        return array, Facts(owner, zone=zone)
    if type(dtype).__name__ == "Enum" and not dtype.categories.is_sorted():
        return array, Facts(
            owner, own_order=".to_physical()", ranks=lambda: np.asarray(column.to_physical())
        )
    return array, Facts(owner, nulls=True) if _nests_nulls(items) else None


def _is_evidently_plain(table: Array) -> bool:
    """Whether a frame's values show at little cost that it has no nulls or large integers."""
    if table.dtype.kind in "bu":
        return True
    if table.dtype.kind not in "if" or len(table) > _SHORT_COLUMN or not table.size:
        return False
    return float(table.min()) > -EXACT_LIMIT and float(table.max()) < EXACT_LIMIT  # false of NaN


def _read_frame(frame: DataFrame, owner: str) -> Reading:
    array, axes = np.asarray(frame), (None, labelled(frame.columns))
    if _is_evidently_plain(array):
        return array, Facts(owner, axes)
    if any(frame.null_count().row(0) if frame.width else ()):
        refuse_nulls(owner)
    names = [
        name
        for name, dtype in zip(frame.columns, frame.dtypes, strict=True)
        if not dtype.is_float()
    ]
    columns = [_read_column(frame[name], owner) for name in names]
    if array.dtype.kind in "mM" and any(column.dtype != array.dtype for column, _ in columns):
        # Polars would cut them to the coarsest unit.
        array = np.stack([column for column, _ in columns], axis=1)
    facts = joined_facts(owner, array, columns)._replace(axes=axes)
    if facts.large_integers and all(column.dtype.kind in "biu" for column, _ in columns):
        facts = facts._replace(ranks=lambda: np.array(frame.rows(), object))
    return array, facts


def read(value: Any, owner: str) -> Reading:
    if hasattr(type(value), "get_columns"):
        return with_habits(_read_frame(value, owner), owner, _FRAME_HABITS)
    if hasattr(type(value), "to_physical") and hasattr(type(value), "__array__"):
        return with_habits(_read_column(value, owner), owner, _HABITS)
    if hasattr(type(value), "collect"):
        raise TypeError(f"NumPy cannot read this {owner} as an array; pass .collect()")
    return array_likes.read(value, owner)
