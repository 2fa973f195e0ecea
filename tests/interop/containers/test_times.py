"""Python's and pandas' times, and time zones."""

import pickle
from datetime import UTC, date, datetime, timedelta, timezone

import numpy as np
import pytest

import cyops
from cyops import lazy
from tests.interop.containers.answers import COMPARISONS, EQUALITIES, ORDERINGS, hits, hits_of
from tests.support import exact_times

DATES = [datetime(2019, 12, 31), datetime(2020, 1, 1), datetime(2024, 2, 29)]
DURATIONS = [timedelta(days=-1), timedelta(0), timedelta(days=7)]
UNITS = ["D", "s", "us", "ns"]
NEW_YORK = "America/New_York"
FIRST = np.array([True, False, False])


def expected_hits(compare, items, other):
    return [i for i, item in enumerate(items) if compare(item, other)]


@pytest.mark.parametrize("unit", UNITS)
def test_pythons_times_compare_as_in_python(unit):
    dates, durations = np.array(DATES, f"M8[{unit}]"), np.array(DURATIONS, f"m8[{unit}]")
    just_after = DATES[1] + timedelta(microseconds=1)
    for compare in COMPARISONS:
        for moment in (DATES[1], just_after, datetime.min, datetime.max):
            assert hits(compare(lazy(dates), moment)) == expected_hits(compare, DATES, moment)
        assert hits(compare(lazy(dates), date(2020, 1, 1))) == expected_hits(
            compare, DATES, DATES[1]
        )
        for span in (*DURATIONS, timedelta(microseconds=-1), timedelta(999_999_999), timedelta.min):
            assert hits(compare(lazy(durations), span)) == expected_hits(compare, DURATIONS, span)


@pytest.mark.parametrize("unit", UNITS)
def test_lists_and_object_arrays_of_pythons_times(unit):
    dates = np.array(DATES, f"M8[{unit}]")
    others = [DATES[0], None, date(2024, 2, 29)]
    for form in (others, np.array(others, object)):
        assert hits(lazy(dates) == form) == hits(lazy(form) == dates) == [0, 2]
        assert hits(lazy(dates).isin(form)) == [0, 2]
    assert hits(lazy(dates).isin({DATES[1]})) == [1]
    assert hits(lazy(np.array(DATES)) > dates[1]) == hits(lazy(DATES) > DATES[1]) == [2]


def test_pandas_scalars_keep_their_nanoseconds(pd):
    stamps = pd.Series(pd.to_datetime([0, 1, None, 2], unit="ns"))
    for column in (stamps, stamps - stamps[0]):
        for compare in COMPARISONS:
            for scalar in (column[1], pd.NaT):
                expected = hits_of(compare(column, scalar))
                assert hits(compare(lazy(column), scalar)) == expected
                assert hits(compare(lazy(column.to_numpy()), scalar)) == expected


@pytest.mark.parametrize("unit", UNITS)
def test_times_are_chosen_and_stored(pd, unit):
    dates, durations = np.array(DATES, f"M8[{unit}]"), np.array(DURATIONS, f"m8[{unit}]")
    for array, scalar, expected in [
        (dates, datetime(2001, 2, 3), "2001-02-03"),
        (dates, date(2001, 2, 3), "2001-02-03"),
        (dates, pd.Timestamp("2001-02-03"), "2001-02-03"),
        (dates, datetime(2001, 2, 3, 2, tzinfo=timezone(timedelta(hours=2))), "2001-02-03"),
        (dates, pd.NaT, "NaT"),
        (durations, timedelta(2), np.timedelta64(2, "D")),
        (durations, pd.Timedelta(days=2), np.timedelta64(2, "D")),
        (durations, pd.NaT, "NaT"),
    ]:
        changed = array.copy()
        changed[0] = expected
        for chosen in (cyops.where(FIRST, scalar, array), cyops.where(~FIRST, array, scalar)):
            assert chosen.dtype.kind == array.dtype.kind
            np.testing.assert_array_equal(chosen, changed)
        np.testing.assert_array_equal(cyops.matrix_set_diag(array[None], scalar)[0], changed)
    assert cyops.where(FIRST, pd.NaT, dates).dtype == dates.dtype


