"""NumPy's own functions on the kernels, for `lazy` and for `fuse`.

A handler has the parameters of NumPy's function, and turns them into nodes or into a request to an
op. It gives NumPy's result, or a node where that may still wait. Otherwise it raises `Declined`
before it has written anything, and the caller lets NumPy answer.
"""

from collections.abc import Callable, Mapping, Sequence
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


def answer(key: object, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    if key not in HANDLERS:
        raise Declined("it has no kernel")
    if wants_errors(error_state()) and not any(map(is_over_dask, args)):
        raise Declined(ASKS_FOR_ERRORS)
    try:
        return HANDLERS[key](*args, **kwargs)
    except TypeError as error:
        if error.__traceback__ and error.__traceback__.tb_next:  # the handler had begun
            raise
        raise Declined(f"its kernel {str(error).partition('() ')[2]}") from None
