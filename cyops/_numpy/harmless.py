"""The functions and methods that have no kernel, but across which results may stay deferred."""

import builtins
import math

import numpy as np

from .records import Record

_NUMPY = """
    arange argpartition argsort array array_split asanyarray asarray ascontiguousarray atleast_1d
    atleast_2d broadcast_arrays broadcast_to column_stack concatenate convolve cross cumprod
    cumsum diagonal dot dstack dtype einsum empty empty_like errstate expand_dims eye finfo flip
    gradient hstack iinfo imag indices interp isscalar linspace meshgrid moveaxis nancumsum
    outer pad partition prod ravel real repeat reshape result_type roll searchsorted
    sort split squeeze stack swapaxes take_along_axis tile transpose unravel_index vstack
"""
_BUILTINS = "abs bool complex divmod float int max min pow range round slice"
_METHODS = """
    argsort conj cumsum diagonal flatten item prod ravel repeat reshape squeeze swapaxes tolist
    transpose view
"""
_READ_NO_VALUES = (len, isinstance, type, np.shape, np.ndim, np.size)
_WRITE_TO_FIRST = (np.fill_diagonal, np.place, np.put, np.put_along_axis)

RECORDS: dict[object, Record] = {
    **dict.fromkeys([getattr(np, name) for name in _NUMPY.split()], Record()),
    **dict.fromkeys([getattr(builtins, name) for name in _BUILTINS.split()], Record()),
    **dict.fromkeys(filter(callable, vars(math).values()), Record()),
    **dict.fromkeys(set(np.sctypeDict.values()) - {np.object_}, Record()),
    **dict.fromkeys(_METHODS.split(), Record()),
    **dict.fromkeys(_WRITE_TO_FIRST, Record(writes=(0, "a", "arr"))),
    **dict.fromkeys(_READ_NO_VALUES, Record(reads_values=False)),
    "dot": Record(first_out=2),
    "accumulate": Record(first_out=2),
    "outer": Record(first_out=3),
}