def test_a_time_that_does_not_fit_is_never_wrapped():
    dates = np.array(DATES, "M8[ns]")
    with pytest.raises(OverflowError):
        cyops.where(FIRST, datetime.max, dates)
    with pytest.raises(OverflowError):
        cyops.matrix_set_diag(dates[None], datetime.max)
    end = np.datetime64("9999-12-31")
    for mixed in ([dates[0], end], [dates[:1], end[None]]):
        with pytest.raises(OverflowError):
            cyops.is_sorted(mixed)
    assert cyops.is_sorted([dates[0].astype("M8[s]"), end])
    assert hits(lazy(dates) < end) == hits(lazy(dates) < np.full(3, end)) == [0, 1, 2]
    days = np.array([DATES[2], end, end], "M8[D]")
    np.testing.assert_array_equal(cyops.where(FIRST, days, dates), dates[[2, 1, 2]])
    with pytest.raises(OverflowError):
        cyops.where(~FIRST, days, dates)


def test_time_arithmetic_takes_pythons_times(pd):
    column = pd.Series(DATES, dtype="M8[ns]")
    for formula in (
        lambda t: t + timedelta(hours=1),
        lambda t: t - DATES[1],
        lambda t: DATES[1] - t,
        lambda t: (t - pd.Timestamp(DATES[0])) / pd.Timedelta(days=1),
    ):
        np.testing.assert_array_equal(cyops.evaluate(formula(lazy(column))), formula(column))


def test_a_duration_is_no_number():
    assert hits(lazy(np.arange(3)) == timedelta(0)) == []
    with pytest.raises(TypeError, match="timedelta"):
        lazy(np.arange(3)).__gt__(timedelta(0))


@pytest.mark.parametrize("text", ["2020-01-01", ["2020-01-01"], np.array(["2020-01-01"], object)])
def test_a_string_is_no_date(text):
    dates = np.array(DATES, "M8[ns]")
    for compare in COMPARISONS:
        with pytest.raises(TypeError, match=r"np\.datetime64"):
            compare(lazy(dates), text)
    with pytest.raises(TypeError, match=r"np\.datetime64"):
        lazy(dates).isin(text)
    assert hits(lazy(dates) == np.datetime64("2020-01-01")) == [1]


COLUMNS = {
    "series": ("pandas", lambda pd, column: column),
    "index": ("pandas", lambda pd, column: pd.Index(column)),
    "array": ("pandas", lambda pd, column: column.array),
    "frame": ("pandas", lambda pd, column: column.to_frame()),
    "arrow-backed": ("pyarrow", lambda pa, column: column.convert_dtypes(dtype_backend="pyarrow")),
    "arrow": ("pyarrow", lambda pa, column: pa.array(column)),
    "arrow-table": ("pyarrow", lambda pa, column: pa.table({"t": column})),
    "polars": ("polars", lambda pl, column: pl.Series(column)),
    "polars-frame": ("polars", lambda pl, column: pl.DataFrame({"t": column})),
}


@pytest.fixture(params=COLUMNS)
def wrap(request):
    """Puts a pandas Series into one of the containers."""
    library, convert = COLUMNS[request.param]
    module = pytest.importorskip(library)
    return lambda column: convert(module, column)


@pytest.fixture
def naive(pd):
    return pd.Series(pd.to_datetime(["2020-01-01 00:00", "2020-01-01 03:00", "2020-01-01 12:00"]))


@pytest.fixture
def zoned(naive):
    return naive.dt.tz_localize(NEW_YORK)


def test_zoned_times_are_instants(zoned, wrap):
    three = zoned[1]
    column, in_tokyo = lazy(wrap(zoned)), wrap(zoned.dt.tz_convert("Asia/Tokyo"))
    same = (three, three.to_pydatetime(), three.tz_convert(UTC))
    for compare in COMPARISONS:
        for instant in same:
            assert hits(compare(column, instant)) == hits_of(compare(zoned, three))
        assert hits(compare(column, in_tokyo)) == hits_of(compare(zoned, zoned))
    assert hits(column.isin([three])) == hits(column.isin(zoned[1:2])) == [1]
    assert hits(column + timedelta(hours=3) == three) == [0]
    assert hits(column[1:] - column[:-1] > timedelta(hours=5)) == [1]


@pytest.mark.parametrize("unit", ["Y", "M", "D", "h", "s", "ns"])
def test_a_cast_of_zoned_times_gives_numpys_times_in_utc(zoned, wrap, unit):
    expected = zoned.dt.tz_convert(None).to_numpy().astype(f"M8[{unit}]")
    cast = lazy(wrap(zoned)).astype(expected.dtype)
    np.testing.assert_array_equal(cyops.evaluate(cast).ravel(), expected, strict=True)
    np.testing.assert_array_equal(cyops.max(cast), expected.max(), strict=True)


