"""Arrays beside pages that cannot be touched, so that a stray access ends the process."""

import ctypes
import mmap
import sys

import numpy as np
from numpy.lib.array_utils import byte_bounds

PAGE = mmap.PAGESIZE
NO_ACCESS, READ_ONLY = 0, 1  # as POSIX numbers them
ENDS = ("low", "high")

if sys.platform != "win32":
    _libc = ctypes.CDLL(None, use_errno=True)


def pages(n_bytes):
    """Return zero bytes that start at a page and have their pages to themselves."""
    return np.frombuffer(mmap.mmap(-1, n_bytes, access=mmap.ACCESS_COPY), np.uint8)


def protect(x, access=NO_ACCESS):
    """Restrict the pages of a contiguous array that starts at a page."""
    span = ctypes.c_void_p(x.ctypes.data), ctypes.c_size_t(x.nbytes)
    if sys.platform == "win32":
        mode = {NO_ACCESS: 1, READ_ONLY: 2}[access]
        if not ctypes.windll.kernel32.VirtualProtect(*span, mode, ctypes.byref(ctypes.c_ulong())):
            raise ctypes.WinError()
    elif _libc.mprotect(*span, access):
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
