"""A reduction makes no mask and no copy, and reads no more than it needs."""

import numpy as np
import pytest

import cyops
from cyops import lazy
from tests.support import arrays
from tests.support.kernel_calls import repeated
from tests.support.memory import peak_bytes


@pytest.mark.parametrize("layout", ["c", "swapped-unaligned-fortran"])
def test_memory_beyond_the_result_is_a_few_mebibytes(layout):
    x = arrays.arrange(np.zeros((2**12, 2**12), np.float16), layout)
    cond = (lazy(x) < 1) & (lazy(x) >= -np.arange(2**12, dtype=np.float16))
    calls = [
        lambda: cyops.sum(x),
        lambda: cyops.describe(lazy(x) * 2, 0, where=cond, nan="omit"),
        lambda: cyops.std(x[:, :1], 1, where=cond),
        lambda: cyops.argmax(x, where=cond),
        lambda: cyops.var(cond),
        lambda: cyops.all(cond, 1),
    ]
    assert [n for n, call in enumerate(calls) if peak_bytes(call, threads=2) > 6 << 20] == []


def test_short_lanes_take_little_more_than_their_results():
    x = repeated(np.float32(1), 2**20, 3)
    result_bytes = sum(field.nbytes for field in cyops.describe(x, 1))
    assert peak_bytes(lambda: cyops.describe(x, 1), threads=2) < result_bytes + (4 << 20)


@pytest.mark.parametrize("axis", [None, 0, 1])
def test_any_and_all_stop_early(axis):
    """Reading all of these would take days."""
    shape = (3, 2**48) if axis == 1 else (2**48, 3)
    ones, zeros = repeated(np.int8(1), *shape), repeated(np.int8(0), *shape)
    assert cyops.any(ones, axis).all()
    assert cyops.any(lazy(zeros) == 0, axis).all()
    assert not cyops.all(zeros, axis).any()
    assert not cyops.all(lazy(ones) > 1, axis).any()
