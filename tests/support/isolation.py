"""Runs code in a new Python, so that a crash or a hang fails one test and spoils no other."""

import contextlib
import ctypes
import os
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import psutil
import pytest

import cyops
from cyops._kernels.engine import teams

IS_SANITIZED = "asan" in os.environ.get("LD_PRELOAD", "")
TIME_LIMIT = 600 if IS_SANITIZED else 120
_IMPORT_PATH = (Path(cyops.__file__).parents[1], Path(__file__).parents[2])

needs_posix = pytest.mark.skipif(os.name != "posix", reason="relies on POSIX")
needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="relies on Linux")
needs_openmp = pytest.mark.skipif(not cyops.get_config()["openmp"], reason="built without OpenMP")
needs_plain_malloc = pytest.mark.skipif(IS_SANITIZED, reason="ASan reserves and holds back memory")


def python(*arguments, **variables):
    """Return what Python prints. It must succeed, in an environment without our own settings."""
    settings = ("OMP_", "KMP_", "CYOPS_")  # importing scikit-learn sets some for LLVM's runtime
    environment = {k: v for k, v in os.environ.items() if not k.startswith(settings)}
    environment["PYTHONPATH"] = os.pathsep.join(map(str, _IMPORT_PATH))
    environment["OPENBLAS_NUM_THREADS"] = "1"
    with subprocess.Popen(
        [sys.executable, "-P", "-X", "faulthandler", *arguments],
        env=environment | variables,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        process_group=0 if os.name == "posix" else None,
    ) as process:
        # A second at a time, so that time spent suspended does not count.
        for _ in range(TIME_LIMIT):
            with contextlib.suppress(subprocess.TimeoutExpired):
                output, errors = process.communicate(timeout=1)
                break
        else:
            if os.name == "posix":
                os.killpg(process.pid, signal.SIGKILL)  # a forked child may be the one that hangs
            process.kill()
            pytest.fail(f"no end within {TIME_LIMIT} s:\n{''.join(process.communicate())}")
    assert process.returncode == 0, f"exit status {process.returncode}:\n{output}{errors}"
    return output.strip()


def run_code(code, **variables):
    return python("-c", textwrap.dedent(code), **variables)


def run_function(function, *args, **variables):
    """Call a module-level function, which holds the test's assertions."""
    name = function.__name__
    run_code(f"from {function.__module__} import {name}; {name}(*{args!r})", **variables)


def in_forked_child(function):
    if (pid := os.fork()) == 0:
        try:
            function()
        except BaseException:
            sys.excepthook(*sys.exc_info())
            os._exit(1)
        os._exit(0)
    assert os.waitpid(pid, 0)[1] == 0, "the forked child failed"


def live_threads():
    return psutil.Process().num_threads()


def openmp_library():
    """Return the path of the OpenMP runtime that cyops is bound to."""

    class SymbolInfo(ctypes.Structure):
        _fields_ = [("path", ctypes.c_char_p), ("rest", ctypes.c_void_p * 3)]

    symbol, info = ctypes.CDLL(teams.__file__).omp_get_max_threads, SymbolInfo()
    assert ctypes.CDLL(None).dladdr(symbol, ctypes.byref(info))
    return info.path.decode()


def status_bytes(field):
    """Return one of the sizes in /proc/self/status."""
    after = Path("/proc/self/status").read_text().partition(f"{field}:")[2]
    return 1024 * int(after.split()[0])
