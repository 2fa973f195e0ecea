import zlib

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

from cyops import _runtime
from tests.support.engines import ENGINES, TIERS, running_on

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(params=ENGINES)
def engine(request):
    """Run the test on every SIMD tier, with one thread and with several on tiny tiles."""
    with running_on(**ENGINES[request.param]):
        yield ENGINES[request.param]


@pytest.fixture(params=TIERS)
def tier(request):
    """Run the test on every SIMD tier."""
    with _runtime.forced(simd=request.param):
        yield request.param


@pytest.fixture(params=[(None, 1), (3, 4)], ids=["default-team", "team-of-3"])
def default_tiles(request, tier):
    """Run a test of large arrays on every tier, with the tiles that users get."""
    threads, streams = request.param
    with running_on(simd=tier, threads=threads, streams=streams):
        yield


@pytest.fixture
def rng(request):
    """Give a generator seeded by the test's name: each test repeats itself, and no other."""
    return np.random.default_rng(zlib.crc32(request.node.name.encode()))
