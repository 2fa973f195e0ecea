"""Shows that another library's array is read where it lies."""

import numpy as np

import cyops
from tests.support.memory import peak_bytes


def ascending_values():
    return np.arange(2.0**20)


def assert_read_in_place(wrapped, values):
    """`wrapped` holds `ascending_values`, in the memory of `values`."""

    def read():
        assert cyops.count_nonzero(wrapped) == values.size - 1
        assert cyops.is_strictly_increasing(wrapped)
        cyops.lazy(wrapped)

    assert peak_bytes(read) < values.nbytes // 2
    wrapper = cyops.lazy(wrapped)
    # tracemalloc cannot see a copy that the other library makes, but a copy would miss this.
    values[5] = -1
    assert cyops.flatnonzero(wrapper < 0).tolist() == [5]
