"""Ctrl-C stops a scan of any length."""

import functools
import operator
import signal
import time

import numpy as np
import pytest

import cyops
from cyops import lazy
from tests.safety.calls import THREADED_RESULTS, repeated, threaded_results
from tests.safety.isolation import IS_SANITIZED, run_function

SECONDS_TO_STOP = 30 if IS_SANITIZED else 1


def endless_calls():
    """Each would run for hours, and has a small result."""
    # Sliding windows, unlike a broadcast view, cannot be answered from one element.
    windows = np.lib.stride_tricks.sliding_window_view(np.zeros(2**23, np.uint8), 2**22)
    for zeros in (repeated(np.uint8(0), 2**22, 2**22), windows):
        for name in ("argwhere", "nonzero", "flatnonzero", "bounding_box"):
            yield name, zeros
        for name in ("count_nonzero", "find_first", "find_last", "is_sorted"):
            yield name, zeros
            yield name, zeros, 0
        yield "boolean_mask", zeros, lazy(zeros) > 0
    yield "first_unsorted", windows, 1
    yield "count_nonzero", functools.reduce(operator.or_, [lazy(windows) > 1.5] * 3000)
    yield "trace", np.lib.stride_tricks.as_strided(windows, (2**20, 2**21, 2**21), (1, 1, 0))
    yield "trace", repeated(0.5, 2**20, 2**19, 2**19)


def interrupt_each_call(threads):
    cyops.set_num_threads(threads)
    # Python's handler of Ctrl-C, on a timer of CPU time: a busy machine cannot fail the test.
    signal.signal(signal.SIGPROF, signal.default_int_handler)
    for name, *args in endless_calls():
        print(name, flush=True)
        started = time.process_time()
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_PROF, 0.01)
            getattr(cyops, name)(*args)
        assert time.process_time() - started < SECONDS_TO_STOP * threads, name
    assert threaded_results() == THREADED_RESULTS


@pytest.mark.parametrize("threads", [1, 2])
def test_every_family_can_be_interrupted(threads):
    run_function(interrupt_each_call, threads)
