"""xarray's DataArray and Variable, which wrap another library's array."""

from typing import Any

from ..facts import Facts, Reading
from ..foreign import check_not_over_dask
from ..labels import Axis
from . import array_likes, read_container


def read(value: Any, owner: str) -> Reading:
    if not hasattr(type(value), "data"):
        return array_likes.read(value, owner)
    check_not_over_dask(value, owner)
    array, facts = read_container(value.data, owner)
    indexes = getattr(value, "xindexes", {})
    axes = tuple(
        # Only an index that is backed by pandas has `.index`.
        Axis(dim, getattr(indexes.get(dim), "index", None), range(length))
        for dim, length in zip(value.dims, array.shape, strict=True)
    )
    return array, (facts or Facts(owner))._replace(axes=axes)
