"""Labels that another thread rewrites may spoil a result, but never the memory around it."""

import contextlib
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import cyops
from cyops import _runtime, lazy
from tests.support.isolation import run_function


def reduce_by_changing_labels(labels):
    x, rows = np.ones(labels.size, np.float32), labels[:256, None]
    calls = [
        lambda: cyops.describe(x, by=labels, groups=1000),
        lambda: cyops.argmax(x, by=labels),
        lambda: cyops.sum(x, by=(labels, labels[::-1]), groups=(1000, 10)),
        lambda: cyops.median(x, by=labels, groups=1000),
        lambda: cyops.quantile(x.reshape(256, -1), [0.1, 1], 0, by=rows, groups=1000),
        lambda: cyops.std(x.reshape(256, -1), 0, by=rows, groups=1000),
        lambda: np.bincount(lazy(labels.view(np.uint16))),
        lambda: np.histogram(lazy(labels), 100, (0, 1000)),  # which is never left to NumPy
        lambda: np.unique_inverse(lazy(labels)),
    ]
    for call in calls:
        with contextlib.suppress(ValueError, RuntimeError):  # a label beyond; a changed operand
            call()
    with contextlib.suppress(ValueError):
        assert 0 <= cyops.count_nonzero(True, by=labels, groups=1000).sum() <= labels.size


def call_while_the_labels_change():
    sys.setswitchinterval(1e-4)
    rng, labels = np.random.default_rng(0), np.zeros(2**17, np.int64)
    patterns = [rng.integers(-1, n, labels.size) for n in (0, 1, 5, 1000)]
    patterns += [np.where(patterns[-1] == 7, wild, 0) for wild in (2**40, -(2**63), 2**31)]
    done = threading.Event()

    def keep_rewriting():
        while not done.is_set():
            for pattern in patterns:
                labels[:] = pattern

    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(keep_rewriting)
        try:
            for tier in cyops.get_config()["simd_available"]:
                for threads in (1, 2):
                    with _runtime.forced(simd=tier, threads=threads):
                        reduce_by_changing_labels(labels)
        finally:
            done.set()
        writer.result()


def test_another_thread_rewrites_the_labels():
    run_function(call_while_the_labels_change)