def test_the_days_of_zoned_times_compare_with_dates(zoned, wrap):
    days = list(zoned.dt.tz_convert(UTC).dt.date)
    cast = lazy(wrap(zoned)).astype("M8[D]")
    for compare in COMPARISONS:
        assert hits(compare(cast, days[0])) == expected_hits(compare, days, days[0])


def test_zoned_and_naive_times_have_no_order(naive, zoned, wrap):
    column = lazy(wrap(zoned))
    derived = (column[::-1], column.T, column + timedelta(1))
    for left, right in [
        *((each, naive[1]) for each in (column, *derived)),
        (column, datetime(2020, 1, 1)),
        (column, date(2020, 1, 1)),
        (column, np.datetime64("2020-01-02")),
        (column, lazy(naive).min()),
        (column, lazy(naive.to_numpy())),
        (column, [datetime(2020, 1, 1)]),
        (column, lazy(wrap(naive))),
        (lazy(wrap(naive)), zoned[1]),
    ]:
        for function in (*ORDERINGS, np.subtract, np.maximum):
            with pytest.raises(TypeError, match=r"time zone.*tz_localize"):
                function(left, right)
    for function in (*ORDERINGS, np.subtract, np.maximum):
        with pytest.raises((TypeError, ValueError)):  # a ufunc leaves it to the bare container
            function(column, wrap(naive))
    assert hits(column > naive[1].tz_localize(NEW_YORK)) == [2]


def test_a_naive_time_equals_no_zoned_one(pl, naive, zoned):
    in_utc = zoned.dt.tz_convert(UTC).dt.tz_localize(None)
    for compare in EQUALITIES:
        for left, right in [(zoned, in_utc), (zoned, in_utc[0]), (in_utc, zoned[0])]:
            assert hits(compare(lazy(left), right)) == hits_of(compare(left, right))
        with pytest.raises(TypeError, match="time zone"):
            compare(lazy(pl.Series(zoned)), in_utc[0])
    assert hits(lazy(zoned).isin(in_utc)) == hits_of(zoned.isin(in_utc))


def test_order_is_that_of_the_instants_when_clocks_go_back(pd, wrap):
    night = pd.Series(pd.date_range("2020-11-01", periods=8, freq="30min", tz=NEW_YORK))
    assert cyops.is_strictly_increasing(wrap(night))
    assert cyops.is_strictly_increasing(lazy(wrap(night)))
    assert not cyops.is_strictly_increasing(wrap(night.dt.tz_localize(None)))


def test_a_zoned_column_is_read_in_place(zoned):
    column = lazy(zoned)
    assert cyops.infer("is_sorted", zoned).dtype == bool
    zoned.array[0] = zoned[2]
    assert hits(column > zoned[1]) == [0, 2]


def test_the_timestamps_of_a_zoned_column_cannot_be_had_without_a_copy(zoned):
    with pytest.raises(ValueError, match="copy=False"):
        np.asarray(lazy(zoned), copy=False)


def test_zoned_times_over_dask_cannot_be_had_without_a_copy(da, zoned):
    later = lazy(zoned) + da.ones(3, dtype="m8[s]", chunks=2)
    with pytest.raises(ValueError, match="copy=False"):
        np.asarray(later, copy=False)
    assert_same_stamps(np.asarray(later), zoned + timedelta(seconds=1))


def test_a_zone_is_not_guessed_for_numpys_times(zoned, wrap):
    column, time = lazy(wrap(zoned)), np.datetime64("2020-01-01T06:00")
    out, nowhere = np.empty(column.shape, bool), np.zeros(column.shape, bool)
    for call in (
        lambda x: x > time,
        lambda x: x.isin([time]),
        lambda x: x.clip(time, None) > time,
        lambda x: np.greater(x, time, out=out),
        lambda x: np.subtract.outer(x, time),
        lambda x: np.where(nowhere, x, time),
        lambda x: np.searchsorted(x[(..., *[0] * (x.ndim - 1))], time),
        lambda x: cyops.where(nowhere, x, time),
        lambda x: cyops.max(x, where=nowhere, initial=time),
        lambda x: x.max(0, initial=time),
        lambda x: cyops.triu(x, fill=time),
        lambda x: np.maximum.reduce(x, initial=time),
    ):
        with pytest.raises(TypeError, match=r"time zone.*astype"):
            call(column)
        call(column.astype("datetime64[us]"))
    assert hits(column.astype("datetime64[us]") > time) == [1, 2]


