"""The code that is known to write to no array, but for those that it is told to.

All other code may read and write anything.
"""

import inspect
from collections.abc import Callable, Iterable
from functools import lru_cache
from types import BuiltinFunctionType, FunctionType
from typing import Any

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
def targets_of(function: Callable[..., Any]) -> tuple[Place, ...]:
    """The places of the arguments that a function of NumPy's writes to."""
    try:
        names = list(inspect.signature(function).parameters)
    except ValueError:
        names = _PARAMETERS_IN_C.get(function, [])
    outs = [at for at, name in enumerate(names) if name == "out"]
    return "out", *outs, *record_of(function).writes


@lru_cache(maxsize=512)
def written_by(callee: object, n_args: int, keywords: tuple[str, ...]) -> list[Place]:
    """The places of all arguments that a harmless call may write to, and perhaps of more.

    The callee is the function, or the name of a method whose owner is the first argument.
    """

    def given(places: Iterable[Place]) -> list[Place]:
        return [at for at in places if at in keywords or at in range(n_args)]

    if type(callee) is np.ufunc:
        return given(["out", *range(callee.nin, n_args)])
    record = record_of(callee)
    if isinstance(callee, str):
        return given(["out", *range(record.first_out, n_args)])
    is_numpy = getattr(callee, "__module__", "").startswith("numpy") and not isinstance(
        callee, type
    )
    overwritten = (0, "a", "x") if given(record.overwrites_with) else ()
    return given([*targets_of(callee), *overwritten] if is_numpy else ["out"])
