"""Calling twice and comparing: one way to take an outcome, and one way to compare results.

`assert_alike` walks two results and holds each pair of arrays to some rules. A rule is a function
of `(actual, expected)` that asserts. What a frontend promises is its choice of rules, made in
`differential`, `numpy_calls`, `fused_calls` and `frontends/lazy/twins`. Only NumPy is needed.
"""

import contextlib
import warnings
from typing import NamedTuple

import numpy as np

from tests.support import arrays


class Outcome(NamedTuple):
    result: object = None
    error: Exception | None = None


def outcome(function, /, *args, **kwargs):
    """What the call gives or raises. Its warnings are ignored."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return Outcome(result=function(*args, **kwargs))
    except Exception as error:
        return Outcome(error=error)


@contextlib.contextmanager
def noting(describe):
    """Add what `describe()` says to any failure."""
    try:
        yield
    except Exception as error:
        error.add_note(describe())
        raise


def assert_alike(actual, expected, rule, *more_rules):
    """Check types and nesting. Arrays and NumPy's scalars obey the rules, and the rest is equal."""
    assert type(actual) is type(expected), f"got {actual!r}, expected {expected!r}"
    rules = (rule, *more_rules)
    if isinstance(expected, np.ndarray | np.generic):
        for each in rules:
            each(actual, expected)
    elif isinstance(expected, tuple | list):
        assert len(actual) == len(expected), f"got {actual!r}, expected {expected!r}"
        for pair in zip(actual, expected, strict=True):
            assert_alike(*pair, *rules)
    elif isinstance(expected, dict):
        assert list(actual) == list(expected), f"got {actual!r}, expected {expected!r}"
        assert_alike(list(actual.values()), list(expected.values()), *rules)
    elif isinstance(expected, slice):
        assert_alike(*((s.start, s.stop, s.step) for s in (actual, expected)), *rules)
    elif isinstance(expected, float) and expected != expected:
        assert actual != actual, f"got {actual!r}, expected nan"
    else:
        assert actual == expected, f"got {actual!r}, expected {expected!r}"


def assert_exact(actual, expected, *, any_nan=False):
    """Check that `actual` is a proper result of an op, equal to `expected` in every bit."""
    assert_alike(actual, expected, proper_layout, same_bits(any_nan))


# Rules for values


def same_bits(any_nan=False):
    """With `any_nan`, one NaN is as good as another."""

    def rule(actual, expected):
        pair = (x if isinstance(x, np.ndarray) else np.asarray(x) for x in (actual, expected))
        arrays.assert_same_values(*pair, any_nan=any_nan)

    return rule


def precision(dtype):
    return 2.0**-7 if dtype.name == "bfloat16" else float(np.finfo(dtype).eps)


def is_inexact(dtype):
    return dtype.kind in "fc" or dtype.name == "bfloat16"


def same_values(roundings=0, terms=0):
    """Floats may be off by a few roundings, and differ in byte order and in the sign of zero.

    The roundings are of each item's own size. A sum that cancels may name that of its `terms` too.
    """

    def rule(actual, expected):
        if not is_inexact(expected.dtype):
            arrays.assert_same_values(*(np.array(x, x.dtype) for x in (actual, expected)))
            return
        assert (actual.dtype.name, actual.shape) == (expected.dtype.name, expected.shape)
        slack = roundings * precision(expected.dtype)
        with np.errstate(all="ignore"):
            a, b = (np.asarray(each).astype(np.clongdouble) for each in (actual, expected))
            is_right = (a == b) | (np.isnan(a) & np.isnan(b))
            is_right |= np.isfinite(b) & (abs(a - b) <= slack * (terms + abs(b)))
        assert is_right.all(), f"got {a[~is_right][:5]}, expected {b[~is_right][:5]}"

    return rule


# Rules for memory


def proper_layout(actual, _):
    """What an op promises of a new array."""
    if isinstance(actual, np.ndarray):
        assert actual.flags.c_contiguous, f"not C-contiguous: strides {actual.strides}"
        assert actual.flags.writeable and actual.flags.aligned, f"flags {actual.flags}"
        assert actual.dtype.isnative, f"not in native byte order: {actual.dtype}"


def _order(array):
    axes = [axis for axis in range(array.ndim) if array.shape[axis] > 1]
    return sorted(axes, key=lambda axis: -abs(array.strides[axis])) if array.size else []


def same_layout(actual, expected):
    """The order of the bytes and of the axes, and whether it may be written."""
    assert actual.dtype == expected.dtype, f"dtype {actual.dtype}, expected {expected.dtype}"
    if isinstance(expected, np.ndarray):
        assert _order(actual) == _order(expected), f"{actual.strides}, expected {expected.strides}"
        assert actual.flags.writeable == expected.flags.writeable