def assert_same_stamps(result, expected):
    assert result.dtype == object
    assert [repr(each) for each in result.flat] == [repr(each) for each in expected]


def test_values_of_a_zoned_pandas_column_come_out_as_timestamps(pd, zoned):
    tokyo = zoned.dt.tz_convert("Asia/Tokyo")
    for x in (zoned, lazy(zoned), pickle.loads(pickle.dumps(lazy(zoned)))):
        assert_same_stamps(np.asarray(x), zoned)
        assert_same_stamps(cyops.boolean_mask(x, ~FIRST), zoned[1:])
        assert_same_stamps(cyops.where(FIRST, x, tokyo), [zoned[0], *tokyo[1:]])
        assert_same_stamps(cyops.where(FIRST, pd.NaT, x), zoned.mask(FIRST))
        assert_same_stamps(cyops.where(FIRST, zoned[2], x), zoned.mask(FIRST, zoned[2]))
        assert_same_stamps(cyops.where(FIRST, x, np.nan), [zoned[0], np.nan, np.nan])
        assert_same_stamps(cyops.matrix_diag(x).diagonal(), zoned)
        assert cyops.infer("boolean_mask", x, FIRST).dtype == object
    later = lazy(zoned) + timedelta(hours=1)
    assert_same_stamps(cyops.evaluate(later), zoned + timedelta(hours=1))
    assert_same_stamps(cyops.where(True, later, zoned), zoned + timedelta(hours=1))


def test_values_of_other_zoned_columns_come_out_in_utc(pl, pa, naive, zoned):
    in_utc = zoned.to_numpy("M8[us]")
    for wrap in (pl.Series, pa.array):
        np.testing.assert_array_equal(cyops.boolean_mask(wrap(zoned), ~FIRST), in_utc[1:])
        np.testing.assert_array_equal(cyops.where(FIRST, zoned[2], wrap(zoned)), in_utc[[2, 1, 2]])
        with pytest.raises(TypeError, match="time zone"):
            cyops.where(FIRST, wrap(zoned), wrap(naive))


def test_columns_in_different_time_units(pl, pa):
    fine = np.array([1, 3], "M8[ns]")
    columns = {"coarse": np.zeros(2, "M8[ms]"), "fine": fine}
    for table in (pl.DataFrame, pa.table):
        assert cyops.is_strictly_increasing(table(columns), axis=1).all()
        with pytest.raises(OverflowError):
            cyops.is_sorted(table({"end": np.array(["9999"] * 2, "M8[ms]"), "fine": fine}))


@pytest.mark.parametrize(("unit", "finer"), [("M", "W"), ("Y", "W"), ("7M", "7ns"), ("Y", "3W")])
def test_calendar_times_whose_days_overflow_compare_exactly(engine, unit, finer):
    rng = np.random.default_rng(0)
    ticks = rng.integers(-(2**62), 2**62, 300) >> rng.integers(0, 62, 300)
    dates = ticks.view(f"M8[{unit}]")
    near = exact_times.ticks(dates, np.dtype(f"M8[{finer}]")) + rng.integers(-1, 2, 300).tolist()
    others = np.clip(near, 1 - 2**63, 2**63 - 1).astype(np.int64).view(f"M8[{finer}]")
    for ufunc in (np.less, np.equal):
        expected = exact_times.compare(ufunc, dates, others)
        assert np.array_equal(cyops.evaluate(ufunc(cyops.lazy(dates), others)), expected)


@pytest.mark.parametrize(("unit", "weeks"), [("M", "W"), ("Y", "W"), ("5M", "W"), ("M", "3W")])
def test_calendar_times_whose_days_overflow_become_weeks(engine, rng, unit, weeks):
    most = 2**63 // {"M": 5, "Y": 53, "5M": 22}[unit]
    dates = (rng.integers(-most, most, 300) >> rng.integers(0, 3, 300)).view(f"M8[{unit}]")
    expected = exact_times.cast(dates, np.dtype(f"M8[{weeks}]"))
    assert np.array_equal(cyops.evaluate(lazy(dates).astype(expected.dtype)), expected)
