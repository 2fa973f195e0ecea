"""Each function finds something in its data, and finds the same when fused or ported."""

import sys
from dataclasses import replace

import numpy as np
import pytest

import cyops
from benchmarks.functions import helpers, overhead, programs, stencils
from benchmarks.harness.checking import WrongResultError, arrays_in
from benchmarks.harness.measuring import measure_first_call, measure_function
from benchmarks.harness.results import ONE_FUNCTION
from benchmarks.harness.sides import Library
from benchmarks.jobs import JOBS, sky
from benchmarks.suites import FUNCTIONS

from .untimed import STRICT

SCALE = 0.005
ALL = [function for suite in FUNCTIONS for function in suite.select()]
BEYOND_THE_TEST_EXTRA = ("colour", "pvlib", "skimage")


def loaded(function):
    """Its inputs are read-only, so a write that it does not declare raises."""
    if any(module.startswith(BEYOND_THE_TEST_EXTRA) for module in function.needs):
        pytest.skip("it needs the bench extra")
    try:
        inputs = function.load(SCALE)
    except ModuleNotFoundError as error:
        pytest.skip(f"{error.name} is not installed")
    for array in filter(lambda x: isinstance(x, np.ndarray), inputs.values()):
        array.flags.writeable = False
    return replace(function, load=lambda _scale: inputs)


@pytest.fixture
def unfused(monkeypatch):
    monkeypatch.setattr(cyops, "fuse", lambda function: function, raising=False)


@pytest.mark.parametrize("function", ALL, ids=lambda function: function.name)
def test_every_way_gives_the_same(function, monkeypatch):
    fuse = cyops.fuse
    monkeypatch.setattr(cyops, "fuse", lambda plain: fuse(plain, min_size=0))
    function = loaded(function)
    if function.ported:
        assert all(np.any(array) for array in arrays_in(function.plain(**function.load(SCALE))))
    rows = measure_function(STRICT, function)
    assert [row.suite for row in rows] == ["test", "test-fused"][: 1 + bool(function.ported)]


def test_a_missing_package_stops_only_the_cases_that_need_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    by_name = {function.name: function for function in programs.FUNCTIONS}
    assert by_name["shallow_water"].load(SCALE)
    for measure in (measure_function, measure_first_call):
        with pytest.raises(ModuleNotFoundError):
            measure(STRICT, by_name["ride_features"], SCALE)


def test_helpers_are_set_beside_one_function_that_must_agree(unfused):
    (row,) = measure_function(STRICT, helpers.FUNCTIONS[0], SCALE)
    assert [side.library for side in row.timings] == ["cyops", "NumPy", ONE_FUNCTION]
    assert row.speedup == row.timings[2].seconds / row.seconds
    with pytest.raises(WrongResultError):
        measure_function(STRICT, replace(helpers.FUNCTIONS[0], in_one=lambda t, **_: t), SCALE)


def test_the_loop_around_a_tiny_function_stays_plain(monkeypatch):
    fused = []
    monkeypatch.setattr(cyops, "fuse", lambda plain: fused.append(plain) or plain)
    (function,) = (f for f in overhead.FUNCTIONS if f.plain is overhead.tiny_fused_function)
    assert function.caller(function.plain)(0.0, 1.5) == 3
    measure_function(STRICT, function)
    assert fused == [overhead.tiny_fused_function]


# A cyops that is slow to import, which shows that importing is timed.
STAND_IN = "import time\ntime.sleep(0.1)\nfuse = lambda plain: {}"


def test_a_first_call_is_checked_and_includes_the_import(tmp_path):
    builds = {}
    for name, fused in {"right": "plain", "wrong": "lambda **_: 0"}.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "cyops.py").write_text(STAND_IN.format(fused))
        builds[tmp_path / name] = Library(name, {})
    (function,) = (f for f in programs.FUNCTIONS if f.plain is programs.shallow_water)
    (row,) = measure_first_call(replace(STRICT, builds=builds), function, SCALE)
    assert [side.library for side in row.timings] == ["cyops", "NumPy"]
    assert list(row.beside) == ["right"]
    assert row.beside["right"] >= 0.1


def test_a_port_that_misses_one_pixel_is_refused(unfused):
    def careless(**inputs):
        findings = sky.original(**inputs)
        findings["pixels"][-1] -= 1
        return findings

    with pytest.raises(WrongResultError):
        measure_function(STRICT, replace(loaded(JOBS[0]), ported=careless))


def test_a_function_that_writes_gets_the_same_input_at_every_call(unfused):
    seen = []

    def heat(u):
        seen.append(u.tobytes())
        stencils.heat_in_place(u)

    measure_function(STRICT, replace(stencils.FUNCTIONS[1], plain=heat), SCALE)
    assert len(seen) > 3
    assert len(set(seen)) == 1


def test_compilers_that_fail_or_skip_a_write_are_left_out(unfused):
    compilers = {"right": lambda f: f, "idle": lambda _: lambda u: None, "broken": lambda _: 1 / 0}
    skipped = []
    peers = [Library(name, {}, jit=jit) for name, jit in compilers.items()]
    bench = replace(STRICT, peers=peers, on_skip=skipped.append)
    (row,) = measure_function(bench, stencils.FUNCTIONS[1], SCALE)
    assert [side.library for side in row.timings] == ["cyops", "NumPy", "right"]
    assert row.timings[2].first > 0
    assert skipped == [
        "idle on heat_in_place (WrongResultError)",
        "broken on heat_in_place (ZeroDivisionError)",
    ]
