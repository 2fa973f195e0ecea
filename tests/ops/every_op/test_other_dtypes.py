"""Dtypes without a kernel get NumPy's answer where it has one, and else a `TypeError`."""

import itertools
import sys
from fractions import Fraction

import numpy as np
import pytest

import cyops
from tests.support import arrays
from tests.support.differential import NAN_RULES, ORDER_OPS, check
from tests.support.twice import assert_exact

CODES = np.array([[0, 2, 1, 0], [3, 0, 0, 1], [1, 2, 3, 3]])
WORDS = ["", "ant", "bee", "cow"]
RECORD = np.dtype([("tag", "u1"), ("value", "f8")])
# Four ascending values each, of which only the first is false.
ORDERED = {
    "longdouble": np.array([0, 1, 1 + np.finfo(np.longdouble).eps, 2], arrays.LONGDOUBLE),
    "str": np.array(WORDS),
    "bytes": np.array(WORDS, "S4"),
    "variable-str": np.array(WORDS, np.dtypes.StringDType()),
    "object": np.array([0, Fraction(1, 3), 2.5, 10**30], object),
}
UNORDERED = {
    "clongdouble": np.array([0, 1j, 1, 2], arrays.CLONGDOUBLE),
    "record": np.array([(0, -0.0), (1, 0), (0, 2.5), (3, 4)], RECORD),
    "record-with-object": np.array([(0, 0), (1, 0), (0, "x"), (3, 4)], "u1,O"),
}
VALUES = ORDERED | UNORDERED


def variants(values):
    """Return a matrix of `values` in a few layouts."""
    x = values[CODES]
    return x, np.asfortranarray(x), x[::-1, ::-1], np.broadcast_to(x, (2, *x.shape))


@pytest.mark.parametrize("values", VALUES.values(), ids=VALUES)
def test_scans(values):
    for x in variants(values):
        for name in ("where", "bounding_box"):
            check(name, x)
        for name in ("argwhere", "nonzero", "flatnonzero"):
            check(name, x, dtype=np.int8, limit=5)
        for name in ("count_nonzero", "find_first", "find_last"):
            for axis in (None, 0, -1):
                check(name, x, axis)
        check("where", x, 1, 2)


@pytest.mark.parametrize("values", VALUES.values(), ids=VALUES)
def test_moving_data(values):
    for x in variants(values):
        check("where", CODES > 1, x, values)
        check("boolean_mask", x, CODES > 1, x.ndim - 2)
        check("matrix_band_part", x, 0, 1)
        for name, offset in itertools.product(("triu", "tril", "matrix_diag_part"), (1, -(2**70))):
            check(name, x, offset)
        check("matrix_diag", x, -1)
        check("matrix_set_diag", x, values[1:], 1)
        check("diag_part", check("diag", x))


@pytest.mark.parametrize("values", VALUES.values(), ids=VALUES)
def test_out(values):
    x = values[CODES]
    check("triu", x, out=np.full_like(x, values[1], order="F"))
    check("where", CODES > 1, x[::-1], values, out=x)
    check("matrix_set_diag", x, x.diagonal()[::-1], out=x)
    check("tril", x, out=x)


@pytest.mark.parametrize("values", ORDERED.values(), ids=ORDERED)
def test_order(values):
    assert cyops.is_strictly_increasing(values) is True
    for x, axis in itertools.product(variants(values), (None, 0, -1)):
        for name in ORDER_OPS:
            check(name, x, axis)
        check("first_unsorted", x, axis, strict=True, descending=True)


@pytest.mark.parametrize("dtype", [np.longdouble, object])
def test_nan_rules(dtype):
    x = np.array(list(itertools.product([0, 1, np.nan], repeat=3)), dtype)
    for nan, strict in itertools.product(NAN_RULES, (False, True)):
        check("first_unsorted", x, 1, nan=nan, strict=strict)


