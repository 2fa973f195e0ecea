"""Whatever has no reader of its own: masked and sparse arrays, Zarr, HDF5, buffers, scalars."""

import datetime
from numbers import Number

import numpy as np

from ..._kernels.types import Array
from ..facts import Facts, Reading, Text
from ..foreign import check_not_over_dask, check_unmasked


def plain_array(value: object, owner: str) -> Array:
    """np.asarray, unless that would drop a mask, compute with Dask or only wrap the value."""
    check_unmasked(value, owner)
    check_not_over_dask(value, owner)
    array = np.asanyarray(value)
    if hasattr(array, "filled") and hasattr(array, "mask"):
        raise TypeError(
            f"this {owner} carries a mask, which would be ignored; pass "
            "np.asanyarray(x).filled(...)"
        )
    array = np.asarray(array)
    is_wrapped = array.ndim == 0 and array.dtype == object and array[()] is value
    if is_wrapped and not isinstance(value, Number | datetime.time):
        remedy = ".toarray()" if hasattr(value, "toarray") else "an array, a list or a NumPy scalar"
        raise TypeError(f"NumPy cannot read this {owner} as an array; pass {remedy}")
    return array


def read(value: object, owner: str) -> Reading:
    array = plain_array(value, owner)
    if array.dtype.kind in "SU" and hasattr(value, "rstrip") and isinstance(value, np.ndarray):
        return array, Facts(owner, text=Text.STRIPPED)  # a chararray, as FITS files give
    for name in ("unit", "units"):  # as unyt and its like have
        unit = getattr(value, name, None)
        if "Unit" in type(unit).__name__:
            return array, Facts(owner, unit=unit)
    return array, None
