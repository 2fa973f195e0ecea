"""The measurements that need other processes: a busy machine, and a cold import."""

import contextlib
import os
import statistics
import subprocess
import sys
from collections.abc import Iterator

from . import machine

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
def busy_machine() -> Iterator[list[subprocess.Popen[bytes]]]:
    """Keep as many other processes running as there are cores."""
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


def import_seconds() -> float:
    """What `import cyops` adds to `import numpy`: the median over new interpreters."""
    command = [sys.executable, "-c", _TIME_IMPORT]
    return statistics.median(
        float(subprocess.check_output(command, cwd=machine.CHECKOUT)) for _ in range(_IMPORTS)
    )
