"""What needs other processes: a busy machine, a cold import, and a place for the peers."""

import compileall
import contextlib
import multiprocessing
import os
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import TypeVar
from unittest import mock

import cyops

from . import machine

T = TypeVar("T")

# It watches its parent, so that it ends even if the benchmark is killed outright.
_SPIN = """
import os
print(flush=True)
while os.getppid() == {parent}:
    sum(range(100_000))
"""
_TIME_IMPORT = """
import time, numpy
start = time.perf_counter()
import cyops
print(time.perf_counter() - start)
"""
_IMPORTS = 9


@contextlib.contextmanager
def busy_machine(n_processes: int | None = None) -> Iterator[list[subprocess.Popen[bytes]]]:
    """Keep other processes running: by default, one for each core that this one may use."""
    command = [sys.executable, "-c", _SPIN.format(parent=os.getpid())]
    with contextlib.ExitStack() as stack:
        spinners = []
        for _ in range(n_processes or len(machine.cores())):
            spinner = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE))
            stack.callback(spinner.kill)
            assert spinner.stdout is not None
            spinner.stdout.readline()
            spinners.append(spinner)
        yield spinners


def import_seconds() -> float:
    """What `import cyops` adds to `import numpy`: the median over new interpreters."""
    # An installed package has its bytecode, as NumPy does; a checkout may not.
    compileall.compile_dir(Path(cyops.__file__).parent, quiet=1)
    command = [sys.executable, "-c", _TIME_IMPORT]
    return statistics.median(
        float(subprocess.check_output(command, cwd=machine.CHECKOUT)) for _ in range(_IMPORTS)
    )


def call_in_peer_process(function: Callable[[], T]) -> T:
    """Make the call in a new interpreter, since malloc takes its settings only at start-up."""
    with (
        mock.patch.dict(os.environ, GLIBC_TUNABLES=machine.PEER_MALLOC),
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
    ):
        return pool.submit(function).result()
