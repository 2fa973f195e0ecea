"""The code that is known to write to no array, but for those that it is told to.

All other code may read and write anything.
"""

import inspect
from collections.abc import Iterable
from functools import lru_cache
from types import BuiltinFunctionType, FunctionType

import numpy as np

from . import RECORDS, record_of
from .records import Place

_CALLABLES = (BuiltinFunctionType, FunctionType, type, type(np.sum))
# Older NumPy gives its functions in C no signature.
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
    return is_plain_ufunc(function) or (type(function) in _CALLABLES and function in RECORDS)


def is_harmless_method(name: str | None) -> bool:
    """Of an array or a ufunc."""
    return name in RECORDS


@lru_cache(maxsize=512)
def parameters_of(callee: object) -> list[str]:
    """The names of the first positional ones. A method has those of the function with its name."""
    is_of_array = type(callee) is str and hasattr(np.ndarray, callee)
    function = getattr(np, str(callee), None) if is_of_array else callee
    if type(function) is np.ufunc:
        return ["x"] * function.nin + ["out"] * function.nout
    try:
        parameters = inspect.signature(function).parameters.values() if callable(function) else ()
    except ValueError:
        return _PARAMETERS_IN_C.get(function, [])
    return [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]


@lru_cache(maxsize=512)
def targets_of(callee: object) -> tuple[Place, ...]:
    """The places of the arguments that one of NumPy's functions or methods puts results in."""
    outs = [at for at, name in enumerate(parameters_of(callee)) if name == "out"]
    return "out", *outs, *record_of(callee).writes


@lru_cache(maxsize=512)
def written_by(callee: object, n_args: int, keywords: tuple[str, ...]) -> list[Place]:
    """The places of those among these arguments that a harmless call may write to.

    The callee is the function, or the name of a method whose owner is the first argument.
    """

    def given(places: Iterable[Place]) -> list[Place]:
        return [at for at in places if at in keywords or at in range(n_args)]

    overwritten = (0, "a", "x") if given(record_of(callee).overwrites_with) else ()
    return given([*targets_of(callee), *overwritten])
