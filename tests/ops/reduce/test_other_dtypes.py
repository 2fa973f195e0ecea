"""Dtypes without a kernel get NumPy's answer, under the same options."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

import cyops
from tests.support import arrays
from tests.support.differential import STATISTICS
from tests.support.twice import assert_exact

IS_WIDE = arrays.LONGDOUBLE.itemsize > 8
CASES = [
    *((name, np.longdouble) for name in STATISTICS if name != "describe" and IS_WIDE),
    *((name, object) for name in ("sum", "min", "max", "argmin", "argmax")),
    *((name, np.complex64) for name in ("var", "std")),
    ("sum", np.clongdouble),
    ("mean", "m8[s]"),
    ("argmax", "U2"),
]


@pytest.mark.parametrize(("name", "dtype"), CASES, ids=str)
def test_each_lane_is_numpy_on_its_selected_items(rng, name, dtype):
    x = rng.integers(9, size=(12, 7)).astype(dtype)
    where = rng.random(x.shape) < 0.5
    where[:, -1] = True
    ours, theirs = getattr(cyops, name), getattr(np, name)
    assert_exact(ours(x, 1, keepdims=True), theirs(x, 1, keepdims=True))
    for found, row, flags in zip(ours(x.T, 0, where=where.T), x, where, strict=True):
        expected = theirs(row[flags])
        assert found == (np.flatnonzero(flags)[expected] if "arg" in name else expected)


def test_nan_and_nat_can_be_left_out():
    assert cyops.describe(np.longdouble([1, np.nan, 3]), nan="omit") == (2, 4, 2, 1, 1, 3)
    assert cyops.mean(np.array([1, "NaT", 3], "m8[s]"), nan="omit") == np.timedelta64(2, "s")
    assert cyops.argmin(np.array([np.nan, 2, 1], object), nan="omit") == 2


def test_objects_keep_their_own_arithmetic():
    assert cyops.var(np.array([Fraction(n) for n in (1, 2, 4)]), ddof=1) == Fraction(7, 3)
    assert cyops.std(np.array([Decimal(1), Decimal(2)])) == Decimal("0.5")
    assert cyops.sum(np.array([2**70, 1])) == 2**70 + 1


def test_strings():
    words = np.array(["b", "", "c"], np.dtypes.StringDType())
    assert cyops.min(words, where=[True, False, True]) == "b"
    assert cyops.max(words, initial="d") == "d"
    assert (cyops.any(words), cyops.all(words)) == (True, False)
    assert cyops.all(np.array(["a", ""] * 40_000).reshape(-1, 2), 0).tolist() == [True, False]
