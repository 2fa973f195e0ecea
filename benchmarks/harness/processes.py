"""What needs other processes: a busy machine, a cold import, and a place for the peers."""

import atexit
import contextlib
import functools
import multiprocessing
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar
from unittest import mock

from ..functions.function import Function
from . import machine
from .results import Target

T = TypeVar("T")

# It watches its parent, so that it ends even if the benchmark is killed outright.
_SPIN = """
import os
print(flush=True)
while os.getppid() == {parent}:
    sum(range(100_000))
"""
_TIME_STARTUP = """
import time
start = time.perf_counter()
import numpy as np
importing = time.perf_counter() - start
{setup}
start = time.perf_counter()
{code}
print(importing, time.perf_counter() - start)
"""
# The benchmark comes from this checkout, whichever build is timed.
_TIME_FIRST_CALL = """
import sys
sys.path.insert(0, {checkout!r})
from benchmarks.harness import first_call
del sys.path[0]
print(first_call.seconds(*{arguments!r}))
"""


@contextlib.contextmanager
def busy_machine() -> Iterator[list[subprocess.Popen[bytes]]]:
    """Keep other processes running, one for each core that this one may use."""
    command = [sys.executable, "-c", _SPIN.format(parent=os.getpid())]
    with contextlib.ExitStack() as stack:
        spinners = []
        for _ in machine.cores():
            spinner = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE))
            stack.callback(spinner.kill)
            assert spinner.stdout is not None
            spinner.stdout.readline()
            spinners.append(spinner)
        yield spinners


@dataclass(frozen=True)
class Startup:
    name: str
    """The code that a new interpreter runs once it has imported NumPy."""
    target: Target | None = None
    setup: str = ""
    """What it runs between the two, untimed."""
    op = None

    @property
    def script(self) -> str:
        """It prints the times of NumPy's import and of the code."""
        return _TIME_STARTUP.format(setup=self.setup, code=self.name)


def first_call(function: Function, scale: float, way: str) -> str:
    """A script that prints the time of the function's first call."""
    arguments = function.plain.__module__, function.name, scale, way
    return _TIME_FIRST_CALL.format(checkout=str(Path(__file__).parents[2]), arguments=arguments)


@functools.cache
def _scratch() -> Path:
    """One folder for the whole run, since SciPy and pandas take seconds to compile."""
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder)
    return Path(folder)


def printed_by(script: str, folder: Path) -> list[float]:
    """The numbers that the script prints in a new interpreter, with the cyops in the folder."""
    path = _scratch() / "script.py"  # A file, since `fuse` reads the source.
    path.write_text(script, encoding="utf-8")
    env = os.environ | {
        "PYTHONPATH": os.pathsep.join(filter(None, [str(folder), os.getenv("PYTHONPATH")])),
        # An installed package has its bytecode. A first run writes that here.
        "PYTHONPYCACHEPREFIX": str(_scratch() / "bytecode"),
        "PYTHONDONTWRITEBYTECODE": "",
    }
    done = subprocess.run([sys.executable, path], env=env, capture_output=True, text=True)
    if done.returncode:
        last_line = done.stderr.strip().rpartition("\n")[2]
        raise ChildProcessError(last_line or f"exit code {done.returncode}")
    return [float(word) for word in done.stdout.split()]


def call_in_peer_process(function: Callable[[], T]) -> T:
    """Make the call in a new interpreter, since malloc takes its settings only at start-up."""
    with (
        mock.patch.dict(os.environ, GLIBC_TUNABLES=machine.PEER_MALLOC),
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
    ):
        return pool.submit(function).result()
