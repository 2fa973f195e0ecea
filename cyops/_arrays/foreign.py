"""Recognises other libraries' arrays by their attributes, so that none of them is imported."""

from typing import Any, TypeAlias

from .._kernels.types import Shape
from .._rules.spec import Shaped

# These two libraries ship no types.
PandasData: TypeAlias = Any  # a frame, Series, Index or extension array
ArrowData: TypeAlias = Any  # an array, chunked array, table or record batch


def is_from(value: object, *libraries: str) -> bool:
    return any(base.__module__.partition(".")[0] in libraries for base in type(value).__mro__)


def check_unmasked(value: object, owner: str = "") -> None:
    if hasattr(type(value), "filled") and hasattr(value, "mask"):
        raise TypeError(
            f"a {owner or type(value).__name__} carries a mask, which would be ignored; "
            "pass .filled(...)"
        )


def check_not_over_dask(value: Any, owner: str) -> None:
    if hasattr(type(value), "__dask_graph__") and value.__dask_graph__() is not None:
        raise TypeError(
            f"a {owner} backed by Dask would be computed whole; pass one Dask array (.data for "
            "xarray, .to_dask_array() for a Dask frame, dask.array.stack for several)"
        )


def is_dask_array(value: object) -> bool:
    return hasattr(value, "__dask_graph__") and any(
        base.__name__ == "Array" and base.__module__.startswith("dask.array")
        for base in type(value).__mro__
    )


def dask_shape(array: Shaped) -> Shape:
    """Dask marks an unknown extent with NaN, and the rules with None."""
    return tuple(None if extent != extent else extent for extent in array.shape)
