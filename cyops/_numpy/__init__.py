"""NumPy's own functions on the kernels, for `lazy` and for `fuse`.

A handler has the parameters of NumPy's function, and turns them into nodes or into a request to an
op. It gives NumPy's result, or a node where that may still wait. Otherwise it raises `Declined`
before it has written anything, and the caller lets NumPy answer.
"""

import sys
from collections.abc import Callable, Mapping, Sequence
from inspect import CO_VARARGS
from typing import Any

from .._expr.errstate import error_state, wants_errors
from . import counting, elementwise, masks, reductions, statistics, writes
from .arguments import ASKS_FOR_ERRORS, Declined, is_over_dask

# By NumPy's function, or by the name of a method of an array or a ufunc.
HANDLERS: dict[object, Callable[..., Any]] = {
    key: handler
    for module in (counting, elementwise, masks, reductions, statistics, writes)
    for key, handler in module.HANDLERS.items()
}


def _parameters_of(handler: Any) -> tuple[int, frozenset[str]]:
    """How many arguments it takes by position, and which by name."""
    code = getattr(handler, "func", handler).__code__
    names = code.co_varnames[code.co_posonlyargcount : code.co_argcount + code.co_kwonlyargcount]
    n_free = code.co_argcount - len(getattr(handler, "args", ()))
    return sys.maxsize if code.co_flags & CO_VARARGS else n_free, frozenset(names)


_PARAMETERS = {key: _parameters_of(handler) for key, handler in HANDLERS.items()}


def answer(key: object, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    if key not in HANDLERS:
        raise Declined("it has no kernel")
    n_positional, keywords = _PARAMETERS[key]
    if kwargs and not keywords.issuperset(kwargs):
        raise Declined(f"no kernel takes {min(kwargs.keys() - keywords)}=")
    if len(args) > n_positional:
        raise Declined(f"no kernel takes more than {n_positional} arguments")
    if wants_errors(error_state()) and not any(map(is_over_dask, args)):
        raise Declined(ASKS_FOR_ERRORS)
    return HANDLERS[key](*args, **kwargs)
