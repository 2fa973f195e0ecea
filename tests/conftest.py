import zlib

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import cyops
from cyops import _runtime
from tests.engines import running_on

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

TIERS = cyops.get_config()["simd_available"]
SCHEDULES = {
    "serial": {"threads": 1, "streams": 4},
    # Tiny tiles make small arrays cross many seams, and three threads share them out unevenly.
    "threaded": {"threads": 3, "tile_bytes": 256, "streams": 1},
}
ENGINES = {
    f"{tier}-{name}": {"simd": tier, **schedule}
    for tier in TIERS
    for name, schedule in SCHEDULES.items()
}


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
