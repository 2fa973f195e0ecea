"""Each whole job finds something in its data, and its port finds the same."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.harness.checking import WrongResultError, arrays_in
from benchmarks.harness.measuring import measure_job
from benchmarks.harness.suites import SUITES
from benchmarks.jobs import JOBS, sky

UNTIMED = SUITES["memory"]
SCALE = 0.01


def loaded(job):
    try:
        inputs = job.load(SCALE)
    except ModuleNotFoundError as error:
        pytest.skip(f"{error.name} is not installed")
    for array in inputs.values():
        array.flags.writeable = False
    return replace(job, load=lambda _scale: inputs)


@pytest.mark.parametrize("job", JOBS, ids=lambda job: job.name)
def test_the_port_agrees_with_the_original(job):
    job = loaded(job)
    found = arrays_in(job.original(**job.load(SCALE)))
    assert found
    assert all(np.any(array) for array in found)
    measure_job(UNTIMED, job)


def test_a_port_that_misses_one_pixel_is_refused():
    def careless(**inputs):
        findings = sky.original(**inputs)
        findings["pixels"][-1] -= 1
        return findings

    with pytest.raises(WrongResultError):
        measure_job(UNTIMED, replace(loaded(sky.JOB), ported=careless))
