"""Recognises other libraries' arrays by their attributes, so that none of them is imported."""

import math
from typing import Any

from .._rules.spec import Shape


def is_from(value: object, *libraries: str) -> bool:
    return any(base.__module__.partition(".")[0] in libraries for base in type(value).__mro__)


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


def check_unmasked(value: object) -> None:
    if hasattr(type(value), "filled") and hasattr(value, "mask"):
        raise TypeError(
            f"a {type(value).__name__} carries a mask, which would be ignored; pass .filled(...)"
        )


def is_dask_array(value: object) -> bool:
    return hasattr(value, "__dask_graph__") and any(
        base.__name__ == "Array" and base.__module__.startswith("dask.array")
        for base in type(value).__mro__
    )


def dask_shape(array: Any) -> Shape:
    """Dask marks an unknown extent with NaN, and the rules with None."""
    return tuple(None if math.isnan(extent) else extent for extent in array.shape)
