"""Turns array-likes into arrays and their facts, through the reader for their library."""

from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy import ndarray

from .._kernels.types import Array
from .._rules.spec import ArraySpec, Shaped, Use
from .checks import meet
from .facts import Facts, Habit, Reading, box
from .foreign import check_not_over_dask, check_unmasked, is_dask_array, is_from
from .readers import read_container


def read(value: Any) -> Reading:
    """View a value as a plain ndarray, without a copy wherever its library can.

    A Dask array comes back as itself.
    """
    if is_dask_array(value):
        check_unmasked(value._meta)
        facts = read_container(value._meta)[1]
        return value, facts and facts._replace(ranks=None)
    return read_container(value)


def _is_written_in_place(value: Any) -> bool:
    """Whether a write to the array that was read is one that the container's library allows."""
    if is_from(value, "pint"):
        return _is_written_in_place(value.magnitude)
    if is_from(value, "xarray"):
        return _is_written_in_place(value.data)
    if isinstance(value, ndarray) or is_from(value, "torch"):
        return True
    try:
        return not memoryview(value).readonly and not is_from(value, "pandas")
    except (TypeError, ValueError, BufferError):
        return False


def read_to_keep(value: Any) -> Reading:
    """As `read`, for a wrapper that outlives the call."""
    if is_from(value, "pandas") and hasattr(type(value), "iloc"):
        # pandas writes in place unless it knows of another user of the memory.
        value = value.copy(deep=False)
    array, facts = read(value)
    if not _is_written_in_place(value):
        facts = (facts or Facts(type(value).__name__))._replace(is_detached=True)
    if is_from(value, "pandas") and not (array.flags.owndata or array.dtype.hasobject):
        interface = {**array.__array_interface__, "data": (array.ctypes.data, True)}
        array = np.asarray(SimpleNamespace(__array_interface__=interface, keeps=(array, value)))
    return array, facts and facts._replace(ranks=None)  # which would keep the container alive


def describe_stored(value: Any) -> tuple[ArraySpec, Facts | None] | None:
    """The spec of an array that may lie on disk and be far larger than memory; else None."""
    is_labelled = is_from(value, "xarray") and not getattr(value, "_in_memory", True)
    if not (is_labelled or is_from(value, "zarr", "h5py")) or not hasattr(value, "dtype"):
        return None
    owner = type(value).__name__
    check_not_over_dask(value, owner)
    # An item of HDF5 may itself be an array, whose axes NumPy puts last.
    spec = ArraySpec((*value.shape, *value.dtype.shape), value.dtype.base)
    if not is_labelled:
        return spec, None
    from .readers.xarray import facts_of

    return spec, facts_of(value, Facts(owner))


def read_members(members: Array, facts: Facts | None, x: Shaped, x_facts: Facts | None) -> Reading:
    """Give the values of `x.isin(values)`, flat and exact, and the facts of that condition."""
    if facts is not None:
        if facts.large_integers and facts.ranks is not None:
            members, facts = facts.ranks(), facts._replace(large_integers=False, rounded=False)
        facts = facts._replace(axes=(), habits=Habit.NONE)
    if x.dtype.kind == "O" and members.dtype.kind in "mM":
        members = box(members, facts)
    _, members, result_facts = meet(Use.EQUAL, x, x_facts, members, facts)
    return members.ravel(), result_facts
