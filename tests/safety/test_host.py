"""A large call neither hangs nor ends the process around it, however that is set up."""

import ctypes
import importlib
import os
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import cyops
from cyops import _process, _runtime
from cyops._kernels.engine import teams
from tests.support.differential import check
from tests.support.isolation import (
    IS_SANITIZED,
    in_forked_child,
    live_threads,
    needs_linux,
    needs_openmp,
    needs_plain_malloc,
    openmp_library,
    run_code,
    run_function,
    status_bytes,
)
from tests.support.kernel_calls import THREADED_RESULTS, every_call, repeated, threaded_results

KIB, MIB = 2**10, 2**20
# Python 3.14 keeps a margin for itself, and refuses stacks much smaller than this.
SMALL_STACK_BYTES = (64 if sys.version_info < (3, 14) else 128) * KIB


def count_a_large_array():
    """It needs next to no memory."""
    assert cyops.count_nonzero(repeated(np.arange(1024), 4096, 1024)) == 4096 * 1023


def in_another_librarys_team(function):
    """Call `function` from both members of a team that cyops did not start."""
    done = []
    member = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: done.append(function()))
    ctypes.CDLL(openmp_library()).GOMP_parallel(member, None, 2, 0)
    assert len(done) == 2


def fork_and_use_openmp(fork_in_c):
    def child():
        in_another_librarys_team(os.getpid)
        assert cyops.get_num_threads() == 1
        count_a_large_array()

    if fork_in_c:
        os.fork = ctypes.PyDLL(None).fork  # which runs none of Python's hooks
    for _ in range(2):
        with _runtime.forced(threads=2):
            count_a_large_array()
        in_forked_child(child)


@needs_linux
@needs_openmp
@pytest.mark.parametrize("fork_in_c", [False, True], ids=["os.fork", "C"])
def test_a_forked_child_can_use_openmp(fork_in_c):
    run_function(fork_and_use_openmp, fork_in_c, OMP_NUM_THREADS="2")


def call_from_inside_a_team():
    def member():
        assert cyops.get_num_threads() == 1
        count_a_large_array()

    before = live_threads()
    in_another_librarys_team(member)
    assert live_threads() == before + 1


@needs_linux
@needs_openmp
def test_a_call_from_another_librarys_team_starts_no_second_one():
    run_function(call_from_inside_a_team, OMP_NUM_THREADS="3,3")


def call_after_a_subinterpreter():
    name = "_interpreters" if sys.version_info >= (3, 13) else "_xxsubinterpreters"
    interpreters = importlib.import_module(name)
    interpreters.destroy(interpreters.create())
    with _runtime.forced(threads=2, tile_bytes=256):
        for call in every_call(np.random.default_rng(0), (3, 20, 20), np.dtype("f4")):
            check(*call)
        if hasattr(os, "fork"):
            in_forked_child(count_on_two_threads)


def count_on_two_threads():
    cyops.set_num_threads(2)
    count_a_large_array()


def test_calls_after_a_subinterpreter_has_existed():
    run_function(call_after_a_subinterpreter)


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="later ones isolate it, and NumPy refuses")
@pytest.mark.skipif(os.name == "nt", reason="there, importing NumPy in one hangs")
def test_calls_inside_a_subinterpreter():
    code = """
        import _xxsubinterpreters as interpreters, os
        interpreters.run_string(interpreters.create(isolated=False), '''if True:
            import numpy, cyops
            cyops.set_num_threads(2)
            print(cyops.count_nonzero(cyops.lazy(numpy.arange(2**22)) > 1), flush=True)
        ''')
        os._exit(0)
    """
    assert run_code(code) == str(2**22 - 2)


def call_with_little_address_space(spare_bytes, threads):
    import resource

    cyops.set_num_threads(1)
    count_a_large_array()
    cyops.set_num_threads(threads)
    before = live_threads()
    old = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (status_bytes("VmSize") + spare_bytes, old[1]))
    count_a_large_array()
    assert live_threads() == before

    resource.setrlimit(resource.RLIMIT_AS, old)
    while teams.is_resting():
        time.sleep(0.05)
    count_a_large_array()
    assert live_threads() == before + threads - 1


@needs_linux
@needs_openmp
@needs_plain_malloc
@pytest.mark.parametrize(
    ("spare_bytes", "threads", "stack"),
    [(7 * MIB, 2, "8M"), (100 * MIB, 20, "8M"), (100 * MIB, 2, "200 m")],
)
def test_workers_whose_stacks_do_not_fit(spare_bytes, threads, stack):
    run_function(call_with_little_address_space, spare_bytes, threads, OMP_STACKSIZE=stack)


def call_with_no_threads_left():
    import resource

    cyops.set_num_threads(1)
    count_a_large_array()  # imports all that it needs, while the files can be read
    cyops.set_num_threads(4)
    if os.getuid() == 0:
        os.setuid(65534)  # the limit does not bind root
    resource.setrlimit(resource.RLIMIT_NPROC, (1, 1))
    with pytest.raises(RuntimeError, match="start new thread"):
        threading.Thread().start()
    count_a_large_array()


@needs_linux
def test_a_process_that_may_start_no_more_threads():
    run_function(call_with_no_threads_left)


def call_on_a_small_stack(threads):
    def every_family():
        cyops.set_num_threads(threads)
        assert threaded_results() == THREADED_RESULTS
        for tier in cyops.get_config()["simd_available"]:
            with _runtime.forced(simd=tier, threads=2):
                for call in every_call(np.random.default_rng(0), (3, 40, 40), np.dtype("f4")):
                    check(*call)

    threading.stack_size(SMALL_STACK_BYTES)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(every_family).result()


@pytest.mark.skipif(IS_SANITIZED or teams.is_checked, reason="such builds have far larger frames")
def test_many_threads_and_small_stacks():
    run_function(call_on_a_small_stack, 512, OMP_STACKSIZE="64K", OMP_WAIT_POLICY="passive")


def test_exit_while_a_daemon_thread_is_in_a_call():
    code = """
        import threading, time, numpy, cyops
        cyops.set_num_threads(2)
        endless = numpy.broadcast_to(numpy.arange(1024), (2**40, 1024))
        threading.Thread(target=cyops.count_nonzero, args=(endless,), daemon=True).start()
        time.sleep(0.1)
        print("done")
    """
    assert run_code(code) == "done"


@pytest.mark.parametrize(
    ("text", "n_bytes"), [("64", 64 * KIB), ("100B", 100), (" 2 m ", 2 * MIB), ("1.5G", 0), ("", 0)]
)
def test_stack_sizes_are_read_as_openmp_reads_them(monkeypatch, text, n_bytes):
    monkeypatch.delenv("GOMP_STACKSIZE", raising=False)
    monkeypatch.setenv("OMP_STACKSIZE", text)
    assert _process.worker_stack_bytes() == n_bytes
