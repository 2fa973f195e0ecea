"""The names that all layers annotate with."""

from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
DType: TypeAlias = np.dtype[Any]
# Its extents are ints. Above the kernels, one that is not known is None.
Shape: TypeAlias = tuple[Any, ...]
Axes: TypeAlias = tuple[int, ...]
# What a kernel reads: a program, its operands and their shape. An array stands for its own values,
# and for a hit where it is not zero.
Compiled: TypeAlias = tuple[Any, tuple[Array, ...], Shape]
Source: TypeAlias = Array | Compiled
