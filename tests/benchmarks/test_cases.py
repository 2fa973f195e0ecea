"""The cases are what their names say, and every side of them gives the same result."""

from dataclasses import replace

import numpy as np
import pytest

import cyops
from benchmarks.cases import traffic
from benchmarks.cases.layouts import LAYOUTS, lay_out
from benchmarks.cases.workloads import WORKLOADS, case
from benchmarks.harness.measuring import measure_case
from benchmarks.peers.numpy import LIBRARY as CLEVER_NUMPY
from benchmarks.suites import CONTESTS, SUITES

from .untimed import STRICT

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

LARGE = {chosen.name: chosen for suite in CONTESTS for chosen in suite.select()}


def shrunk(chosen):
    spec = chosen.spec
    longest = {1: 3000, 2: 60}.get(len(spec.shape), 20)
    shape = tuple(min(extent, longest) for extent in spec.shape)
    if chosen.workload.name == "std by month":
        shape = (400, 5, 6)
    groups = spec.groups and min(spec.groups, 16)
    return replace(chosen, spec=replace(spec, shape=shape, stop_at=None, groups=groups))


def test_every_op_has_a_workload():
    assert {op.name for op in cyops.list_ops()} <= {case(name, 16).op for name in WORKLOADS}


def test_a_sample_thins_the_long_sweeps_and_no_other_suite():
    whole, sample = (SUITES["layout"].select(one_in=n) for n in (1, 5))
    assert len(sample) == pytest.approx(len(whole) / 5, rel=0.25)
    assert {each.spec.layout for each in sample} == set(LAYOUTS)
    assert SUITES["targets"].select(one_in=5) == SUITES["targets"].select()


@pytest.mark.parametrize("suite", SUITES)
def test_case_names_are_unique(suite):
    names = [chosen.name for chosen in SUITES[suite].select()]
    assert len(names) == len(set(names))


@pytest.mark.parametrize("suite", ["tiny", "size", "dtype", "density", "layout", "axis"])
def test_small_cases_agree_with_numpy(suite):
    small = [chosen for chosen in SUITES[suite].select() if chosen.elements < 100_000]
    assert small
    for chosen in small:
        measure_case(STRICT, chosen)


@pytest.mark.parametrize("name", LARGE)
def test_large_cases_and_clever_numpy_idioms_agree_with_the_usual_ones(name):
    if "frame" in name:
        pytest.importorskip("pandas")
    measure_case(replace(STRICT, peers=[CLEVER_NUMPY]), shrunk(LARGE[name]))


def test_a_sweep_allows_for_the_call_and_each_lazy_operator():
    chosen, *_ = SUITES["quick"].select(texts=["abs(x-y)>t"])
    assert chosen.target.allowance == pytest.approx(4 * 1.5e-6)


@pytest.mark.parametrize("layout", [name for name in LAYOUTS if name != "contiguous"])
def test_each_layout_is_awkward(layout):
    array = lay_out(np.ones, (3, 4, 5), layout)
    assert array.shape == (3, 4, 5)
    assert not (array.flags.c_contiguous and array.flags.aligned and array.dtype.isnative)


@pytest.mark.parametrize("blocky", [False, True])
@pytest.mark.parametrize("density", [0, 0.1, 1])
def test_masks_have_their_stated_density(density, blocky):
    operands = case("flatnonzero", 10**6, density=density, blocky=blocky).operands()
    assert operands["m"].mean() == pytest.approx(density, rel=0.2)


def test_traffic_counts_whole_cache_lines():
    diagonal = traffic.band(0, 0)
    assert diagonal({"x": np.ones((512, 512))}) == 512 * traffic.CACHE_LINE
    tiny_matrices = np.ones((10**5, 3, 3), np.float32)
    assert diagonal({"x": tiny_matrices}) == pytest.approx(tiny_matrices.nbytes, rel=0.01)
