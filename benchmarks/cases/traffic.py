"""How many bytes an op cannot avoid reading, counted in whole cache lines."""

from collections.abc import Callable, Mapping

import numpy as np

CACHE_LINE = 64
_SAMPLE_ELEMENTS = 2**16

Operands = Mapping[str, np.ndarray]
ReadRule = Callable[[Operands], int]


def everything(operands: Operands) -> int:
    return sum(operand.nbytes for operand in operands.values())


def margin(operands: Operands) -> int:
    """All but the middle half of each axis: what is inside a bounding box need not be read."""
    (mask,) = operands.values()
    return mask.nbytes - mask.nbytes // 2**mask.ndim


def band(num_lower: int | None, num_upper: int | None) -> ReadRule:
    """The lines that hold a band of each contiguous square matrix. None keeps that whole side."""

    def bytes_read(operands: Operands) -> int:
        (x,) = operands.values()
        order = x.shape[-1]
        upper = np.tri(order, k=order if num_upper is None else num_upper, dtype=bool)
        below = np.tri(order, k=-order if num_lower is None else -num_lower - 1, dtype=bool)
        # The pattern repeats from matrix to matrix, so the first few stand for them all.
        sample = x.reshape(-1, order, order)[: max(1, _SAMPLE_ELEMENTS // order**2)]
        offsets = np.flatnonzero(np.broadcast_to(upper ^ below, sample.shape)) * x.itemsize
        lines = np.unique((x.ctypes.data + offsets) // CACHE_LINE).size
        return lines * CACHE_LINE * x.size // sample.size

    return bytes_read
