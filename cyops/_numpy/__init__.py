"""NumPy's own functions on the kernels, for `lazy` and for `fuse`: one `Record` for each."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

from .._errors import Declined
from .._graph.errstate import ASKS_FOR_ERRORS, error_state, wants_errors
from . import counting, elementwise, fresh, harmless, masks, reductions, statistics, writes
from .given import Reply, is_over_dask
from .records import Record

# By NumPy's function, or by the name of a method of an array or a ufunc.
RECORDS: dict[object, Record] = {
    callee: record
    for module in (harmless, counting, elementwise, fresh, masks, reductions, statistics, writes)
    for callee, record in module.RECORDS.items()
}
_BLANK = Record()


def record_of(callee: object) -> Record:
    return RECORDS.get(callee, _BLANK)


def has_handler(callee: object) -> bool:
    return record_of(callee).handler is not None


@lru_cache(maxsize=256)
def _misfit(handler: Callable[..., Reply], n_args: int, keywords: tuple[str, ...]) -> str:
    """Why a handler has no parameters for such arguments, if it has not."""
    try:
        inspect.signature(handler).bind(*range(n_args), **dict.fromkeys(keywords))
    except TypeError as refusal:
        return f"its kernel does not take these arguments: {refusal}"
    return ""


def answer(callee: object, args: Sequence[object], kwargs: Mapping[str, object]) -> Reply:
    handler = RECORDS.get(callee, _BLANK).handler
    if handler is None:
        raise Declined("it has no kernel")
    if wants_errors(error_state()) and not any(map(is_over_dask, args)):
        raise Declined(ASKS_FOR_ERRORS)
    try:
        return handler(*args, **kwargs)
    except TypeError:
        if reason := _misfit(handler, len(args), tuple(kwargs)):
            raise Declined(reason) from None
        raise
