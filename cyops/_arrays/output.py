"""Allocates results, and makes a caller's `out` safe to write."""

from collections.abc import Hashable
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from numpy import empty, zeros
from numpy.lib.array_utils import byte_bounds
from numpy.lib.stride_tricks import as_strided

from .._kernels.engine.space import identity_of
from .._kernels.types import Array, Axes, DType, Shape
from .foreign import check_unmasked

# Deciding exactly whether strided arrays overlap is NP-hard. Past this effort, assume they do.
_MAX_OVERLAP_WORK: Any = 100_000  # NumPy's stubs admit only -1 and 0
_last_copies = WeakValueDictionary[Hashable, Array]()


def allocate(shape: Shape, dtype: DType, zeroed: bool = False) -> Array:
    try:
        return zeros(shape, dtype) if zeroed else empty(shape, dtype)
    except (MemoryError, ValueError):  # NumPy's ValueError is for sizes beyond the address space
        raise MemoryError(f"cannot allocate a result of shape {shape} and dtype {dtype}") from None


def allocate_in_order(shape: Shape, dtype: DType, order: Axes | None) -> Array:
    """`order` lists the axes from slowest to fastest in memory."""
    if order is None:
        return allocate(shape, dtype)
    template = allocate(tuple(min(shape[axis], 2) for axis in order), dtype)
    return np.empty_like(template.transpose(np.argsort(order)), shape=shape)


def zeros_come_free(n_bytes: int) -> bool:
    """Whether np.zeros gets fresh pages of this size, rather than clear old ones on one core."""
    return n_bytes >= 32 << 20


def overlap(a: Array, b: Array) -> bool:
    try:
        return np.may_share_memory(a, b) and np.shares_memory(a, b, max_work=_MAX_OVERLAP_WORK)
    except np.exceptions.TooHardError:
        return True


def _overlaps_itself(array: Array) -> bool:
    if array.flags.forc:
        return False
    # Two items at one address first differ along some axis; shift them to index 0 before it.
    while array.ndim:
        if overlap(array[:1], array[1:]):
            return True
        array = array[0, ...]
    return False


def writable(out: object) -> Array:
    """A plain view of `out`, whose shape and dtype its rule has checked."""
    check_unmasked(out)
    view = np.asarray(out)
    if _overlaps_itself(view):
        raise ValueError(f"out overlaps itself: shape {view.shape}, strides {view.strides}")
    if not view.flags.writeable:
        raise ValueError("out is read-only")
    return view


def is_same_view(a: Array, b: Array) -> bool:
    """Whether each item of one is the item of the other at the same index."""
    return a is b or identity_of(a) == identity_of(b)


def unrepeated(array: Array) -> Array:
    """A view with each broadcast axis cut to length 1."""
    return array[(..., *(slice(None if stride else 1) for stride in array.strides))]


def n_bytes_held(array: Array) -> int:
    """What a snapshot takes. Broadcast axes and overlapping windows repeat their items."""
    start, stop = byte_bounds(array)
    n_bytes: int = unrepeated(array).nbytes
    return n_bytes if array.dtype.hasobject else min(n_bytes, stop - start)


def snapshot(array: Array) -> Array:
    """A copy that stays as small as the array's memory."""
    items, n_bytes = unrepeated(array), n_bytes_held(array)
    if n_bytes == items.nbytes:
        return np.broadcast_to(items.copy(order="K"), array.shape)
    lowest = items[tuple(slice(-1, None) if step < 0 else slice(1) for step in items.strides)]
    memory = as_strided(lowest.reshape(1).view(np.uint8), (n_bytes,), (1,)).copy()
    offset = array.ctypes.data - lowest.ctypes.data
    return np.ndarray(array.shape, array.dtype, memory, offset, array.strides)


def shared_snapshot(array: Array) -> Array:
    """One that nobody writes to. It is the last one of the same items, if they are unchanged."""
    if array.dtype.hasobject or n_bytes_held(array) < unrepeated(array).nbytes:
        return snapshot(array)
    key = identity_of(array)
    last = _last_copies.get(key)
    if last is None or last.tobytes() != unrepeated(array).tobytes():
        last = _last_copies[key] = unrepeated(array).copy(order="K")
    return np.broadcast_to(last, array.shape)


def apart_from(out: Array, array: Array) -> Array:
    """The array, or a copy of it if writing to `out` could change it."""
    return snapshot(array) if overlap(array, out) else array
