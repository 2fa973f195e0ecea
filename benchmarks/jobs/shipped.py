"""Data that comes with a package."""

import importlib.metadata
from pathlib import Path


def shipped_file(package: str, path: str) -> Path:
    """The file, found without importing its package."""
    return Path(str(importlib.metadata.distribution(package).locate_file(path)))
