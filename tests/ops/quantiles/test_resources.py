"""A quantile copies little, stays in bounds, and ends whatever happens to its input."""

import contextlib
import functools
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import cyops
from cyops import _runtime
from tests.support import arrays
from tests.support.awkward import AWKWARD
from tests.support.fences import ENDS, fenced
from tests.support.isolation import run_function
from tests.support.memory import peak_bytes
from tests.support.twice import assert_exact

Q = [0.25, 0.5, 0.75]


@pytest.mark.parametrize("pattern", ["random", "sorted", "mostly-ties", "spikes"])
def test_memory_is_an_eighth_of_the_input(rng, pattern):
    x = AWKWARD[pattern](rng, 2**22).astype(np.float64)
    for lanes, axis in ((x, None), (x.reshape(-1, 4), 0), (x.reshape(-1, 2048), 1)):
        call = functools.partial(cyops.quantile, lanes, Q, axis, nan="omit")
        assert peak_bytes(call, threads=2) <= x.nbytes // 8


@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.float64])
def test_inputs_against_a_guard_page(engine, rng, dtype):
    for shape in ((67, 3), (17, 19), (2, 131), (3001, 3)):
        x, mask = arrays.draw(rng, shape, dtype, special=False), arrays.hits(rng, shape)
        for end in ENDS:
            values, where = fenced(x, end), fenced(mask, end)
            for axis in (None, 0, 1):
                assert_exact(cyops.median(values, axis), cyops.median(x, axis))
                actual = cyops.median(values, axis, where=where)
                assert_exact(actual, cyops.median(x, axis, where=mask), any_nan=True)


def rank_while_the_input_changes():
    x = np.zeros(2**16)
    ramp = np.linspace(0, 1, x.size)
    patterns = [ramp, ramp[::-1] ** 9, np.ones(x.size), np.where(ramp < 0.9, np.nan, ramp)]
    done = threading.Event()

    def keep_rewriting():
        while not done.is_set():
            for pattern in patterns:
                np.add(pattern, 0, out=x)  # AddressSanitizer's memmove would tear the floats

    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(keep_rewriting)
        try:
            for tier in cyops.get_config()["simd_available"]:
                for tile_bytes in (None, 256):
                    with _runtime.forced(simd=tier, threads=2, tile_bytes=tile_bytes):
                        for shape in ((1, -1), (16, -1), (-1, 16)):
                            with contextlib.suppress(RuntimeError):
                                found = cyops.quantile(x.reshape(shape), Q, 1, nan="omit")
                                assert not ((found < 0) | (found > 1)).any()
        finally:
            done.set()
        writer.result()


def test_another_thread_rewrites_the_input():
    run_function(rank_while_the_input_changes)
