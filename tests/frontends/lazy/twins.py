"""Builds one expression twice, with `cyops.lazy` and in NumPy, and compares the two."""

import numpy as np
import pytest

import cyops
from tests.support.twice import assert_exact, noting, outcome

ERRORS = (TypeError, ValueError, OverflowError, IndexError)


def plain(x):
    """What the contract computes on: a contiguous, native array."""
    x = np.asarray(x)
    x = x.view(np.uint8) != 0 if x.dtype == bool else x
    return np.array(x, x.dtype.newbyteorder("="), order="C")


def check_twins(build):
    """`build` takes `lazy`. Both sides must give the same bits, or the same kind of error.

    Returns whether there were values to compare.
    """
    with np.errstate(all="ignore"):
        expected, error = outcome(lambda: np.array(build(plain), order="C"))
    if error is not None:
        if not isinstance(error, ERRORS):
            raise error
        with pytest.raises(next(kind for kind in ERRORS if isinstance(error, kind))):
            cyops.evaluate(build(cyops.lazy))
        return False
    expression = build(cyops.lazy)
    assert type(expression) is (cyops.Condition if expected.dtype == bool else cyops.Lazy)
    assert (expression.shape, expression.dtype) == (expected.shape, expected.dtype), expression
    with noting(lambda: repr(expression)):
        actual = cyops.evaluate(expression)
        assert_exact(plain(actual) if actual.dtype == bool else actual, expected, any_nan=True)
    return True
