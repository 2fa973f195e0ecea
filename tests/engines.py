"""Lets small arrays, and the formulas that a test's helpers pass around, reach every kernel."""

import contextlib
from unittest.mock import patch

from cyops import _runtime
from cyops._lazy import uses


def formulas_inline():
    """As if each formula were written inside the call that uses it, and so were never computed."""
    return patch.object(uses, "_is_used_at_once", lambda: True)


@contextlib.contextmanager
def running_on(**engine):
    with _runtime.forced(**engine), formulas_inline():
        yield
