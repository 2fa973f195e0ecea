"""astype, clip, isin, isclose and the reduction methods."""

import itertools

import numpy as np
import pytest

import cyops
from cyops import evaluate, lazy
from tests.frontends.lazy.twins import check_twins, plain
from tests.support import arrays
from tests.support.memory import peak_bytes
from tests.support.twice import assert_exact

# Many values, so that a lookup takes the place of equality tests.
PADDINGS = ([], list(range(20, 60)))


def test_astype_between_every_pair_of_numbers(tier):
    for source, target in itertools.product(arrays.NUMBERS, repeat=2):
        x = arrays.special_values(source)
        if source.kind == "c" and target.kind not in "bc":
            continue
        if source.kind not in "biu" and target.kind in "iu":
            x = np.array([0, 0.9, 1.5, 100.25, -0.5]).astype(source)
        check_twins(lambda lazy, x=x, target=target: lazy(x).astype(target))


def test_astype_of_times_and_other_dtypes():
    dates = np.array(["1969-12-31T23:59:59", "2024-02-29T12:00:00", "NaT"], "M8[s]")
    for target in ("M8[D]", "M8[ms]", "M8[M]", "M8", np.int64, str, object):
        check_twins(lambda lazy, target=target: lazy(dates).astype(target))
    for target in ("m8[s]", "U", "S3", object, np.longdouble):
        check_twins(lambda lazy, target=target: lazy(np.arange(3)).astype(target))
    check_twins(lambda lazy: lazy(np.array(["1.5", "2"])).astype(float) * 2)


def test_astype_refuses_a_dtype_that_would_depend_on_the_values():
    with pytest.raises(TypeError, match="size or unit"):
        lazy(["2020-01-01"]).astype("M8")


def test_clip(rng):
    for dtype in (np.uint8, np.int32, np.float16, np.float32):
        x = rng.integers(1, 100, (3, 40)).astype(dtype)
        for bounds in ((10, 50), (None, 50), (10, None), (50, 10), (9.5, x[0]), (x[:, :1], np.nan)):
            check_twins(lambda lazy, x=x, bounds=bounds: lazy(x).clip(*bounds))
    x = np.array([0, 7, 255], np.uint8)
    assert evaluate(lazy(x).clip(-1, 1000)).tolist() == x.tolist()
    assert evaluate(lazy(x).clip()).tolist() == x.tolist()
    assert evaluate(lazy(x).clip(min=lazy(x)[::-1] // 2, max=200)).tolist() == [127, 7, 200]


def test_isin_on_every_dtype(engine, rng):
    for dtype, count in itertools.product(arrays.DTYPES, (0, 1, 5, 200)):
        x = arrays.in_any_layout(rng, arrays.draw(rng, (7, 45), dtype))
        values = rng.choice(x.ravel(), count)
        with np.errstate(all="ignore"):
            expected = (plain(x)[..., None] == plain(values)).any(axis=-1)
        arrays.assert_same_values(evaluate(lazy(x).isin(values)), expected)


@pytest.mark.parametrize("padding", PADDINGS, ids=["few", "many"])
@pytest.mark.parametrize(
    ("x", "values", "expected"),
    [
        (np.int8([100, 0]), [-100, 100], [True, False]),
        (np.int8([-128, 127, 0]), [-128, 127, 256], [True, True, False]),
        (np.uint8([255, 0]), [-1, 256], [False, False]),
        (np.int64([2**63 - 1, -(2**63), 0]), [2**63 - 1, -(2**63)], [True, True, False]),
        (np.int64([2**53, 2**53 + 1]), [2**53 + 1, 2**63], [False, True]),
        (np.uint64([2**64 - 1, 2**64 - 2]), [2**64 - 1, -2, 2**70], [True, False]),
        (np.int64([2**53 + 1, 1, 2]), [2.0**53, 1.0, 2.5], [False, True, False]),
        (np.float32([np.nan, -0.0, np.inf, 2**24]), [np.nan, 0, np.inf, 2**24 + 1], [0, 1, 1, 0]),
        (np.array([True, False]), [1], [True, False]),
    ],
)
def test_isin_matches_exactly(tier, x, values, expected, padding):
    for container in (list, set, frozenset, tuple):
        assert evaluate(lazy(x).isin(container(values + padding))).tolist() == expected


def test_isin_of_times_and_strings():
    dates = np.array(["2020-01-01", "2020-01-02", "NaT"], "M8[ns]")
    days = np.array(["2020-01-02", "9999-12-31", "NaT"], "M8[D]")
    for values in (days, np.r_[days, np.arange(20).astype(days.dtype)]):
        assert evaluate(lazy(dates).isin(values)).tolist() == [False, True, False]
    assert evaluate(lazy(["a", "b"]).isin({"b", "c"})).tolist() == [False, True]


@pytest.mark.parametrize("count", [3, 100])
def test_isin_reads_its_values_at_the_call(count):
    x, values = np.array([1, 1000]), np.arange(count)
    cond = lazy(x).isin(values)
    values[:] = 1000
    assert evaluate(cond).tolist() == [True, False]


def test_isclose(rng):
    for dtype in (np.int8, np.uint64, np.float16, np.float32, np.float64, np.complex64):
        x, y = np.meshgrid(*[arrays.special_values(dtype)] * 2)
        options = ({}, {"equal_nan": True}, {"rtol": 0.5, "atol": rng.random(len(x))})
        for other, keywords in itertools.product((y, 1, 0.99999, np.nan, y[3, 3]), options):
            with np.errstate(all="ignore"):
                expected = np.isclose(x, other, **keywords)
            assert_exact(evaluate(lazy(x).isclose(other, **keywords)), expected)


def test_the_methods_make_no_array():
    x = lazy(np.zeros(2**19, np.float32))
    cond = x.clip(0, 1).isclose(x + 1) | x.astype(np.int32).isin(range(1, 99))
    assert peak_bytes(lambda: cyops.count_nonzero(cond)) < x.size // 2


@pytest.mark.parametrize(
    "name", ["sum", "mean", "var", "std", "min", "max", "argmin", "argmax", "any", "all"]
)
def test_reduction_methods_give_what_an_array_gives(rng, name):
    x = rng.integers(-3, 4, (4, 8))
    for build, options in itertools.product(
        (lambda x: x * 2, lambda x: x > 0), ({}, {"axis": 0}, {"axis": -1, "keepdims": True})
    ):
        actual, expected = (getattr(build(each), name)(**options) for each in (lazy(x), x))
        assert (type(actual), actual.dtype) == (type(expected), expected.dtype)
        np.testing.assert_allclose(actual, expected, rtol=1e-13, strict=True)


@pytest.mark.parametrize("dtype", arrays.FLOATS[:1] + arrays.FLOATS[3:])
def test_astype_rounds_to_a_half_once(tier, dtype):
    """Through float32, these would land on a tie, and go down."""
    step = 2.0 ** -(10 if dtype == np.float16 else 7)
    above_a_tie = np.full(70, 1 + step / 2 + 2.0**-40)
    assert (cyops.evaluate(lazy(above_a_tie).astype(dtype)) == 1 + step).all()
