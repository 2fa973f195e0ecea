"""The functions on the kernels make no temporary of the input's size, and four stop early."""

import subprocess
import sys

import numpy as np
import numpy.ma  # np.quantile imports it on first use, which would count
import pytest

import cyops
from tests.support.memory import bytes_beyond_result

SHAPE = (2048, 4096)
# Overlapping rows, which take next to no memory themselves.
X = np.lib.stride_tricks.sliding_window_view(np.arange(sum(SHAPE) - 1, dtype="f4") % 1009, SHAPE[1])
MOMENTS, EXTREMES = ("sum", "mean", "var", "std"), ("min", "max", "argmin", "argmax")
ELEVEN = (*MOMENTS, *EXTREMES, "median", "quantile", "percentile")


def _reduction(name):
    q = [[0.25, 0.5]] if name.endswith(("quantile", "percentile")) else []
    function = getattr(np, name)
    return lambda x: function(abs(x - 3), *q)


def _narrow_a_mask(x):
    mask = np.ones(SHAPE, bool)
    mask &= x + 1 > 5
    return mask


CALLS = {
    **{nan + name: _reduction(nan + name) for name in ELEVEN for nan in ("", "nan")},
    "where(cond)": lambda x: np.where(x + 1 > 1008),
    "where": lambda x: np.where(x + 1 > 5, x * 2, 0),
    "nonzero": lambda x: np.nonzero(x + 1 > 1008),
    "flatnonzero": lambda x: np.flatnonzero(x + 1 > 1008),
    "argwhere": lambda x: np.argwhere(x + 1 > 1008),
    "count_nonzero": lambda x: np.count_nonzero(x + 1 > 5, axis=0),
    "any": lambda x: np.any(x + 1 < 0),
    "all": lambda x: np.all(x + 1 > 0, where=x > 3),
    "array_equal": lambda x: np.array_equal(x + 0, X, equal_nan=True),
    "allclose": lambda x: np.allclose(x + 0, X),
    "isclose": lambda x: np.isclose(x + 1, X),
    "isin": lambda x: np.isin(x + 1, range(0, 99, 3)),
    "clip": lambda x: np.clip(x + 1, 3, 9),
    "triu": lambda x: np.triu(x + 1),
    "tril": lambda x: np.tril(x + 1),
    "mask &= cond": _narrow_a_mask,
    "out=": lambda x: np.multiply(x + 1, 2, out=np.empty(SHAPE, "f4"), where=x > 5),
    "x.sum(where=)": lambda x: X.sum(where=x > 5),
    "x.max(where=)": lambda x: X.max(0, where=x > 5, initial=0),
    "np.mean(x, where=)": lambda x: np.mean(X, where=x > 5),
    "np.var(x, where=)": lambda x: np.var(X, 0, where=x > 5, ddof=1),
    "np.std(x, where=)": lambda x: np.std(X, 1, where=x > 5),
    "sum(dtype=)": lambda x: (x + 1).sum(dtype=np.float64),
    "cond.mean()": lambda x: (x > 5).mean(),
}


def spare_bytes(call):
    """The peak of what a call allocates beside its result."""
    return bytes_beyond_result(lambda: call(cyops.lazy(X)))


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_not_even_a_mask_is_allocated(call):
    assert spare_bytes(call) < 0.75 * X.size


def test_a_call_that_is_left_to_numpy_shows_in_that_measure():
    assert spare_bytes(lambda x: np.prod(x * 0)) > X.size


def test_four_functions_stop_early():
    """A scan of all these items would take days."""
    program = """
import sys

import numpy as np, cyops
x = cyops.lazy(np.arange(2.0**20)) + np.broadcast_to(np.arange(2.0**10)[:, None], (2**20, 2**10, 1))
assert np.any(x > 5) and not np.all(x < 5) and (x > 5).any() and not x.all()
assert not np.array_equal(x, -x) and not np.allclose(x, 0)
"""
    subprocess.run([sys.executable, "-c", program], check=True, timeout=120)


def test_a_repeated_small_call_takes_a_short_path():
    x, files = cyops.lazy(np.arange(16.0)), []
    cond = x > 3
    np.mean(x, where=cond)
    sys.setprofile(
        lambda frame, event, _: event == "call" and files.append(frame.f_code.co_filename)
    )
    try:
        np.mean(x, where=cond)
    finally:
        sys.setprofile(None)
    assert 0 < len(files) <= 16
    assert len(set(files)) <= 10
