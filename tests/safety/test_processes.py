"""Forked and spawned processes neither hang nor lose results."""

import multiprocessing
import threading

import pytest

import cyops
from tests.support.isolation import (
    in_forked_child,
    needs_linux,
    needs_posix,
    run_code,
    run_function,
)
from tests.support.kernel_calls import THREADED_RESULTS, threaded_results


def check_child():
    assert cyops.get_num_threads() == 1
    assert threaded_results() == THREADED_RESULTS
    cyops.set_num_threads(3)
    assert cyops.get_num_threads() == (3 if cyops.get_config()["openmp"] else 1)
    assert threaded_results() == THREADED_RESULTS


def check_child_and_grandchild():
    check_child()
    in_forked_child(check_child)


def fork_after_a_threaded_call():
    assert threaded_results() == THREADED_RESULTS
    in_forked_child(check_child_and_grandchild)
    assert threaded_results() == THREADED_RESULTS


@needs_posix
def test_fork_after_a_threaded_call():
    run_function(fork_after_a_threaded_call, OMP_NUM_THREADS="2")


def fork_during_a_threaded_call():
    done = threading.Event()

    def keep_calling():
        while not done.is_set():
            threaded_results()

    caller = threading.Thread(target=keep_calling)
    caller.start()
    try:
        for _ in range(4):
            in_forked_child(check_child)
    finally:
        done.set()
        caller.join()


@needs_posix
def test_fork_while_another_thread_is_in_a_call():
    run_function(fork_during_a_threaded_call, OMP_NUM_THREADS="2")


@needs_linux
def test_import_after_a_fork_that_followed_another_librarys_threads():
    code = """
        import ctypes, os, sys
        try:
            gomp = ctypes.CDLL("libgomp.so.1")
        except OSError:
            pass
        else:
            gomp.GOMP_parallel(ctypes.CDLL(None).getpid, None, 2, 0)
        if os.fork() == 0:
            from tests.safety.test_processes import check_child
            check_child()
            os._exit(0)
        sys.exit(os.wait()[1] != 0)
    """
    run_code(code, OMP_NUM_THREADS="2")


def use_a_pool(method):
    assert threaded_results() == THREADED_RESULTS
    with multiprocessing.get_context(method).Pool(2) as pool:
        assert pool.starmap(threaded_results, [()] * 4) == [THREADED_RESULTS] * 4


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_multiprocessing(method):
    run_function(use_a_pool, method, OMP_NUM_THREADS="2")


@needs_posix
def test_a_child_may_be_forked_while_another_thread_first_uses_a_name():
    run_code("""
        import os, sys, threading, time, warnings, cyops
        warnings.simplefilter("ignore")
        importing = threading.Event()

        class Slow:
            def find_spec(name, *_):
                if name == "cyops._lazy.expression" and not importing.is_set():
                    importing.set()
                    time.sleep(0.3)

        sys.meta_path.insert(0, Slow)
        threading.Thread(target=lambda: cyops.lazy).start()
        importing.wait()
        if (child := os.fork()) == 0:
            os._exit(cyops.count_nonzero(cyops.lazy([0, 1]) > 0) - 1)
        assert os.waitpid(child, 0)[1] == 0
    """)
