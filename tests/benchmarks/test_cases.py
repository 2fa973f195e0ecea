"""The cases are what their names say, and every side of them gives the same result."""

from dataclasses import replace

import numpy as np
import pytest

import cyops
from benchmarks.cases import traffic
from benchmarks.cases.catalogue import WORKLOADS, case
from benchmarks.cases.layouts import LAYOUTS, lay_out
from benchmarks.harness.measuring import Rivals, measure
from benchmarks.harness.sides import NUMPY
from benchmarks.harness.suites import CONTESTS, SUITES

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

UNTIMED = SUITES["memory"]
LARGE = [chosen for name in CONTESTS for chosen in SUITES[name].select()]


def shrunk(chosen):
    shape = tuple(min(extent, 30) for extent in chosen.spec.shape)
    return replace(chosen, spec=replace(chosen.spec, shape=shape, stop_at=None))


def test_every_op_has_a_workload():
    assert {op.name for op in cyops.list_ops()} <= {workload.op for workload in WORKLOADS.values()}


def test_a_sample_thins_the_long_sweeps_and_no_other_suite():
    whole, sample = (SUITES["layout"].select(one_in=n) for n in (1, 5))
    assert len(sample) == pytest.approx(len(whole) / 5, rel=0.25)
    assert {each.spec.layout for each in sample} == set(LAYOUTS)
    assert SUITES["targets"].select(one_in=5) == SUITES["targets"].select()


@pytest.mark.parametrize("suite", SUITES)
def test_case_names_are_unique(suite):
    names = [chosen.name for chosen in SUITES[suite].select()]
    assert len(names) == len(set(names))


@pytest.mark.parametrize("suite", ["tiny", "size", "dtype", "density", "layout", "axis", "simd"])
def test_small_cases_agree_with_numpy(suite):
    small = [chosen for chosen in SUITES[suite].select() if chosen.elements < 100_000]
    assert small
    for chosen in small:
        measure(UNTIMED, chosen, Rivals())


@pytest.mark.parametrize("large", LARGE, ids=lambda large: large.name)
def test_clever_numpy_idioms_agree_with_the_usual_ones(large):
    if "frame" in large.workload.operands:
        pytest.importorskip("pandas")
    measure(UNTIMED, shrunk(large), Rivals([NUMPY], on_skip=pytest.fail))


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
