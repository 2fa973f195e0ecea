"""Turns array-likes into arrays and their facts, through the reader for their library."""

from collections.abc import Set
from typing import Any

import numpy as np
from numpy import ndarray

from .._rules.spec import Array, ArraySpec
from .checks import check, meet
from .facts import Facts, Reading, Use, box
from .foreign import check_not_over_dask, check_unmasked, dask_shape, is_dask_array, is_from
from .readers import read_container

# Their arrays may lie on disk, and be far larger than memory.
_STORES = ("zarr", "h5py", "xarray")


def read(value: Any) -> Reading:
    """View a value as a plain ndarray, without a copy wherever its library can.

    A Dask array comes back as itself.
    """
    if type(value) is ndarray:
        return value, None
    if is_dask_array(value):
        check_unmasked(value._meta)
        return value, read_container(value._meta)[1]
    array, facts = read_container(value)
    if facts is not None and facts.ranks is not None:
        facts = facts._replace(ranks=None)  # which would keep the container alive
    return array, facts


def read_for(value: Any, use: Use) -> Array:
    """Read an op's only array in the form that suits the use: for ORDER, that may be its ranks."""
    if type(value) is ndarray:
        return value
    array, facts = read_container(value)
    if facts is None:
        return array
    if use is Use.ORDER and facts.ranks is not None and (facts.rounded or facts.own_order):
        check(use, facts._replace(rounded=False, own_order=""))
        return facts.ranks()
    check(use, facts)
    return box(array, facts) if use is Use.COPY else array


def read_spec(value: Any) -> ArraySpec:
    """Describe an array-like, without reading one that is not in memory."""
    if is_dask_array(value):
        return ArraySpec(dask_shape(value), value.dtype)
    if is_from(value, *_STORES) and isinstance(getattr(value, "dtype", None), np.dtype):
        check_not_over_dask(value, type(value).__name__)
        # An item of HDF5 may itself be an array, whose axes NumPy puts last.
        return ArraySpec((*value.shape, *value.dtype.shape), value.dtype.base)
    array, facts = read_container(value)
    return ArraySpec(array.shape, object if facts is not None and facts.boxed else array.dtype)


def read_members(values: Any, x: Any, x_facts: Facts | None) -> Reading:
    """Give the values of `x.isin(values)`, flat and exact, and the facts of that condition."""
    members, facts = read_container(list(values) if isinstance(values, Set) else values)
    if facts is not None:
        if facts.large_integers and facts.ranks is not None:
            members, facts = facts.ranks(), facts._replace(large_integers=False, rounded=False)
        facts = facts._replace(axes=())
    if x.dtype.kind == "O" and members.dtype.kind in "mM":
        members = box(members, facts)
    _, members, result_facts = meet(Use.EQUAL, x, x_facts, members, facts)
    return members.ravel(), result_facts
