import functools

import numpy as np
import pytest

import cyops
from tests.support.fused_calls import defined, fused

SOURCE = """
@cyops.fuse(min_size=0)
def inner(x):
    return (x + 1).sum()

def f(x, repeats=1):
    z = x * 2
    for _ in range(repeats):
        top = np.sort(z)[-1]
    return top + inner(x)
"""


def test_each_pass_is_a_step_on_the_line_that_caused_it():
    function = defined(SOURCE)
    told = cyops.explain(function, np.ones(10**6), repeats=3)
    assert told.result == 2 + 2 * 10**6
    assert [(step.line, step.on_kernels) for step in told.steps] == [
        (8, True),
        *[(8, False)] * 3,
        (3, True),
    ]
    assert {step.file for step in told.steps} == {function.__code__.co_filename}
    assert all(bool(step.reason) != step.on_kernels for step in told.steps)
    assert 0 < sum(step.seconds for step in told.steps) <= told.seconds
    assert "sort (3 times)" in str(told)
    assert "all else" in str(told)


def test_the_costliest_lines_come_first_and_text_stays_text():
    step = cyops.explain(lambda x: x.sum(), np.ones(10**6)).steps[0]._replace(file="<b>.py")
    times = {1: [0.003], 2: [0.002, 0.002], 3: [0.001]}
    steps = [step._replace(line=line, seconds=x) for line in times for x in times[line]]
    told = cyops.Explanation(None, 0.01, tuple(steps))
    rows = [line.split()[:2] for line in str(told).split("\n")[1:4]]
    assert rows == [["<b>.py:2", "4.0"], ["<b>.py:1", "3.0"], ["<b>.py:3", "1.0"]]
    assert "&lt;b&gt;.py:2" in told._repr_html_() and "<b>" not in told._repr_html_()


@pytest.mark.parametrize("library", ["pandas", "xarray", "numpy.ma"])
def test_each_large_operation_on_a_container_is_a_step(library):
    module = pytest.importorskip(library)
    wrap = getattr(module, {"pandas": "Series", "xarray": "DataArray"}.get(library, "array"))

    def f(x):
        y = x * 2
        y += 1
        return y[y > 1].mean()

    steps = cyops.explain(f, wrap(np.ones(10**6))).steps
    assert [step.call for step in steps] == ["mul", "iadd", "gt", "getitem", "mean"]
    assert all(step.reason for step in steps if not step.on_kernels)
    assert cyops.explain(f, wrap(np.ones(9))).steps == ()


def test_it_takes_what_compare_takes():
    assert (
        cyops.explain(functools.partial(lambda x, by: x.sum() * by, by=2), np.ones(3)).result == 6
    )
    with pytest.raises(TypeError, match="explain: it takes a function"):
        cyops.explain(len, [])


def test_a_fused_function_keeps_its_size():
    def f(x):
        return x.sum()

    assert cyops.explain(f, np.ones(5)).steps == ()
    assert [step.call for step in cyops.explain(fused(f), np.ones(5)).steps] == ["sum"]


def test_an_error_passes_through_and_ends_the_recording():
    with pytest.raises(ZeroDivisionError):
        cyops.explain(lambda x: x.sum() + 1 // 0, np.ones(10**6))
    assert len(cyops.explain(lambda x: x.sum(), np.ones(10**6)).steps) == 1
