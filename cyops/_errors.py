"""Declining a call, and naming an op's errors so that the code below it need not know its name."""

import numpy as np

NAMED_ERRORS = (TypeError, ValueError, OverflowError, MemoryError, RuntimeError)


class Declined(Exception):
    """The call is one for NumPy. The message says why, and perhaps what to write instead."""


def name_error(name: str, error: Exception) -> None:
    """Change the error in place, which keeps its traceback. Foreign subclasses are left alone."""
    if type(error) is np.exceptions.AxisError:
        np.exceptions.AxisError.__init__(error, error.axis, error.ndim, name)  # type: ignore[arg-type]
        error.args = (error.axis, error.ndim, name)
    elif type(error) in NAMED_ERRORS:
        if not str(error).startswith((f"{name}:", f"{name}(")):
            error.args = (f"{name}: {error}",)
    elif isinstance(error, MemoryError) or type(error).__module__.startswith("numpy"):
        # NumPy's own subclasses compose their messages, so they must be replaced.
        base = next(kind for kind in NAMED_ERRORS if isinstance(error, kind))
        raise base(f"{name}: {error}") from None


class naming:
    """Names the errors of a block. A generator would take three times as long."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, NAMED_ERRORS):
            name_error(self._name, error)
