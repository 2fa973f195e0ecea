"""Pint's quantities, which wrap another library's array."""

from typing import Any

from ..facts import Facts, Reading
from ..foreign import check_not_over_dask
from . import array_likes, read_container


def read(value: Any, owner: str) -> Reading:
    if not hasattr(type(value), "magnitude"):
        return array_likes.read(value, owner)
    check_not_over_dask(value, owner)
    array, facts = read_container(value.magnitude, owner)
    return array, (facts or Facts(owner))._replace(unit=value.units)
