"""Slow checks, each a make target. See docs/checks.md."""
