"""Turns array-likes into arrays, and refuses those that np.asarray would misread."""

import datetime
from collections import deque
from collections.abc import Iterator
from itertools import chain
from numbers import Number
from typing import Any

import numpy as np
from numpy import ndarray

from .._rules.spec import WEAK_TYPES, Array
from .foreign import check_unmasked, is_dask_array, is_from

_PLAIN_TYPES = frozenset({np.ndarray, bool, str, bytes, *WEAK_TYPES})
_SCALAR_TYPES: Any = (np.generic, Number, datetime.date, datetime.time, datetime.timedelta)
_SEQUENCE_TYPES = (list, tuple, deque)


class DaskOperand(Exception):
    """Ends the NumPy route of an op. The op's wrapper catches it and takes the Dask route."""


def _is_nullable(dtype: Any) -> bool:
    """Whether a pandas dtype marks missing values in a way that NumPy's do not."""
    marker = getattr(dtype, "na_value", None)
    return type(marker).__name__ == "NAType" or hasattr(dtype, "categories")


def holds_nulls(value: Any) -> bool:
    if not hasattr(value, "__array__"):
        return False
    if is_from(value, "pandas"):
        if value.ndim == 2:
            return bool(value.iloc[:, list(map(_is_nullable, value.dtypes))].isna().any(axis=None))
        return _is_nullable(value.dtype) and bool(value.isna().any())
    if is_from(value, "pyarrow"):
        if hasattr(value, "itercolumns"):
            return any(map(holds_nulls, value.itercolumns()))
        if hasattr(value, "chunks"):
            return any(map(holds_nulls, value.chunks))
        # An encoded array keeps its nulls among the values that it refers to.
        encoded = value.values if hasattr(value, "run_ends") else getattr(value, "dictionary", None)
        return bool(getattr(value, "null_count", 0)) or holds_nulls(encoded)
    if is_from(value, "polars"):
        if hasattr(value, "get_columns"):
            return any(map(holds_nulls, value.get_columns()))
        if hasattr(value.dtype, "fields"):
            return holds_nulls(value.struct.unnest())
        # The nulls of an array column lie inside its rows.
        return bool((value.explode() if hasattr(value.dtype, "shape") else value).null_count())
    return False


def scalar_operand(value: Any) -> Any:
    """A number or date in the form that NumPy compares it in; None for anything else."""
    if type(value) is bool:
        return np.True_ if value else np.False_
    if not isinstance(value, _SCALAR_TYPES):
        return None
    if not is_from(value, "pandas"):
        return np.array(value)
    if getattr(value, "tzinfo", None) is not None:
        raise TypeError(f"lazy: NumPy's dates have no time zone, so drop that of {value!r}")
    return value.to_numpy()


def _containers_in(sequence: Any) -> Iterator[Any]:
    """What nested sequences hold besides scalars and plain arrays. NumPy must have read them."""
    level = sequence
    while level:
        kinds = set(map(type, level)) - _PLAIN_TYPES
        nested = {kind for kind in kinds if issubclass(kind, _SEQUENCE_TYPES)}
        others = {kind for kind in kinds - nested if not issubclass(kind, _SCALAR_TYPES)}
        if others:
            yield from (item for item in level if type(item) in others)
        level = nested and list(chain.from_iterable(item for item in level if type(item) in nested))


def _check_readable(value: Any) -> None:
    kind = type(value)
    check_unmasked(value)
    if hasattr(kind, "__dask_graph__") and value.__dask_graph__() is not None:
        raise TypeError(
            f"a {kind.__name__} backed by Dask would be computed whole; pass the Dask array "
            "itself (.data for xarray, .to_dask_array() for a Dask frame)"
        )
    if holds_nulls(value):
        raise TypeError(
            f"this {kind.__name__} holds nulls, which would be misread; fill or drop them first "
            "(.fill_null(...), .fillna(...))"
        )
    if is_from(value, "xarray") and hasattr(kind, "data"):
        _check_readable(value.data)


def has_units(value: Any) -> bool:
    """Whether it is a quantity of Pint, Astropy or their like, bare or inside xarray."""
    if type(value) in _PLAIN_TYPES:
        return False
    if isinstance(value, _SEQUENCE_TYPES):
        return any(map(has_units, _containers_in(value)))
    if is_from(value, "xarray") and hasattr(type(value), "data"):
        return has_units(value.data)
    return any("Unit" in type(getattr(value, name, None)).__name__ for name in ("unit", "units"))


def as_array(value: Any) -> Array:
    """View a value as a plain ndarray, without a copy wherever NumPy can."""
    if type(value) is ndarray:
        return value
    if is_dask_array(value) or getattr(value, "_over_dask", None) is True:
        raise DaskOperand
    if isinstance(value, _SEQUENCE_TYPES):
        array = np.asarray(value)
        for item in _containers_in(value):
            _check_readable(item)
    else:
        _check_readable(value)
        array = np.asanyarray(value)
        check_unmasked(array)  # what __array__ gives may carry the mask
        array = np.asarray(array)
    if array.ndim == 0 and array.dtype == object and array[()] is value:
        remedy = ".toarray()" if hasattr(value, "toarray") else "an array, a list or a NumPy scalar"
        raise TypeError(f"NumPy cannot read a {type(value).__name__} as an array; pass {remedy}")
    return array


def as_array_or_number(value: Any) -> Any:
    """As as_array, but a Python number stays one, so that it can take its partner's dtype."""
    return value if type(value) in WEAK_TYPES else as_array(value)
