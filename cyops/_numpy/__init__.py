"""NumPy's own functions on the kernels, for `lazy` and for `fuse`: one `Record` for each."""

from collections.abc import Mapping, Sequence
from typing import Any

from .._errors import Declined
from .._graph.errstate import error_state, wants_errors
from . import counting, elementwise, fresh, harmless, masks, reductions, statistics, writes
from .arguments import ASKS_FOR_ERRORS, is_over_dask
from .records import Record

# By NumPy's function, or by the name of a method of an array or a ufunc.
RECORDS: dict[object, Record] = {
    callee: record
    for module in (harmless, counting, elementwise, fresh, masks, reductions, statistics, writes)
    for callee, record in module.RECORDS.items()
}


def has_handler(callee: object) -> bool:
    return callee in RECORDS and RECORDS[callee].handler is not None


def answer(callee: object, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    handler = RECORDS[callee].handler if callee in RECORDS else None
    if handler is None:
        raise Declined("it has no kernel")
    if wants_errors(error_state()) and not any(map(is_over_dask, args)):
        raise Declined(ASKS_FOR_ERRORS)
    try:
        return handler(*args, **kwargs)
    except TypeError as error:
        if error.__traceback__ and error.__traceback__.tb_next:  # the handler had begun
            raise
        raise Declined(f"its kernel {str(error).partition('() ')[2]}") from None
