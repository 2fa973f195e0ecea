"""Ctrl-C stops a scan of any length."""

import functools
import operator
import os
import signal
import sys
import threading
import time

import numpy as np
import pytest

import cyops
from cyops import lazy
from tests.support.engines import formulas_inline
from tests.support.isolation import IS_SANITIZED, needs_posix, run_function
from tests.support.kernel_calls import THREADED_RESULTS, repeated, threaded_results

IS_UNOPTIMIZED = "-Og" in os.environ.get("CFLAGS", "")  # as some of the slow checks build
SECONDS_TO_STOP = 30 if IS_SANITIZED or IS_UNOPTIMIZED else 1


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
    yield "describe", windows
    yield "median", windows
    yield "median", windows, 1
    yield "longest_run", windows
    yield "argmax", windows, 0
    yield "all", lazy(windows) == 0
    yield "count_nonzero", functools.reduce(operator.or_, [lazy(windows) > 1.5] * 3000)
    yield "trace", np.lib.stride_tricks.as_strided(windows, (2**20, 2**21, 2**21), (1, 1, 0))
    yield "trace", repeated(0.5, 2**20, 2**19, 2**19)


def calls_of_a_long_condition():
    """One tile of these takes milliseconds, so a task must not hold many."""
    windows = np.lib.stride_tricks.sliding_window_view(np.zeros(2**21, np.float32), 2**20)
    for zeros in (windows[: 2**16, : 2**16], windows[: 2**20, :40]):
        x = lazy(zeros)
        cond = functools.reduce(operator.or_, (x > 1.5 + n for n in range(20_000)))
        yield "count_nonzero", cond, 0
        yield "count_nonzero", cond, 1
        yield "find_last", cond, 0


@formulas_inline()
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


@formulas_inline()
def interrupt_a_long_condition():
    cyops.set_num_threads(1)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # The other thread then runs only once the kernel has begun, and has given up the GIL.
    sys.setswitchinterval(1000)
    sent = []

    def interrupt(call_began):
        call_began.wait()
        sent.append(time.process_time())
        signal.raise_signal(signal.SIGINT)

    for name, cond, axis in calls_of_a_long_condition():
        call_began = threading.Event()
        threading.Thread(target=interrupt, args=(call_began,)).start()
        with pytest.raises(KeyboardInterrupt):
            call_began.set()
            getattr(cyops, name)(cond, axis)
        assert time.process_time() - sent.pop() < SECONDS_TO_STOP / 2, (name, cond.shape, axis)


def test_a_condition_of_tens_of_thousands_of_tests_along_an_axis():
    run_function(interrupt_a_long_condition)


@needs_posix
@pytest.mark.parametrize("threads", [1, 2])
def test_every_family_can_be_interrupted(threads):
    run_function(interrupt_each_call, threads)
