"""After a team has lost to one thread, short calls keep off it while the CPUs are taken."""

import os
import time
from pathlib import Path

import numpy as np
import pytest

import cyops
from benchmarks.processes import busy_machine
from cyops import _process
from cyops._kernels.engine import teams
from tests.safety.isolation import live_threads, needs_linux, needs_openmp, run_function


def lose_on_a_busy_machine():
    cyops.set_num_threads(2)
    with busy_machine(os.cpu_count()):
        assert not teams.is_resting(False), "load alone must not keep a team off"
        teams.record_team_gain(-5_000_000)
        time.sleep(0.1)  # well past the rest that this loss earns on an idle machine
        assert not teams.is_resting(True)
        assert teams.is_resting(False)

        before = live_threads()
        values = np.broadcast_to(np.arange(2.0**16), (2**16, 2**16))
        assert cyops.count_nonzero(values) == values.size - len(values)
        assert live_threads() == before + 1, "a long call must still get its team"


@needs_linux
@needs_openmp
def test_only_long_calls_try_a_team_again_on_a_busy_machine():
    if _process.cpu_quota() or Path("/proc/loadavg").read_text().split()[3].startswith("0/"):
        pytest.skip("a quota or a sandbox hides how many threads want to run")
    run_function(lose_on_a_busy_machine)