@pytest.mark.parametrize("values", ORDERED.values(), ids=ORDERED)
def test_conditions(values):
    x = values[CODES]
    check("argwhere", lambda lazy: lazy(x) > values[1, ...])
    check("count_nonzero", lambda lazy: (values <= lazy(x)) & ~(lazy(CODES) == 3), 0)
    check("boolean_mask", x, lambda lazy: lazy(x) != lazy(x[::-1]))
    cond = cyops.lazy(x) == values[3, ...]
    x[0, 0] = values[3]
    assert cyops.find_first(cond) == 4


def test_predicates_on_longdouble():
    x = np.array([0, np.nan, -np.inf, np.finfo(np.longdouble).max], np.longdouble)
    check("flatnonzero", lambda lazy: lazy(x).isnan() | lazy(x).isinf())
    check("flatnonzero", lambda lazy: lazy(x).isfinite())


@pytest.mark.parametrize("name", ["longdouble", "clongdouble", "object"])
def test_trace(name):
    for x in variants(VALUES[name]):
        assert_exact(cyops.trace(x, 1), np.trace(x, 1, axis1=-2, axis2=-1))
        assert np.all(cyops.trace(x, -(2**31)) == 0)


def test_where_promotes_to_dtypes_without_a_kernel():
    check("where", [True, False], np.array(["a", "b"]), np.array(["long", "words"]))
    check("where", [True, False], np.array([None, "b"]), np.float32([1, 2]))
    check("where", [True, False], np.longdouble([1, 2]) / 3, 0.5)


@pytest.mark.parametrize(
    ("name", "x"),
    [
        ("trace", VALUES["record"][CODES]),
        ("trace", VALUES["bytes"][CODES]),
        ("is_sorted", VALUES["record"]),
        ("first_unsorted", np.array([1, "a"], object)),
    ],
)
def test_what_numpy_cannot_answer_is_a_type_error(name, x):
    with pytest.raises(TypeError, match=rf"^{name}\b"):
        getattr(cyops, name)(x)


def test_moved_objects_gain_a_reference_each():
    token = object()
    x = np.full((3, 3), token)
    before = sys.getrefcount(token)
    results = [cyops.triu(x), cyops.diag(x[0]), cyops.boolean_mask(x, np.eye(3, dtype=bool))]
    assert sys.getrefcount(token) == before + 6 + 3 + 3
    results.clear()
    assert sys.getrefcount(token) == before


def test_a_missing_string_is_a_nan_to_the_order_checks():
    x = np.array(["a", np.nan, "b"], np.dtypes.StringDType(na_object=np.nan))
    assert [cyops.first_unsorted(x, nan=nan) for nan in ("fail", "last", "pass")] == [1, 2, -1]


def test_a_triangle_of_a_huge_empty_array():
    assert cyops.triu(np.empty((0, 2**40), np.longdouble)).shape == (0, 2**40)


@pytest.mark.parametrize(("name", "least", "greatest"), [("int4", -8, 7), ("uint2", 0, 3)])
def test_integers_do_not_wrap_into_narrow_integers(name, least, greatest):
    ml_dtypes = pytest.importorskip("ml_dtypes")
    x = np.zeros((2, 2), getattr(ml_dtypes, name))
    filled = cyops.matrix_set_diag(x, [least, greatest])
    assert filled.dtype == x.dtype
    assert filled.astype(int).tolist() == [[least, 0], [0, greatest]]
    widened = cyops.matrix_set_diag(np.zeros((2, 2), np.int16), filled.diagonal())
    assert widened.tolist() == [[least, 0], [0, greatest]]
    for misfit in (least - 1, greatest + 1):
        for v in (misfit, [0, misfit]):
            with pytest.raises(OverflowError, match=f"^matrix_set_diag: {misfit} .*{name}"):
                cyops.matrix_set_diag(x, v, out=x)
        with pytest.raises(OverflowError, match=f"^where: {misfit} .*{name}"):
            cyops.where([True, False], x, misfit)
    with pytest.raises(OverflowError, match="does not fit bool"):
        cyops.matrix_set_diag(np.zeros((2, 2), bool), filled.diagonal())
    assert not x.astype(int).any()
