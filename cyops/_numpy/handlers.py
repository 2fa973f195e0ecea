"""How a handler is registered, and how it declines a call."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._expr import table
from .._expr.table import Handler


class Declined(Exception):
    """The call is one for NumPy."""


class Misread(Exception):
    """NumPy would answer wrongly, so the error that this one holds is raised."""


# An op's refusal declines too, and so does a TypeError for a keyword that a handler lacks.
_REFUSALS = (Declined, TypeError, ValueError, OverflowError)


def computed(result: Any) -> Any:
    """An op's result in memory, even if it is a Dask array."""
    if not hasattr(result, "dask"):
        return result
    values = np.asarray(result)
    return values if values.shape else values[()]


def is_time(value: Any) -> bool:
    return getattr(getattr(value, "dtype", None), "kind", None) in ("m", "M")


def declining(handler: Handler, *, computes: bool = True) -> Handler:
    """Give NotImplemented for a refusal. The handler must not have written anything by then."""

    def attempt(*args: Any, **kwargs: Any) -> Any:
        try:
            result = handler(*args, **kwargs)
        except Misread as misread:
            raise misread.args[0] from None
        except _REFUSALS as error:
            if isinstance(error, OverflowError) and any(map(is_time, args)):
                raise  # NumPy would wrap the time
            return NotImplemented
        return computed(result) if computes and hasattr(result, "dask") else result

    return attempt


def serves(function: Callable[..., Any]) -> Callable[[Handler], Handler]:
    """Register the handler of one of NumPy's functions."""

    def register(handler: Handler) -> Handler:
        table.NUMPY_FUNCTIONS[function] = declining(handler)
        return handler

    return register
