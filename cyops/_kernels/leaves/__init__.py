"""The loops over one tile. Each module here is compiled once for each SIMD tier."""

from importlib import import_module
from importlib.util import find_spec

_MODULES = ("masks", "values", "statistics", "ranks", "bitwise", "labels")


def is_built(tier: str) -> bool:
    return find_spec(f"{__name__}.{_MODULES[0]}_{tier}") is not None


def install(tier: str) -> None:
    """Make every kernel use this tier's leaves."""
    for name in _MODULES:
        import_module(f"{__name__}.{name}_{tier}").install()
