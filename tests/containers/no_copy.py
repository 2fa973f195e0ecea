"""Shows that another library's array is read where it lies."""

import tracemalloc

import numpy as np

import cyops
from cyops import _runtime


def ascending_values():
    return np.arange(2.0**20)


def assert_read_in_place(wrapped, values):
    """`wrapped` holds `ascending_values`, in the memory of `values`."""
    tracemalloc.start()
    try:
        with _runtime.forced(threads=1):  # each thread has working memory
            assert cyops.count_nonzero(wrapped) == values.size - 1
            assert cyops.is_strictly_increasing(wrapped)
        negative = cyops.lazy(wrapped) < 0
        assert tracemalloc.get_traced_memory()[1] < values.nbytes // 2
    finally:
        tracemalloc.stop()
    # tracemalloc cannot see a copy that the other library makes, but a copy would miss this.
    values[5] = -1
    assert cyops.flatnonzero(negative).tolist() == [5]
