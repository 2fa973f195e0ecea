"""Measuring with one call for each side, which is enough to check results."""

import pytest

from benchmarks.harness.measuring import Bench
from benchmarks.harness.timing import Schedule

ONCE = Schedule(rounds=1, turn_seconds=1e-9, side_seconds=0, pools_calls=True)
STRICT = Bench("test", ONCE, on_skip=pytest.fail)
