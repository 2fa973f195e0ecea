"""Calls from, and beside, other Python threads."""

import operator
import signal
import sys
import sysconfig
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import cyops
from cyops import _runtime, lazy
from tests.support.differential import check
from tests.support.isolation import run_code, run_function
from tests.support.kernel_calls import THREADED_RESULTS, every_call, repeated, threaded_results


def call_from_many_threads():
    def work(seed):
        for call in every_call(np.random.default_rng(seed), (5, 100, 100), np.dtype("f4")):
            check(*call)
        return threaded_results()

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(8))) == [THREADED_RESULTS] * 8


def test_many_threads_call_at_once():
    run_function(call_from_many_threads, OMP_NUM_THREADS="2")


def be_interrupted_by_another_thread():
    # The other thread then gets the GIL only if this one gives it up of its own accord.
    sys.setswitchinterval(1000)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    zeros = repeated(np.uint8(0), 2**31, 2**31)

    def interrupt(call_began):
        call_began.wait()
        signal.raise_signal(signal.SIGINT)

    for op in (cyops.argwhere, cyops.count_nonzero, cyops.is_sorted, cyops.trace):
        call_began = threading.Event()
        threading.Thread(target=interrupt, args=(call_began,)).start()
        with pytest.raises(KeyboardInterrupt):
            call_began.set()
            op(zeros)


def test_the_gil_is_released():
    run_function(be_interrupted_by_another_thread)


@cyops.fuse(min_size=0)
def first_third_of_hits(mask):
    return cyops.flatnonzero(mask.view(np.uint8) > 0, limit=mask.size // 3)


def check_results_of_a_changing_mask(mask, positions):
    rows = mask.reshape(-1, 512)
    for indices in (
        cyops.flatnonzero(mask),
        first_third_of_hits(mask),
        np.ravel_multi_index(cyops.argwhere(rows).T, rows.shape),
        np.ravel_multi_index(cyops.nonzero(rows.T), rows.T.shape),
        cyops.boolean_mask(positions, mask),
    ):
        # A slot that was left unset or was overrun would break the order or the range.
        assert (np.diff(indices, prepend=-1, append=mask.size) > 0).all()
    assert (np.abs(cyops.where(mask, positions, -positions)) == positions).all()
    assert -1 <= cyops.find_last(mask) < mask.size
    assert -1 <= cyops.first_unsorted(mask) < mask.size
    assert all(0 <= s.start <= s.stop <= 512 for s in cyops.bounding_box(rows)[1:])


def call_while_the_input_changes():
    mask = np.zeros(2**19, bool)
    positions = np.arange(mask.size)
    patterns = [np.random.default_rng(0).random(mask.size) < share for share in (0, 1, 0.01, 0.5)]
    done = threading.Event()

    def keep_rewriting():
        while not done.is_set():
            for pattern in patterns:
                mask[:] = pattern

    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(keep_rewriting)
        try:
            for tier in cyops.get_config()["simd_available"]:
                for threads in (1, 2) * 3:
                    with _runtime.forced(simd=tier, threads=threads):
                        check_results_of_a_changing_mask(mask, positions)
        finally:
            done.set()
        writer.result()


def test_another_thread_rewrites_the_input():
    run_function(call_while_the_input_changes)


def build_and_call_from_many_threads():
    n_threads = 8
    shared = np.arange(3000)
    shared_condition = lazy(shared) >= 1000
    start = threading.Barrier(n_threads)
    sys.setswitchinterval(1e-5)

    def work(seed):
        rng = np.random.default_rng(seed)
        start.wait()
        for _ in range(60):
            # Chains of many lengths and dtypes fill any cache, and evict from it, at the same time.
            own = rng.integers(0, 50, shared.size).astype(
                rng.choice(["i1", "u2", "i8", "f4", "f8"])
            )
            cond, mask = shared_condition, shared >= 1000
            for value in rng.integers(0, 50, rng.integers(1, 12)).tolist():
                join = (operator.or_, operator.xor, operator.and_)[rng.integers(3)]
                cond, mask = join(cond, lazy(own) > value), join(mask, own > value)
            assert cyops.count_nonzero(shared_condition) == 2000
            assert np.array_equal(cyops.flatnonzero(cond), np.flatnonzero(mask))
            assert np.array_equal(cyops.where(cond, own, shared), np.where(mask, own, shared))

    with ThreadPoolExecutor(n_threads) as pool:
        list(pool.map(work, range(n_threads)))


def test_many_threads_build_expressions_at_once():
    run_function(build_and_call_from_many_threads)


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="this Python has a GIL")
def test_the_import_leaves_the_gil_off():
    code = """
        import sys, cyops
        for tier in cyops.get_config()["simd_available"]:
            with cyops._runtime.forced(simd=tier):
                print(sys._is_gil_enabled())
    """
    assert set(run_code(code).split()) == {"False"}
