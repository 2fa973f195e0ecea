"""The code that is known to write to no array, but for those that it is told to.

All other code may read and write anything, so whatever waits is computed before it runs.
"""

import builtins
import math
from collections.abc import Sequence
from types import BuiltinFunctionType, FunctionType
from typing import Any

import numpy as np

from .._kernels.graph.gate import Display, Method, is_plain
from .._lazy.protocols import written_parameters
from .._numpy import HANDLERS
from .._numpy.arguments import ARRAYS
from .pending import Pending

_NUMPY = """
    arange argpartition argsort array array_split asanyarray asarray ascontiguousarray atleast_1d
    atleast_2d broadcast_arrays broadcast_to column_stack concatenate convolve copy cross cumprod
    cumsum diagonal dot dstack dtype einsum empty empty_like errstate expand_dims eye finfo flip
    full full_like gradient hstack iinfo imag indices interp isscalar linspace meshgrid moveaxis
    nancumsum ndim ones ones_like outer pad partition prod ravel real repeat reshape result_type
    roll searchsorted shape size sort split squeeze stack swapaxes take_along_axis tile
    transpose unravel_index vstack zeros zeros_like
"""
_BUILTINS = "abs bool complex divmod float int isinstance len max min pow range round slice type"
_FUNCTIONS = frozenset(
    {
        *(getattr(np, name) for name in _NUMPY.split()),
        *(getattr(builtins, name) for name in _BUILTINS.split()),
        *(each for each in vars(math).values() if callable(each)),
        *(each for each in np.sctypeDict.values() if each is not np.object_),
        *(each for each in HANDLERS if not isinstance(each, str)),
    }
)
_METHODS = frozenset(
    {
        *("argsort", "conj", "copy", "cumsum", "diagonal", "dot", "flatten", "item", "prod"),
        *("ravel", "repeat", "reshape", "squeeze", "swapaxes", "tolist", "transpose", "view"),
        *(each for each in HANDLERS if isinstance(each, str)),
    }
)
_CALLABLES = (BuiltinFunctionType, FunctionType, type, type(np.sum))


def _is_plain_ufunc(value: object) -> bool:
    """One from `np.frompyfunc` calls back, and has a single loop, of objects."""
    return type(value) is np.ufunc and (value.ntypes > 1 or "O" not in "".join(value.types))


def recognise(function: Any, args: tuple[Any, ...]) -> tuple[object, tuple[Any, ...]] | None:
    """A harmless function, or the name of such a method; and the arguments, after any owner."""
    if type(type(function)) is not type:  # even comparing its class could run code
        return None
    if type(function) is Method:
        return function.name, (function.owner, *args)
    owner = getattr(function, "__self__", None) if type(function) is BuiltinFunctionType else None
    if is_plain(owner) and type(owner) in ARRAYS:
        return (function.__name__, (owner, *args)) if function.__name__ in _METHODS else None
    if _is_plain_ufunc(owner):
        is_known = function.__name__ in ("reduce", "outer", "accumulate")
        return (function.__name__, (owner, *args)) if is_known else None
    is_known = _is_plain_ufunc(function) or (
        type(function) in _CALLABLES and function in _FUNCTIONS
    )
    return (function, args) if is_known else None


def written_by(key: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> list[int | str]:
    """The places of all arguments that a harmless call may write to, and perhaps of more."""
    places: list[int | str] = ["out"]
    if type(key) is np.ufunc:
        places += range(key.nin, len(args))
    elif isinstance(key, str):
        places += range(
            {"clip": 3, "dot": 2, "outer": 3, "reduce": 2, "accumulate": 2}.get(key, 1), len(args)
        )
    elif getattr(key, "__module__", "").startswith("numpy") and not isinstance(key, type):
        places += [place for parameter in written_parameters(key) for place in parameter]
        ranks = "median" in key.__name__ or key.__name__.endswith(("quantile", "percentile"))
        if (ranks and (len(args) > 3 or "overwrite_input" in kwargs)) or (
            key is np.nan_to_num and (len(args) > 1 or "copy" in kwargs)
        ):
            places += [0, "a", "x"]
    given = dict(enumerate(args)) | kwargs
    holders = (Pending, Display, tuple, np.ndarray)
    return [place for place in dict.fromkeys(places) if isinstance(given.get(place), holders)]
