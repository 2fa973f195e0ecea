"""`fill=` of the band ops."""

import datetime

import numpy as np
import pytest

import cyops
from tests.support import arrays
from tests.support.differential import check, check_into
from tests.support.fences import ENDS, fenced

BANDS = [("triu", 1), ("tril", -2), ("matrix_band_part", 1, 2)]
FAR_DATE = np.datetime64("9999-12-31")


def test_a_causal_mask():
    scores = np.ones((2, 2), np.float32)
    masked = cyops.tril(scores, fill=-np.inf)
    assert masked.dtype == np.float32
    assert masked.tolist() == [[1, -np.inf], [1, 1]]


@pytest.mark.parametrize("dtype", arrays.ONE_PER_WIDTH, ids=str)
def test_small_large_and_oblong_matrices(engine, rng, dtype):
    for shape in ((90, 3, 3), (9, 7, 12), (2, 70, 80), (2, 1300), (300, 2), (0, 4, 4)):
        for name, *band in BANDS:
            check(name, arrays.draw(rng, shape, dtype), *band, fill=7)


@pytest.mark.parametrize("layout", arrays.WRITEABLE_LAYOUTS)
def test_into_any_layout_and_in_place(rng, layout):
    for name, *band in BANDS:
        x = arrays.arrange(arrays.draw(rng, (5, 6, 7), np.float32), layout)
        check_into(layout, name, x, *band, fill=1.5)
        check(name, x, *band, out=x, fill=1.5)


def test_in_place_in_the_other_byte_order():
    x = np.ones((2, 2), np.dtype(np.float32).newbyteorder())
    assert cyops.triu(x, out=x, fill=2.5).tolist() == [[1, 1], [2.5, 1]]


def test_a_result_large_enough_to_come_zeroed():
    lower = cyops.tril(np.broadcast_to(np.float64(1), (2048, 2048)), fill=2)
    assert lower.sum() == 2048**2 + 2048 * 2047 // 2


def test_negative_zero_keeps_its_sign():
    assert np.signbit(cyops.triu(np.ones((2, 2)), fill=-0.0)[1, 0])


def test_a_fill_that_lies_in_out_is_read_first():
    x = np.arange(1.0, 10.0).reshape(3, 3)
    cyops.triu(x + 10, out=x, fill=x[0, 0, ...])
    assert x[2].tolist() == [1, 1, 19]


@pytest.mark.parametrize(
    ("dtype", "fill", "stored"),
    [
        (np.uint8, np.int64(255), 255),
        (bool, 1, True),
        (np.float32, np.float64(0.1), np.float32(0.1)),
        (np.float16, True, 1),
        (np.complex64, 2.5, 2.5),
        (np.longdouble, -np.inf, -np.inf),
        ("U3", "n/a", "n/a"),
        (object, "gap", "gap"),
        (object, 0.0, 0.0),
        ("M8[ns]", np.datetime64("2020-01-02"), np.datetime64("2020-01-02", "ns")),
        ("M8[s]", datetime.datetime(2020, 1, 2, 3), np.datetime64("2020-01-02T03")),
        ("m8[ms]", datetime.timedelta(seconds=2), np.timedelta64(2000, "ms")),
    ],
)
def test_it_casts_as_a_new_diagonal_does(dtype, fill, stored):
    x = np.zeros((2, 2), dtype)
    filled = cyops.triu(x, fill=fill)
    assert filled.dtype == x.dtype
    assert filled[1, 0] == stored
    assert filled.tolist() == cyops.matrix_set_diag(x, fill, -1).tolist()


def test_not_a_time():
    filled = cyops.triu(np.zeros((2, 2), "M8[ns]"), fill=np.datetime64("NaT"))
    assert np.isnat(filled).tolist() == [[False, False], [True, False]]


@pytest.mark.parametrize(
    ("dtype", "fill", "error"),
    [
        ("M8[ns]", FAR_DATE, OverflowError),
        ("M8[ns]", datetime.date(9999, 12, 31), OverflowError),
        ("m8[ns]", np.timedelta64(10**6, "D"), OverflowError),
        (np.uint8, np.int64(256), OverflowError),
        (np.uint8, -1, OverflowError),
        (np.int64, np.nan, TypeError),
        (np.float64, FAR_DATE, TypeError),
        (np.float64, [1.0], ValueError),
    ],
)
def test_a_fill_that_does_not_fit_is_refused_with_nothing_written(dtype, fill, error):
    x = np.ones((4, 4), np.int64).astype(dtype)
    for name, *band in BANDS:
        with pytest.raises(error, match=f"^{name}: "):
            getattr(cyops, name)(x, *band, out=x, fill=fill)
    assert (x.astype(np.int64) == 1).all()


def test_a_time_that_is_stored_nowhere_cannot_overflow():
    x = np.ones((3, 3), np.int64).view("M8[ns]")
    assert np.array_equal(cyops.triu(x, -2, fill=FAR_DATE), x)
    assert cyops.tril(x[:0], fill=FAR_DATE).shape == (0, 3)


@pytest.mark.parametrize("end", ENDS)
def test_against_a_guard_page(engine, rng, end):
    for shape in ((23, 3, 3), (2, 17, 19), (1, 2, 131)):
        x = fenced(arrays.draw(rng, shape, np.float32), end)
        check("triu", x, out=fenced(np.empty_like(x), end), fill=1.5)
        check("tril", x, out=x, fill=1.5)
