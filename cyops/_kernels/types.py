"""The names that all layers annotate with."""

from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

if TYPE_CHECKING:
    from .produce.program import Program

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
DType: TypeAlias = np.dtype[Any]
# Its extents are ints. Above the kernels, one that is not known is None.
Shape: TypeAlias = tuple[Any, ...]
Axes: TypeAlias = tuple[int, ...]
# What a kernel reads: a program, its operands and their shape. An array stands for its own values,
# and for a hit where it is not zero.
Compiled: TypeAlias = tuple["Program", tuple[Array, ...], Shape]
Source: TypeAlias = Array | Compiled
