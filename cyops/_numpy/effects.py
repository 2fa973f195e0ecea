"""The code that is known to write to no array, but for those that it is told to.

All other code may read and write anything.
"""

import builtins
import math
from collections.abc import Callable, Collection
from functools import lru_cache
from types import BuiltinFunctionType, FunctionType
from typing import Any

import numpy as np

from . import HANDLERS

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
HARMLESS_METHODS = frozenset(
    {
        *("argsort", "conj", "copy", "cumsum", "diagonal", "dot", "flatten", "item", "prod"),
        *("ravel", "repeat", "reshape", "squeeze", "swapaxes", "tolist", "transpose", "view"),
        *(each for each in HANDLERS if isinstance(each, str)),
    }
)
_CALLABLES = (BuiltinFunctionType, FunctionType, type, type(np.sum))
# Any argument of a method may be its `out`, but for those before these places.
_FIRST_TARGET = {"clip": 3, "dot": 2, "outer": 3, "reduce": 2, "accumulate": 2, "astype": 6}
_WRITE_TO_FIRST = (np.copyto, np.fill_diagonal, np.place, np.put, np.put_along_axis, np.putmask)
_PARAMETERS_IN_C: dict[object, list[str]] = {
    np.concatenate: ["arrays", "axis", "out"],
    np.dot: ["a", "b", "out"],
}


def is_plain_ufunc(value: object) -> bool:
    """One from `np.frompyfunc` calls back, and has a single loop, of objects."""
    return type(value) is np.ufunc and (value.ntypes > 1 or "O" not in "".join(value.types))


def is_harmless(function: object) -> bool:
    if type(type(function)) is not type:  # even comparing its class could run code
        return False
    return is_plain_ufunc(function) or (type(function) in _CALLABLES and function in _FUNCTIONS)


@lru_cache(maxsize=512)
def written_parameters(function: Callable[..., Any]) -> tuple[tuple[int, str], ...]:
    """The position and name of each parameter that a function of NumPy's writes to."""
    import inspect

    try:
        names = list(inspect.signature(function).parameters)
    except ValueError:  # older NumPy gives functions in C no signature
        names = _PARAMETERS_IN_C.get(function, ["dst"])
    targets = [(at, name) for at, name in enumerate(names) if name == "out"]
    return (*targets, (0, names[0])) if function in _WRITE_TO_FIRST else tuple(targets)


def written_by(key: Any, n_args: int, keywords: Collection[str]) -> list[int | str]:
    """The places of all arguments that a harmless call may write to, and perhaps of more.

    The key is the function, or the name of a method whose owner is the first argument.
    """
    places: list[int | str] = ["out"]
    if type(key) is np.ufunc:
        places += range(key.nin, n_args)
    elif isinstance(key, str):
        places += range(_FIRST_TARGET.get(key, 1), n_args)
    elif getattr(key, "__module__", "").startswith("numpy") and not isinstance(key, type):
        places += [place for parameter in written_parameters(key) for place in parameter]
        ranks = "median" in key.__name__ or key.__name__.endswith(("quantile", "percentile"))
        if (ranks and (n_args > 3 or "overwrite_input" in keywords)) or (
            key is np.nan_to_num and (n_args > 1 or "copy" in keywords)
        ):
            places += [0, "a", "x"]
    return [at for at in dict.fromkeys(places) if at in keywords or at in range(n_args)]
