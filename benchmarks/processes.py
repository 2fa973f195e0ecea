"""A busy machine, for the tests of the thread policy."""

from .harness.processes import busy_machine

__all__ = ["busy_machine"]
