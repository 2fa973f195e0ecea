"""NumPy's own functions on the kernels, for `lazy` and for `fuse`.

A handler has the parameters of NumPy's function, and turns them into nodes or into a request to an
op. It gives NumPy's result, or a node where that may still wait. Otherwise it raises `Declined`
before it has written anything, and the caller lets NumPy answer.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from .._expr.errstate import error_state, wants_errors
from . import counting, elementwise, masks, reductions, statistics, writes
from .arguments import Declined, is_over_dask

# By NumPy's function, or by the name of a method of an array or a ufunc.
HANDLERS: dict[object, Callable[..., Any]] = {
    key: handler
    for module in (counting, elementwise, masks, reductions, statistics, writes)
    for key, handler in module.HANDLERS.items()
}


def _keywords_of(handler: Any) -> frozenset[str]:
    code = getattr(handler, "func", handler).__code__
    return frozenset(
        code.co_varnames[code.co_posonlyargcount : code.co_argcount + code.co_kwonlyargcount]
    )


_KEYWORDS = {key: _keywords_of(handler) for key, handler in HANDLERS.items()}


def answer(key: object, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    if key not in HANDLERS:
        raise Declined("it has no kernel")
    if kwargs and not _KEYWORDS[key].issuperset(kwargs):
        raise Declined(f"no kernel takes {min(kwargs.keys() - _KEYWORDS[key])}=")
    if wants_errors(error_state()) and not any(map(is_over_dask, args)):
        raise Declined("np.errstate asks for floating-point errors, which only NumPy reports")
    return HANDLERS[key](*args, **kwargs)
