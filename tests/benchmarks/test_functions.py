"""Each function finds something in its data, and finds the same when fused or ported."""

from dataclasses import replace

import numpy as np
import pytest

import cyops
from benchmarks.functions import stencils
from benchmarks.harness.checking import WrongResultError, arrays_in
from benchmarks.harness.measuring import measure_function
from benchmarks.harness.sides import Library
from benchmarks.jobs import JOBS, sky
from benchmarks.suites import FUNCTIONS

from .untimed import STRICT

SCALE = 0.005
ALL = [function for suite in FUNCTIONS for function in suite.select()]


def loaded(function):
    """Its inputs are read-only, so a write that it does not declare raises."""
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
