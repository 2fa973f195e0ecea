"""Lets small arrays, and the formulas that a test's helpers pass around, reach every kernel."""

import contextlib
from unittest.mock import patch

import cyops
from cyops import _runtime
from cyops._lazy import uses

TIERS = cyops.get_config()["simd_available"]
SCHEDULES = {
    "serial": {"threads": 1, "streams": 4},
    # Tiny tiles make small arrays cross many seams, and three threads share them out unevenly.
    "threaded": {"threads": 3, "tile_bytes": 256, "streams": 1},
}
ENGINES = {
    f"{tier}-{name}": {"simd": tier, **schedule}
    for tier in TIERS
    for name, schedule in SCHEDULES.items()
}


def formulas_inline():
    """As if each formula were written inside the call that uses it, and so were never computed."""
    return patch.object(uses, "_is_used_at_once", lambda: True)


@contextlib.contextmanager
def running_on(**engine):
    with _runtime.forced(**engine), formulas_inline():
        yield
