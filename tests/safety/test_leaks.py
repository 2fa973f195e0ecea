"""Repeated calls, failing ones too, keep no memory and no references."""

import gc
import sys
import tracemalloc

import numpy as np
import pytest

import cyops
from cyops import _runtime
from tests.support import arrays
from tests.support.bad_calls import BAD_CALLS
from tests.support.differential import call
from tests.support.kernel_calls import every_call, repeated

ROUNDS = 40
# A leak of the smallest object in one call of each round would exceed this.
SLACK_BYTES = 16 * ROUNDS - 1


def references(objects):
    gc.collect()
    return [sys.getrefcount(each) for each in objects]


def memory_in_use():
    # Python's cache of attributes keeps up to 4,096 of the names that NumPy's C code looks up.
    (sys._clear_internal_caches if sys.version_info >= (3, 13) else sys._clear_type_cache)()
    gc.collect()
    return tracemalloc.get_traced_memory()[0]


def assert_no_leak(one_round, operands):
    watched = [*operands, *(x.dtype for x in operands)]
    one_round()
    before = references(watched)
    # It sees the kernels' working memory too, which comes from Python's and NumPy's allocators.
    tracemalloc.start()
    try:
        # Caches fill for a while, whereas a leak grows in every batch.
        for _ in range(6):
            start = memory_in_use()
            for _ in range(ROUNDS):
                one_round()
            if (growth := memory_in_use() - start) <= SLACK_BYTES:
                break
    finally:
        tracemalloc.stop()
    assert growth <= SLACK_BYTES
    assert references(watched) == before


@pytest.fixture(autouse=True)
def quick_collections():
    """Keep the collector off the objects of every library that other tests have imported."""
    gc.freeze()
    yield
    gc.unfreeze()


def test_a_small_leak_is_noticed():
    kept = []
    with pytest.raises(AssertionError):
        assert_no_leak(lambda: kept.append(object()), [])


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("layout", ["c", "swapped-unaligned-fortran"])
def test_calls_that_succeed(rng, layout, threads):
    calls = list(every_call(rng, (3, 9, 9), np.dtype("f4"), lambda x: arrays.arrange(x, layout)))

    def one_round():
        for each in calls:
            call(cyops, *each)

    operands = [x for each in calls for x in each if isinstance(x, np.ndarray)]
    with _runtime.forced(threads=threads, tile_bytes=256):
        assert_no_leak(one_round, operands)


def test_calls_that_fail():
    huge = repeated(1.0, 2**28, 2**28)
    calls = [(bad.error, bad.name, bad.args, bad.kwargs) for bad in BAD_CALLS]
    calls += [(MemoryError, name, (huge,), {}) for name in ("triu", "matrix_diag")]

    def one_round():
        for error, name, args, kwargs in calls:
            try:
                getattr(cyops, name)(*args, **kwargs)
            except error:
                continue
            pytest.fail(f"{name} did not raise {error}")

    assert_no_leak(one_round, [x for each in calls for x in each[2] if isinstance(x, np.ndarray)])


@pytest.mark.parametrize("op", [cyops.sum, cyops.flatnonzero, cyops.median, cyops.find_runs])
def test_calls_in_which_a_loop_of_another_library_fails(op):
    special = pytest.importorskip("scipy.special")
    poles = np.full(20_000, -1.0)

    def one_round():
        with special.errstate(all="raise"), pytest.raises(special.SpecialFunctionError):
            op(special.gamma(cyops.lazy(poles)))

    with _runtime.forced(tile_bytes=256):
        assert_no_leak(one_round, [poles])
