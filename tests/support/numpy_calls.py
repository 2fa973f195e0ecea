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
from tests.support.twice import assert_alike, noting, outcome, same_values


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

    def call():
        with context():
            result = function(*args, **kwargs)
        assert kwargs.get("out") is None or result is kwargs["out"], "`out` was not returned"
        return result

    found = outcome(call)
    if isinstance(found.error, AssertionError):
        raise found.error
    return found


def twice(function, *args, roundings=0, terms=0, must_be_ours=False, **kwargs):
    """The same values, or the same error in the same words. Gives NumPy's outcome.

    With `must_be_ours`, what NumPy can answer must run on the kernels, with no warning.
    """
    expected = _outcome(function, _plain, args, kwargs)
    context = on_kernels if must_be_ours and expected.error is None else contextlib.nullcontext
    name = getattr(function, "__name__", function)
    with noting(lambda: f"in {describe_call(name, *args, **kwargs)}"):
        actual = _outcome(function, _lazy, args, kwargs, context)
        errors = [(type(each.error), str(each.error)) for each in (actual, expected)]
        assert errors[0] == errors[1], f"got {actual}, expected {expected}"
        assert_alike(actual.result, expected.result, same_values(roundings, terms))
    return expected


def ours(function, *args, **kwargs):
    """As `twice`, for a valid call that must run on the kernels."""
    error = twice(function, *args, must_be_ours=True, **kwargs).error
    assert error is None, f"NumPy refuses the call: {error!r}"


def refused(function, *args, **kwargs):
    """As `twice`, for a call that must raise NumPy's own error."""
    assert twice(function, *args, **kwargs).error is not None, "NumPy accepts the call"


def method(name):
    def call(x, *args, **kwargs):
        return getattr(x, name)(*args, **kwargs)

    call.__name__ = f"ndarray.{name}"
    return call
