"""What every call of an op passes through: the test for Dask arrays, and the naming of errors."""

import functools
from collections.abc import Callable, Iterable
from types import FunctionType
from typing import Any

from numpy import ndarray

from .._errors import NAMED_ERRORS, name_error
from .._expr.operands import is_over_dask

# The wrapper is written out with the op's own parameters, as dataclasses writes an __init__.
# Passing *args and **kwargs along would add a third to the time of a small call.
_WRAPPER = """
def call({parameters}):
    try:
        if {any_is_over_dask}:
            return to_dask({arguments})
        return body({all_by_position})
    except NAMED_ERRORS as error:
        name_error(body.__name__, error)
        raise
"""
_IS_OVER_DASK = "(type({0}) is not ndarray and {0} is not None and is_over_dask({0}))"
_GLOBALS = {
    "__name__": __name__,  # so that a warning points past this frame, at the user's line
    "ndarray": ndarray,
    "is_over_dask": is_over_dask,
    "NAMED_ERRORS": NAMED_ERRORS,
    "name_error": name_error,
}


@functools.cache
def _compiled(source: str) -> Any:
    """Many ops have the same parameters, and compiling shows in the time of an import."""
    return compile(source, "<cyops>", "exec")


def guarded(
    function: Callable[..., Any], arrays: Iterable[str], to_dask: Callable[..., Any]
) -> Callable[..., Any]:
    """Wrap a function whose first parameter is positional-only, and of which some take arrays."""
    code = function.__code__
    positional = code.co_varnames[: code.co_argcount]
    keywords = code.co_varnames[code.co_argcount :][: code.co_kwonlyargcount]
    parameters = [*positional, "*", *keywords] if keywords else [*positional]
    parameters.insert(code.co_posonlyargcount, "/")
    source = _WRAPPER.format(
        parameters=", ".join(parameters),
        arguments=", ".join([*positional, *(f"{name}={name}" for name in keywords)]),
        all_by_position=", ".join([*positional, *keywords]),
        any_is_over_dask=" or ".join(_IS_OVER_DASK.format(name) for name in arrays),
    )
    # A call without keywords is the only kind that Python specialises.
    without_keywords = code.replace(co_argcount=len(positional + keywords), co_kwonlyargcount=0)
    body = FunctionType(without_keywords, function.__globals__, closure=function.__closure__)
    namespace: dict[str, Any] = {**_GLOBALS, "body": body, "to_dask": to_dask}
    exec(_compiled(source), namespace)
    call = namespace["call"]
    # Python specialises a function's code for its globals, so each needs a copy of its own.
    call.__code__ = call.__code__.replace(co_name=function.__name__)
    call.__defaults__, call.__kwdefaults__ = function.__defaults__, function.__kwdefaults__
    return functools.update_wrapper(call, function)
