"""NumPy does the work wherever its warnings or errors are wanted, or its answer would differ."""

import warnings

import numpy as np
import pytest

from tests.support import arrays
from tests.support.fused_calls import check, defined, fused, is_on_kernels

X = np.linspace(-1, 1, 99)
WARNING = [
    *("x[x > 100].mean()", "np.log(x)", "x / 0", "x /= 0", "np.divide(1, x * 0, out=x)"),
    *("np.nanmax(x + np.nan)", "np.median(x[x > 9])", "(x * 1e308).var()", "x.std(ddof=99)"),
    *("(x + np.inf).astype(int)", "x[x > 0] = x[x > 0] / 0", "np.round(x * 1e308, 5)"),
]


@pytest.mark.parametrize("line", WARNING)
@pytest.mark.parametrize(
    "pattern", [{}, {"category": RuntimeWarning}, {"message": "(Mean|invalid|divide|over|All|Deg)"}]
)
def test_a_warning_that_is_an_error_is_raised(line, pattern):
    function = fused(defined(f"def f(x):\n    {line}"))
    with warnings.catch_warnings(action="ignore"), pytest.raises(RuntimeWarning):
        warnings.filterwarnings("error", **pattern)
        function(X.copy())


def test_other_filters_leave_the_kernels_at_work():
    function = fused(lambda x: np.log(x).mean())
    with warnings.catch_warnings(action="error"):
        assert not is_on_kernels(function, X + 2)
        with np.errstate(all="ignore"):
            assert is_on_kernels(function, X)
            with pytest.raises(RuntimeWarning, match="empty"):
                function(X[:0])
        warnings.simplefilter("ignore", RuntimeWarning)
        warnings.filterwarnings("error", "something else")
        warnings.simplefilter("error", DeprecationWarning)
        assert is_on_kernels(function, X)


@pytest.mark.parametrize("line", WARNING)
@pytest.mark.parametrize(
    "head",
    [
        "with warnings.catch_warnings(record=True, action='always') as log:",
        "with pytest.warns(RuntimeWarning) as log:",
        "with ExitStack() as s:\n        log = s.enter_context(pytest.warns(RuntimeWarning))",
        "with np.errstate(all='warn'):",
        "with ExitStack() as s:\n        s.enter_context(np.errstate(all='warn'))",
        "with np.errstate(divide='warn'), ExitStack():",
    ],
)
def test_a_block_that_asks_for_warnings_gets_them(head, line):
    source = f"def f(x, log):\n    {head}\n        {line}\n    return log"
    function = defined("from contextlib import ExitStack\nimport pytest, warnings\n" + source)
    told = []
    for each in (function, fused(function)):
        with warnings.catch_warnings(record=True, action="always") as outer:
            told.append([(str(x.message), x.filename, x.lineno) for x in each(X.copy(), outer)])
    assert told[0] == told[1] != []


def test_the_kernels_work_again_after_such_a_block():
    def f(x):
        with np.errstate(all="warn"):
            pass
        with warnings.catch_warnings(), np.errstate(divide="ignore"):
            return np.log(x)

    assert is_on_kernels(fused(f), X)


def test_a_block_asks_for_warnings_only_in_that_call():
    @fused
    def f(x, mode):
        with np.errstate(all=mode):
            return np.sqrt(x)

    assert [is_on_kernels(f, X, mode) for mode in ("warn", "ignore")] == [False, True]


def test_a_wrapper_may_ask_for_warnings():
    with pytest.warns(RuntimeWarning, match="log"):
        fused(np.errstate(all="warn")(lambda x: np.log(x)))(X)


@pytest.mark.parametrize("target", arrays.INTEGERS, ids=str)
@pytest.mark.parametrize("source", ["f2", "f4", "f8"])
def test_a_cast_of_what_fits_a_signed_type_is_numpys(engine, source, target):
    values = [-300, -1, -0.5, -129, 255.5, 300, 40_000, -40_000]
    values += [-(2.0**31), 2.0**31 - 128] * (source != "f2")
    values += [3e9] * (source != "f2" and (target.itemsize == 8 or target == np.uint32))
    values += [-1e18, 1e19] * (source != "f2" and target == np.uint64)
    x = np.repeat(np.array(values, source), 67)
    check(lambda x: x.astype(target), x)
    check(defined("def f(x, out):\n    out[x < 1] = x[x < 1]"), x, np.zeros(x.shape, target))


@pytest.mark.parametrize(
    "line",
    [
        "r = np.where(ok, t - np.datetime64(0, 'ns'), np.timedelta64(0, 'ns'))",
        "r = t > np.datetime64(5, 'ns')",
        "r = fine < t",
        "r = fine < t[0]",
        "r = np.where(ok, t, fine)",
        "r = np.isin(t, fine[:2])",
        "r = np.clip(t, fine[0], None)",
        "r = fine.max(initial=t[0])",
        "fine[~ok] = t[~ok]",
        "fine[:] = t + 0",
        "np.copyto(fine, t)",
        "np.maximum(fine, t, out=fine)",
        "r = fine + np.timedelta64(2**63 - 9, 'ns')",
        "fine += np.timedelta64(2**63 - 9, 'ns')",
        "r = (fine - fine[0] + 2**62).sum()",
        "r = (fine - fine[0] + 2**62).mean()",
    ],
)
def test_times_overflow_as_in_numpy(line):
    t = np.array(["9999-01-01", "2020-01-01", "2021-01-01"] * 20, "M8[s]")
    function = defined(f"def f(t, fine, ok, r=None):\n    {line}\n    return r")
    check(function, t, np.arange(60).astype("M8[ns]"), t < t[0], may_raise=True)


@pytest.mark.parametrize(
    "line",
    [
        "x[x < 0] = zero_d",
        "x[x < 0] += zero_d",
        "x[x < 0] = zero_d * 2",
        "x[1:] = zero_d",
        "x[zero_d > 0] = 3",
        "r = x[np.asarray(True)]",
        "r = x[np.asarray(3)]",
        "r = zero_d[x[0] < 0]",
        "zero_d[np.asarray(True)] = x.max()",
        "zero_d += x.max()",
        "zero_d[...] = x + 1",
        "r = np.where(x > 0, zero_d, x).clip(zero_d, None)",
        "r = x[x > 0] * zero_d, np.percentile(x, zero_d), np.isin(x, zero_d), np.sum(zero_d)",
        "np.putmask(x, x > 0, zero_d); np.copyto(x, zero_d, where=x < 0)",
        "r = np.histogram(x, np.asarray(3))[0], x.max(np.asarray(0)), np.round(x, np.asarray(1))",
        "e = x[:5] * 2; r = np.histogram(x, e)[1] is np.histogram2d(x, x, [e, 3])[1] is e",
        "r = np.isnan((np.append(x, np.inf) + 0j).mean().imag)",
    ],
)
def test_arrays_without_axes_and_other_corners(line):
    function = defined(f"def f(x, zero_d, r=None):\n    {line}\n    return r")
    check(function, X, np.asarray(0.5), may_raise=True)


@pytest.mark.parametrize(
    "line",
    [
        "(x > 0) > 2**63",
        "np.select([x > 1, x > 0], [x.astype('u1'), 2])",
        "type((np.ones(9, 'q') + 1).max())",
    ],
)
def test_numpys_oddities_about_integers(line):
    check(defined(f"f = lambda x: {line}"), X, may_raise=True)


def test_an_ambiguous_truth_is_reported_on_its_own_line():
    function = defined(
        "def f(x):\n    if (\n        x.size and\n        x > 0\n    ):\n        pass"
    )
    assert isinstance(check(function, X, may_raise=True), ValueError)
