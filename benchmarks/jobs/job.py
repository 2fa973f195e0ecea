"""What a job consists of."""

import importlib.metadata
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

Inputs = Mapping[str, np.ndarray]
Findings = dict[str, Any]
Array = Any
"""An `ndarray`, or the lazy array that a port puts in its place."""


@dataclass(frozen=True)
class Job:
    name: str
    data: str
    """The input in words, with a field for its shape."""
    credit: str
    load: Callable[[float], Inputs]
    """Reads the data and enlarges it to about this share of its full size. This is not timed."""
    original: Callable[..., Findings]
    ported: Callable[..., Findings]
    op = None

    def describe(self, inputs: Inputs) -> str:
        first, *_ = inputs.values()
        return self.data.format(" x ".join(f"{extent:,}" for extent in first.shape))


def shipped_file(package: str, path: str) -> Path:
    """A file that came with a package, found without importing it."""
    return Path(str(importlib.metadata.distribution(package).locate_file(path)))
