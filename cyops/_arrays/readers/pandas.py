"""pandas' frames, Series, indexes, extension arrays and scalars."""

import sys
from collections.abc import Callable
from datetime import tzinfo
from functools import partial

import numpy as np

from ..._kernels.types import Array
from ..facts import Facts, Habit, Reading, Text, Zone
from ..foreign import PandasData
from ..labels import labelled
from . import array_likes, pyarrow
from .parts import joined_facts, refuse_nulls, with_habits

_HABITS = Habit.SKIPS_NAN | Habit.DIVIDES_BY_ONE_LESS | Habit.UNCROSSES_BOUNDS


def _timestamps(
    index_type: Callable[[Array], PandasData], zone: tzinfo | str, instants: Array
) -> Array:
    index = index_type(instants.ravel()).tz_localize("UTC").tz_convert(zone)
    return np.array(index, object).reshape(instants.shape)


def _zoned(instants: Array, zone: tzinfo | str, owner: str) -> Reading:
    to_objects = partial(_timestamps, sys.modules["pandas"].DatetimeIndex, zone)
    return instants, Facts(owner, zone=Zone.ZONED, to_objects=to_objects)


def _is_nullable(dtype: object) -> bool:
    """Whether it marks missing values in a way that NumPy's dtypes do not."""
    marker = getattr(dtype, "na_value", None)
    return type(marker).__name__ == "NAType" or hasattr(dtype, "categories")


def _read_values(values: PandasData, owner: str) -> Reading:
    """`values` is an extension array, or the ndarray of a block."""
    dtype = values.dtype
    if _is_nullable(dtype) and values.isna().any():
        refuse_nulls(owner)
    if hasattr(dtype, "tz"):
        return _zoned(np.asarray(values, f"M8[{dtype.unit}]"), dtype.tz, owner)
    if hasattr(dtype, "pyarrow_dtype"):
        array, facts = pyarrow.read(values.__arrow_array__(), owner)
        if facts is not None and facts.zone is Zone.ZONED:
            return _zoned(array, getattr(dtype.pyarrow_dtype, "tz", "UTC"), owner)
        return np.asarray(values), facts
    array = np.asarray(values)
    facts = Facts(owner, zone=Zone.NAIVE if array.dtype.kind == "M" else Zone.NONE)
    if getattr(dtype, "ordered", False) and not dtype.categories.is_monotonic_increasing:
        return array, facts._replace(own_order=".cat.codes, .codes", ranks=lambda: values.codes)
    if hasattr(dtype, "storage"):  # strings, whose nulls read as NaN
        return array, facts._replace(nulls=bool(values.isna().any()))
    if array.dtype == object:
        items: PandasData = getattr(dtype, "categories", values)
        is_parsed = not isinstance(items.dtype, np.dtype)
        is_parsed &= bool(array.size) and not isinstance(array.flat[0], str)
        nulls = bool(sys.modules["pandas"].isna(array).any())
        return array, facts._replace(nulls=nulls, text=Text.PARSED if is_parsed else Text.PLAIN)
    return array, facts


def _read_frame(frame: PandasData, owner: str) -> Reading:
    axes = (labelled(frame.index), labelled(frame.columns))
    # A block holds many columns of one dtype. The public ways to the dtypes visit every column.
    blocks = [block.values for block in frame._mgr.blocks]
    if len(blocks) == 1 and type(blocks[0]) is np.ndarray and blocks[0].dtype != object:
        return frame.to_numpy(), Facts(owner, axes)
    parts = [_read_values(values, owner) for values in blocks]
    if len({values.dtype for values in blocks}) == 1 and (facts := parts[0][1]) and facts.boxed:
        return frame.to_numpy(parts[0][0].dtype), facts._replace(axes=axes)
    array = frame.to_numpy()
    facts = joined_facts(owner, array, parts)._replace(axes=axes)
    if facts.large_integers and not facts.own_order:
        facts = facts._replace(ranks=lambda: frame.astype(object).to_numpy())
    return array, facts


def read(value: PandasData, owner: str) -> Reading:
    if hasattr(type(value), "columns"):
        habits = _HABITS | Habit.WORKS_BY_COLUMN | Habit.KEYS_ARE_LABELS
        return with_habits(_read_frame(value, owner), owner, habits)
    if not hasattr(value, "__array__"):
        if type(value).__name__ in ("Period", "Interval"):
            return np.array(value, object), Facts(owner, text=Text.PARSED)
        if type(value).__name__ == "NAType":
            refuse_nulls(owner)
        return array_likes.read(value, owner)
    if isinstance(value.dtype, np.dtype):
        array, facts = _read_values(np.asarray(value), owner)
    else:
        array, facts = _read_values(getattr(value, "array", value), owner)
    return array, facts_of(value, facts or Facts(owner))


def facts_of(column: PandasData, inner: Facts) -> Facts:
    """Those of its values, and its own."""
    if not hasattr(type(column), "index"):
        return inner._replace(habits=_HABITS)
    return inner._replace(axes=(labelled(column.index),), habits=_HABITS | Habit.KEYS_ARE_LABELS)
