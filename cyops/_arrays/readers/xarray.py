"""xarray's DataArray and Variable, which wrap another library's array."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..facts import Facts, Habit, Reading
from ..foreign import check_not_over_dask
from ..labels import Axis
from . import array_likes, read_container

if TYPE_CHECKING:
    from xarray import DataArray, Variable


def facts_of(value: DataArray | Variable, inner: Facts) -> Facts:
    """Those of its data, and its own. It reads no values."""
    indexes = getattr(value, "xindexes", {})
    axes = tuple(
        # Only an index that is backed by pandas has `.index`.
        Axis(dim, getattr(indexes.get(dim), "index", None), range(length))
        for dim, length in zip(value.dims, value.shape, strict=True)
    )
    return inner._replace(axes=axes, habits=Habit.SKIPS_NAN | Habit.KEYS_ARE_ORTHOGONAL)


def read(value: DataArray | Variable, owner: str) -> Reading:
    if not hasattr(type(value), "data"):
        return array_likes.read(value, owner)
    check_not_over_dask(value, owner)
    array, facts = read_container(value.data, owner)
    return array, facts_of(value, facts or Facts(owner))
