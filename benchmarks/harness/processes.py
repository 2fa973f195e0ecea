"""What needs other processes: a busy machine, a cold import, and a place for the peers."""

import contextlib
import multiprocessing
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar
from unittest import mock

import numpy as np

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
middle = time.perf_counter()
{}
print(middle - start, time.perf_counter() - middle)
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
    op = None

    def seconds(self, folders: Sequence[Path], rounds: int) -> list[list[float]]:
        """For the build in each folder, the median times of NumPy's import and of the code."""
        command = [sys.executable, "-c", _TIME_STARTUP.format(self.name)]
        with tempfile.TemporaryDirectory() as cache:
            # An installed package has its bytecode. A first round, not counted, writes that here.
            env = os.environ | {"PYTHONPYCACHEPREFIX": cache, "PYTHONDONTWRITEBYTECODE": ""}
            times = [
                [subprocess.check_output(command, cwd=each, env=env).split() for each in folders]
                for _ in range(1 + rounds)
            ]
        return np.median(np.array(times[1:], float), axis=0).tolist()


def call_in_peer_process(function: Callable[[], T]) -> T:
    """Make the call in a new interpreter, since malloc takes its settings only at start-up."""
    with (
        mock.patch.dict(os.environ, GLIBC_TUNABLES=machine.PEER_MALLOC),
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
    ):
        return pool.submit(function).result()
