"""Turns array-likes into arrays, and refuses those that np.asarray would misread.

Other libraries' types are recognised by their attributes, so none of them is imported.
"""

import datetime
import math
from numbers import Number
from typing import Any

import numpy as np
from numpy import ndarray

from ._rules.spec import WEAK_TYPES, Array, Shape

_PLAIN_TYPES = frozenset({np.ndarray, bool, str, bytes, *WEAK_TYPES})


class DaskOperand(Exception):
    """Ends the NumPy route of an op. The op's wrapper catches it and takes the Dask route."""


def is_dask_array(value: object) -> bool:
    return hasattr(value, "__dask_graph__") and any(
        base.__name__ == "Array" and base.__module__.startswith("dask.array")
        for base in type(value).__mro__
    )


def dask_shape(array: Any) -> Shape:
    """Dask marks an unknown extent with NaN, and the rules with None."""
    return tuple(None if math.isnan(extent) else extent for extent in array.shape)


def is_python_scalar(value: object) -> bool:
    """Numbers and dates, which NumPy can compare even where it has no dtype for them."""
    return isinstance(value, Number | datetime.date | datetime.time | datetime.timedelta)


def _is_from(value: object, *libraries: str) -> bool:
    return any(base.__module__.partition(".")[0] in libraries for base in type(value).__mro__)


def _holds_nulls(value: Any) -> bool:
    if _is_from(value, "pandas"):
        dtypes = value.dtypes if getattr(value, "ndim", 0) == 2 else [getattr(value, "dtype", None)]
        nullable = [type(getattr(dtype, "na_value", None)).__name__ == "NAType" for dtype in dtypes]
        if not any(nullable):
            return False
        columns = value.iloc[:, nullable] if value.ndim == 2 else value
        return bool(np.asarray(columns.isna()).any())
    if not _is_from(value, "pyarrow", "polars"):
        return False
    if hasattr(type(value), "get_columns"):
        return any(map(_holds_nulls, value.get_columns()))
    if hasattr(type(value), "itercolumns"):
        return any(map(_holds_nulls, value.itercolumns()))
    if not hasattr(value, "__array__"):
        return False
    if _is_from(value, "pyarrow"):
        return bool(getattr(value, "null_count", 0))
    # The nulls of a Polars array column lie inside its rows.
    return bool((value.explode() if hasattr(value.dtype, "shape") else value).null_count())


def check_unmasked(value: object) -> None:
    if hasattr(type(value), "filled") and hasattr(value, "mask"):
        raise TypeError(
            f"a {type(value).__name__} carries a mask, which would be ignored; pass .filled(...)"
        )


def _check_readable(value: Any) -> None:
    kind = type(value)
    if kind in _PLAIN_TYPES or isinstance(value, np.generic):
        return
    if kind is list or kind is tuple:
        if not _PLAIN_TYPES.issuperset(map(type, value)):
            for item in value:
                _check_readable(item)
        return
    check_unmasked(value)
    if hasattr(kind, "__dask_graph__") and value.__dask_graph__() is not None:
        raise TypeError(
            f"a {kind.__name__} backed by Dask would be computed whole; pass the Dask array "
            "itself (.data for xarray, .to_dask_array() for a Dask frame)"
        )
    if _holds_nulls(value):
        raise TypeError(
            f"this {kind.__name__} holds nulls, which would be misread; fill or drop them first "
            "(.fill_null(...), .fillna(...))"
        )
    if _is_from(value, "xarray") and hasattr(kind, "data"):
        _check_readable(value.data)


def has_units(value: Any) -> bool:
    """Whether it is a quantity of Pint, Astropy or their like, bare or inside xarray."""
    if type(value) in _PLAIN_TYPES:
        return False
    if type(value) in (list, tuple):
        return not _PLAIN_TYPES.issuperset(map(type, value)) and any(map(has_units, value))
    if _is_from(value, "xarray") and hasattr(type(value), "data"):
        return has_units(value.data)
    return any("Unit" in type(getattr(value, name, None)).__name__ for name in ("unit", "units"))


def as_array(value: Any) -> Array:
    """View a value as a plain ndarray, without a copy wherever NumPy can."""
    if type(value) is ndarray:
        return value
    if is_dask_array(value) or getattr(value, "_over_dask", None) is True:
        raise DaskOperand
    try:
        _check_readable(value)
    except RecursionError:
        raise ValueError(f"this {type(value).__name__} is nested too deeply for an array") from None
    array = np.asarray(value)
    if array.ndim == 0 and array.dtype == object and array[()] is value:
        remedy = ".toarray()" if hasattr(value, "toarray") else "an array, a list or a NumPy scalar"
        raise TypeError(f"NumPy cannot read a {type(value).__name__} as an array; pass {remedy}")
    return array


def as_array_or_number(value: Any) -> Any:
    """As as_array, but a Python number stays one, so that it can take its partner's dtype."""
    return value if type(value) in WEAK_TYPES else as_array(value)
