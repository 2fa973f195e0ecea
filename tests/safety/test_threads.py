"""Calls from, and beside, other Python threads."""

import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import cyops
from cyops import _runtime, lazy
from tests.differential import check
from tests.safety.calls import THREADED_RESULTS, every_call, repeated, threaded_results
from tests.safety.isolation import run_function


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


def check_results_of_a_changing_mask(mask, positions):
    rows = mask.reshape(-1, 512)
    for indices in (
        cyops.flatnonzero(mask),
        cyops.flatnonzero(lazy(mask.view(np.uint8)) > 0, limit=mask.size // 3),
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
