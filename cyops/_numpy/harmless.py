"""The functions and methods that have no kernel, but across which results may stay deferred."""

import builtins
import math

import numpy as np

from .records import ADDS, MOVES, RANKS, Meaning, Record

_JOINS = MOVES._replace(mixes_values=True)
_NUMPY: dict[Meaning, str] = {
    Meaning(): """
        arange array array_split asanyarray asarray ascontiguousarray atleast_1d atleast_2d
        broadcast_arrays convolve cross dot dstack dtype einsum empty empty_like errstate
        expand_dims eye finfo gradient iinfo imag indices interp isscalar linspace meshgrid outer
        pad real result_type searchsorted split take_along_axis unravel_index
    """,
    Meaning(is_delegated=True): "cumprod prod",
    ADDS: "nancumsum",
    ADDS._replace(is_delegated=True): "cumsum",
    RANKS: "argpartition partition sort",
    RANKS._replace(is_delegated=True): "argsort",
    MOVES: """
        broadcast_to diagonal flip moveaxis ravel repeat reshape roll squeeze swapaxes tile
        transpose
    """,
    _JOINS: "append",
    _JOINS._replace(n_arrays=1): "column_stack concatenate hstack stack vstack",
}
_BUILTINS = "abs bool complex divmod float int max min pow range round slice"
_METHODS = """
    argsort conj cumsum diagonal dot flatten item prod ravel repeat reshape squeeze swapaxes
    tolist transpose view
"""
_READ_NO_VALUES = (len, isinstance, type, np.shape, np.ndim, np.size)
_WRITE_TO_FIRST = (np.fill_diagonal, np.place, np.put, np.put_along_axis)

RECORDS: dict[object, Record] = {
    **{
        getattr(np, name): Record(meaning=meaning)
        for meaning, names in _NUMPY.items()
        for name in names.split()
    },
    np.linalg.diagonal: Record(meaning=MOVES),
    **dict.fromkeys([getattr(builtins, name) for name in _BUILTINS.split()], Record()),
    **dict.fromkeys(filter(callable, vars(math).values()), Record()),
    **dict.fromkeys(set(np.sctypeDict.values()) - {np.object_}, Record()),
    **dict.fromkeys(_METHODS.split(), Record()),
    **dict.fromkeys(_WRITE_TO_FIRST, Record(writes=(0, "a", "arr"))),
    **dict.fromkeys(_READ_NO_VALUES, Record(meaning=MOVES, reads_values=False)),
    # Of a ufunc.
    "accumulate": Record(writes=(4,)),
    "at": Record(writes=(1,)),
    "outer": Record(),
}
