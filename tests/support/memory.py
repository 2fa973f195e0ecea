"""Measures what a call allocates."""

import tracemalloc

from cyops import _runtime


def _traced(function, threads):
    """Each thread has working memory of its own, so their number is fixed."""
    with _runtime.forced(threads=threads):
        tracemalloc.start()
        try:
            result = function()
            return tracemalloc.get_traced_memory()[1], result
        finally:
            tracemalloc.stop()


def peak_bytes(function, threads=1):
    """The most memory that a call holds at once."""
    return _traced(function, threads)[0]


def bytes_beyond_result(function, threads=1):
    peak, result = _traced(function, threads)
    return peak - getattr(result, "nbytes", 0)
