"""Arrays beside pages that cannot be touched, so that a stray access ends the process."""

import ctypes
import mmap

import numpy as np
from numpy.lib.array_utils import byte_bounds

PAGE = mmap.PAGESIZE
NO_ACCESS = 0
ENDS = ("low", "high")

_mprotect = ctypes.CDLL(None, use_errno=True).mprotect
_mprotect.argtypes = (ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int)


def pages(n_bytes):
    """Return zero bytes that start at a page and have their pages to themselves."""
    return np.frombuffer(mmap.mmap(-1, n_bytes, flags=mmap.MAP_PRIVATE), np.uint8)


def protect(x, access=NO_ACCESS):
    """Restrict the pages of a contiguous array that starts at a page."""
    if _mprotect(x.ctypes.data, x.nbytes, access):
        raise OSError(ctypes.get_errno(), "mprotect failed")


def fenced(x, end):
    """Copy `x`, strides and all, so that its lowest or highest byte touches a guard page."""
    low, high = byte_bounds(x) if x.size else (x.ctypes.data,) * 2
    span = high - low
    memory = pages(span + -span % PAGE + 2 * PAGE)
    protect(memory[:PAGE])
    protect(memory[-PAGE:])
    start = PAGE if end == "low" else memory.size - PAGE - span
    ctypes.memmove(memory.ctypes.data + start, low, span)
    copy = np.ndarray(x.shape, x.dtype, memory, start + x.ctypes.data - low, x.strides)
    copy.flags.writeable = x.flags.writeable
    return copy
