"""Calls a function twice, with lazy and with plain arguments, and compares the outcomes.

An argument that is a function of `lazy` stands for an expression, as in `differential.call`.
"""

import contextlib
import inspect
from unittest.mock import patch
from warnings import catch_warnings

import numpy as np

import cyops
from cyops._lazy import protocols
from tests.support import arrays, oracles
from tests.support.differential import describe_call


def bare(x):
    return lambda lazy: lazy(x)


def computed(x):
    """An expression with the values of x that is more than a wrapper."""
    return lambda lazy: lazy(x).astype(x.dtype.newbyteorder("="))


def tame(rng, shape, dtype, nan=0.0):
    """Small values, with many ties, on which NumPy's own arithmetic stays accurate."""
    dtype = np.dtype(dtype)
    x = rng.integers(0 if dtype.kind in "bu" else -6, 2 if dtype.kind == "b" else 7, shape)
    x = np.array(x * (1 - 0.5j) if dtype.kind == "c" else x).astype(dtype)
    if arrays.has_nan(dtype):
        x[rng.random(shape) < nan] = arrays.nan_of(dtype)
    return x


def _left_to_numpy(*_):
    raise AssertionError("the call was left to NumPy")


@contextlib.contextmanager
def on_kernels():
    """Fail if a call is left to NumPy, or gives a warning."""
    with patch.object(protocols, "call_again", _left_to_numpy), catch_warnings(action="error"):
        yield


def _plain(value):
    if not inspect.isfunction(value):
        return value
    return np.asarray(value(oracles.lazy))


def _lazy(value):
    return value(cyops.lazy) if inspect.isfunction(value) else value


def _outcome(function, build, args, kwargs, context=contextlib.nullcontext):
    with catch_warnings(action="ignore"), np.errstate(all="ignore"):
        args, kwargs = [*map(build, args)], {key: build(each) for key, each in kwargs.items()}
    if isinstance(kwargs.get("out"), np.ndarray):
        kwargs["out"] = kwargs["out"].copy()
    try:
        with catch_warnings(action="ignore"), context():
            result = function(*args, **kwargs)
    except AssertionError:
        raise
    except Exception as error:
        return error
    assert kwargs.get("out") is None or result is kwargs["out"], "`out` was not returned"
    return result


def _precision(dtype):
    return 2.0**-7 if dtype.name == "bfloat16" else float(np.finfo(dtype).eps)


def assert_alike(actual, expected, roundings=0, terms=0):
    """Check type, dtype, shape and values. Floats may be off by a few roundings.

    Those are of each item's own size. A sum that cancels may name the size of its `terms` too.
    """
    assert type(actual) is type(expected), f"got {actual!r}, expected {expected!r}"
    if isinstance(expected, Exception):
        assert str(actual) == str(expected)
    elif isinstance(expected, tuple | list):
        for pair in zip(actual, expected, strict=True):
            assert_alike(*pair, roundings, terms)
    elif not isinstance(expected, np.ndarray | np.generic):
        assert actual == expected or (actual != actual and expected != expected)
    elif expected.dtype.kind in "fc" or expected.dtype.name == "bfloat16":
        assert (actual.dtype.name, actual.shape) == (expected.dtype.name, expected.shape)
        slack = roundings * _precision(expected.dtype)
        with np.errstate(all="ignore"):
            a, b = (np.asarray(each).astype(np.clongdouble) for each in (actual, expected))
            is_right = (a == b) | (np.isnan(a) & np.isnan(b))
            is_right |= np.isfinite(b) & (abs(a - b) <= slack * (terms + abs(b)))
        assert is_right.all(), f"got {a[~is_right][:5]}, expected {b[~is_right][:5]}"
    else:
        arrays.assert_same_values(*(np.array(x, x.dtype) for x in (actual, expected)))


def twice(function, *args, roundings=0, must_be_ours=False, **kwargs):
    """With `must_be_ours`, what NumPy can answer must run on the kernels, with no warning.

    `roundings` suit the values of `tame`.
    """
    expected = _outcome(function, _plain, args, kwargs)
    is_ours = must_be_ours and not isinstance(expected, Exception)
    try:
        context = on_kernels if is_ours else contextlib.nullcontext
        assert_alike(_outcome(function, _lazy, args, kwargs, context), expected, roundings, 1)
    except AssertionError as error:
        name = getattr(function, "__name__", function)
        error.add_note(f"in {describe_call(name, *args, **kwargs)}")
        raise
    return expected


def ours(function, *args, **kwargs):
    """As `twice`, for a valid call that must run on the kernels."""
    expected = twice(function, *args, must_be_ours=True, **kwargs)
    assert not isinstance(expected, Exception), f"NumPy refuses the call: {expected!r}"


def refused(function, *args, **kwargs):
    """As `twice`, for a call that must raise NumPy's own error."""
    assert isinstance(twice(function, *args, **kwargs), Exception), "NumPy accepts the call"


def method(name):
    def call(x, *args, **kwargs):
        return getattr(x, name)(*args, **kwargs)

    call.__name__ = f"ndarray.{name}"
    return call
