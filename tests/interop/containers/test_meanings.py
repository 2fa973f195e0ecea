"""Lines that mean something else to a container are refused, and the remedies give its answer."""

import numpy as np
import pytest

import cyops
from cyops import evaluate, lazy
from tests.interop.containers.answers import hits

VALUES = np.array([3.0, -1.0, 4.0, -1.5])
WRITES = [
    lambda w: np.clip(w, 0, 2, out=w),
    lambda w: np.add(w, 1, out=w),
    lambda w: np.copyto(w, 0),
    lambda w: np.putmask(w, w > 0, 0),
    lambda w: np.add.at(w, [0], 1),
    lambda w: np.cumsum(w, out=w),
    lambda w: np.copyto(w[1:], 0),
]


@pytest.mark.parametrize("write", WRITES)
def test_a_wrapper_of_a_copy_or_of_shared_memory_is_no_target(pd, pl, pa, write):
    frame = pd.DataFrame({"a": VALUES}, dtype="Float64")
    stored = pytest.importorskip("zarr").array(VALUES)
    columns = (frame.reset_index()["a"], pd.Series(VALUES), pl.Series(VALUES), pa.array(VALUES))
    for container in (VALUES.tolist(), stored, *columns):
        with pytest.raises(TypeError, match=r"would be lost.*evaluate"):
            write(lazy(container))
    assert frame["a"].tolist() == VALUES.tolist()
    stored[:] = evaluate(lazy(stored).clip(0, 2))
    assert stored[:].tolist() == [2, 0, 2, 0]


CLIPS = [
    lambda w, low, high: w.clip(low, high),
    lambda w, low, high: np.clip(w, low, high),
    lambda w, low, high: np.clip(w, low, a_max=high),
    lambda w, low, high: np.clip(w, a_max=high, a_min=low),
]


@pytest.mark.parametrize("clip", CLIPS)
def test_crossed_bounds_mean_something_else_to_pandas(pd, xr, clip):
    numbers, times = pd.Series(VALUES), pd.Series(pd.to_datetime(VALUES, unit="s", utc=True))
    for x, low, high in [
        (numbers, 1, 2),
        (numbers.to_frame(), 1, 2),
        (numbers, 1, np.array([1, 1, 2, 1])),
        (times, times[1], times[0]),
    ]:
        with pytest.raises(TypeError, match="crossed bounds"):
            clip(lazy(x), high, low)
        assert (evaluate(clip(lazy(x), low, high)) == evaluate(lazy(x.clip(low, high)))).all()
    grid = xr.DataArray(VALUES)
    assert evaluate(clip(lazy(grid), 2, 1)).tolist() == grid.clip(2, 1).values.tolist()


@pytest.mark.parametrize("name", ["min", "max"])
@pytest.mark.parametrize("dtype", ["m8[s]", "M8[s]"])
def test_numpy_skips_nat_only_in_an_ndarray(pd, xr, name, dtype):
    times, extreme = np.array([1, "NaT", 3], "m8[s]").view(dtype), getattr(np, f"nan{name}")
    for build in (pd.Series, pd.Index, xr.DataArray):
        with pytest.raises(TypeError, match="gives NaT"):
            extreme(lazy(build(times)))
        assert getattr(cyops, name)(build(times), nan="omit") == extreme(times)
        assert extreme(lazy(build(times[::2]))) == extreme(build(times[::2]))
    assert extreme(lazy(times)) == extreme(times)


def test_a_write_through_a_wrapper_reaches_xarray(xr):
    grid = xr.DataArray(VALUES.copy())
    np.clip(lazy(grid), 0, 2, out=lazy(grid))
    assert grid.values.tolist() == [2, 0, 2, 0]


def test_pandas_writes_to_a_wrapped_array_only_if_it_would_to_a_bare_one(pd):
    for build in (pd.Series, pd.DataFrame, lambda x: pd.DataFrame({"a": x})):
        a, bare = VALUES.copy(), VALUES.copy()
        for container in (build(lazy(a)), build(bare)):
            container[container > 3] = 0
        assert a.tolist() in (VALUES.tolist(), bare.tolist())


@pytest.mark.parametrize("dtype", ["float64", "Float64"])
def test_a_column_follows_its_frame_as_a_series_would(pd, dtype):
    frame = pd.DataFrame({"t": VALUES}, dtype=dtype)
    raw, doubled = lazy(frame.t), lazy(frame.t) * 2
    frame.loc[0, "t"] = 0
    follows = int(pd.__version__.split(".")[0]) < 3
    assert evaluate(raw)[0] == (0 if follows else 3)
    assert follows or doubled.sum() == 9


def test_the_spread_of_a_column_divides_by_one_less(pd, pl):
    for column in (pd.Series([1, 2, 3, 4]), pl.Series([1, 2, 3, 4])):
        for x in (lazy(column), lazy(column) + 1, lazy(column)[::-1]):
            with pytest.raises(TypeError, match=r"cyops\.std\(x, ddof=1"):
                x.std()
            assert cyops.std(x, ddof=1, nan="omit") == pytest.approx(column.std())


def test_a_series_skips_nan(pd):
    series = pd.Series([1, np.nan, 3])
    with pytest.raises(TypeError, match=r'cyops\.mean\(x, nan="omit"\)'):
        np.mean(lazy(series))
    assert cyops.mean(lazy(series), nan="omit") == np.mean(series)


def test_a_frame_works_by_column(pd):
    frame = pd.DataFrame(VALUES.reshape(2, 2))
    with pytest.raises(TypeError, match=r"cyops\.sum, with axis=0"):
        lazy(frame).sum()
    assert cyops.sum(lazy(frame), axis=0).tolist() == frame.sum().tolist()


def test_a_key_may_be_a_label(pd):
    series = pd.Series([10, 20, 30], [2, 1, 0])
    with pytest.raises(TypeError, match=r"label.*evaluate"):
        lazy(series)[0]
    assert evaluate(lazy(series))[0] == series.iloc[0]
    assert lazy(series.reset_index(drop=True))[0] == 10


def test_text_that_a_container_would_parse(pd):
    names = pytest.importorskip("astropy.table").Column([b"STAR", b"GAL"])
    padded = np.array(["STAR ", "GAL"]).view(np.char.chararray)
    periods = pd.Series(pd.period_range("2020-01", periods=2, freq="M"))
    for column, text in ((names, "STAR"), (padded, "STAR"), (periods, "2020-01")):
        for test in (
            lambda x, text: x == text,
            lambda x, text: x.isin([text]),
            lambda x, text: np.isin(x, [text]),
            lambda x, text: np.equal(x, text, out=np.empty(2, bool)),
        ):
            with pytest.raises(TypeError, match="without lazy"):
                test(lazy(column), text)
        assert hits(column == text) == [0]
    assert hits(lazy(names) == b"STAR") == hits(lazy(periods) == periods[0]) == [0]


def test_a_null_among_objects_has_no_truth(pd):
    shifted = pd.Series([False, False]).shift(1)
    for call in (cyops.any, cyops.flatnonzero, lambda x: np.any(lazy(x))):
        with pytest.raises(TypeError, match="fillna"):
            call(shifted)
    assert not cyops.any(shifted.fillna(False))


def test_structs_have_an_order_of_their_own(pl):
    structs = pl.Series([{"a": 1, "b": 9}, {"a": 2, "b": 0}])
    with pytest.raises(TypeError, match="rank"):
        cyops.is_sorted(structs)
    assert cyops.is_sorted(structs.rank("dense"))


@pytest.mark.parametrize(
    "call",
    [
        lambda a, b: np.greater(lazy(a), lazy(b), out=np.empty(2, bool)),
        lambda a, b: np.greater(lazy(a), lazy(b), dtype=bool),
        lambda a, b: np.greater.outer(lazy(a), lazy(b)),
        lambda a, b: np.maximum.reduce(lazy(a), initial=b[0]),
        lambda a, b: np.concatenate([lazy(a), lazy(b)]),
        lambda a, b: np.append(lazy(a), b),
        lambda a, b: np.diff(lazy(a), prepend=500),
        lambda a, b: np.searchsorted(lazy(a), lazy(b)),
        lambda a, b: np.select([[True, False]], [lazy(a)], lazy(b)),
        lambda a, b: np.array_equal(lazy(a), b),
        lambda a, b: np.histogram(lazy(a), lazy(b)),
        lambda a, b: lazy(a).bin(b),
        lambda a, b: evaluate(lazy(a), out=b),
        lambda a, b: cyops.where(True, a, a, out=b),
        lambda a, b: cyops.triu(a, fill=b[0]),
        lambda a, b: np.copyto(lazy(b), lazy(a)),
        lambda a, b: np.max(lazy(a), keepdims=True, out=b[:1]),
    ],
)
@pytest.mark.parametrize("library", ["astropy.units", "pint"])
def test_every_route_checks_units(library, call):
    quantity = pytest.importorskip(library).Quantity
    km, m = quantity(np.array([1.0, 2]), "km"), quantity(np.array([500.0, 600]), "m")
    with pytest.raises(TypeError, match=r"unit|ndarray"):
        call(km, m)
    call(np.array([1000.0, 2000]), np.array([500.0, 600]))


def test_a_column_under_a_mask_of_rows_does_not_broadcast(pd):
    frame = pd.DataFrame({"a": [1.0, 2, 6], "b": [1, 0, 0]})
    for x, mask in ((frame[["a"]], frame["b"] > 0), (frame[["a"]].values, frame["b"].values > 0)):
        for reduce in (cyops.mean, cyops.median, cyops.argmax):
            with pytest.raises(ValueError):
                reduce(x, where=mask)
    assert cyops.mean(frame["a"], where=frame["b"] > 0) == 1


def test_labelled_expressions_are_not_handed_to_their_library(pd, xr):
    values = np.arange(9.0).reshape(3, 3)
    grid = xr.DataArray(values, {"lat": [0, 10, 20]}, ("lat", "x"))
    series, frame = pd.Series(VALUES), pd.DataFrame(values)
    for call, cond in [
        (grid.where, lazy(grid.lat) > 10),
        (grid.__sub__, lazy(grid.mean("x"))),
        (grid.variable.__sub__, lazy(grid.mean("x"))),
        (grid.__getitem__, lazy(grid[0]) > 0),
        (series.__getitem__, lazy(series[::-1]) > 0),
        (frame.where, lazy(frame[::-1]) > 4),
        (frame.dot, lazy(frame[::-1])),
    ]:
        with pytest.raises(TypeError, match=r"evaluate.* if position is meant"):
            call(cond)
        assert call(evaluate(cond)).equals(call(np.asarray(cond)))


def test_pandas_reads_a_condition_as_its_mask(pd):
    def assigned(frame, key, value):
        frame[key] = value
        return frame

    for line in (
        lambda frame, cond: frame.drop(frame.index[cond]),
        lambda frame, cond: pd.Series(cond),
        lambda frame, cond: pd.DataFrame({"c": cond}),
        lambda frame, cond: assigned(frame, "c", cond),
        lambda frame, cond: frame["a"].where(cond),
        lambda frame, cond: frame[cond],
        lambda frame, cond: frame.iloc[cond],
        lambda frame, cond: frame.loc[cond, "a"],
    ):
        actual, expected = (
            line(pd.DataFrame({"a": VALUES}), x > 0) for x in (lazy(VALUES), VALUES)
        )
        assert actual.equals(expected)


def test_a_condition_as_the_key_of_an_assignment_to_a_frame(pd):
    frame, cond = pd.DataFrame({"a": VALUES}), lazy(VALUES) > 0
    with pytest.raises(TypeError, match="evaluate"):
        frame[cond] = 0
    frame[evaluate(cond)] = 0
    assert frame.to_dict("list") == {"a": [0, -1, 0, -1.5]}


def test_pandas_answers_where_a_series_comes_first(pd):
    series = pd.Series([1, np.nan, 3, 4], list("abcd"))
    for x in (lazy(VALUES), lazy(VALUES.tolist()), lazy(pd.Series(VALUES, series.index))):
        assert (series - x).sum() == (series - VALUES).sum()


def test_a_series_takes_an_expression_in_place_or_says_what_to_write(pd):
    series = pd.Series(VALUES.copy())
    series += lazy(VALUES) * 2
    with pytest.raises(TypeError, match=r"write s = s \+ x"):
        series += lazy(series)
    assert (series + lazy(series)).tolist() == (VALUES * 6).tolist()


def test_pandas_loses_nothing_of_an_empty_expression(pd):
    for build, empty in ((pd.Series, np.zeros(0)), (pd.DataFrame, np.zeros((0, 3)))):
        with pytest.raises(TypeError, match=r"empty.*evaluate"):
            build(lazy(empty) * 2)
        assert build(evaluate(lazy(empty) * 2)).equals(build(empty))
    frame = pd.DataFrame({"a": lazy(np.zeros(0)) * 2})
    assert frame[lazy(np.zeros(0)) > 0].equals(pd.DataFrame({"a": np.zeros(0)}))


def test_a_quantity_compares_with_an_expression_as_with_its_values():
    quantity = VALUES * pytest.importorskip("astropy.units").dimensionless_unscaled
    assert np.asarray(quantity == lazy(VALUES) * 1).tolist() == [True] * 4


def test_dask_makes_an_array_of_an_expression(da):
    for chunks in (3, 4):
        computed = da.from_array(lazy(VALUES) * 2, chunks).compute()
        assert type(computed) is np.ndarray and computed.tolist() == (VALUES * 2).tolist()


def test_a_tensor_takes_an_expression_as_a_tensor(torch):
    values = VALUES.reshape(2, 2)
    tensor = torch.tensor(values)
    assert tensor[lazy(values) > 0].tolist() == [3, 4]
    rows = np.array([[1, 0], [0, 0]])
    assert tensor[lazy(rows) * 1].tolist() == tensor[rows].tolist()
    with pytest.raises(TypeError, match="ddof=1"):
        lazy(tensor).std()
    with pytest.raises(TypeError, match=r"cyops\.argwhere"):
        np.argwhere(lazy(tensor) > 0)
    assert cyops.argwhere(lazy(tensor) > 0).tolist() == (tensor > 0).nonzero().tolist()
    alias = tensor
    tensor += lazy(values)
    assert alias.tolist() == (values * 2).tolist()


def test_an_expression_keeps_its_values_after_a_write_to_a_tensor(torch):
    tensor, change = torch.zeros(100_000, dtype=torch.float64), np.arange(100_000) == 33_334
    before = lazy(tensor) + 1
    tensor += lazy(change)
    assert (before.max(), tensor.max()) == (1, 1)


def test_no_input_of_an_outer_product_is_taken_for_its_target(pd):
    product = np.multiply.outer(lazy(pd.Series(VALUES)), lazy(np.ones(2)) * 2)
    assert product.tolist() == np.multiply.outer(VALUES, [2, 2]).tolist()


def test_nor_is_an_operand_of_einsum():
    assert np.einsum("i,i", lazy(VALUES) + 1, VALUES) == np.einsum("i,i", VALUES + 1, VALUES)


def test_polars_adds_nan_and_skips_it_in_an_extreme():
    column = pytest.importorskip("polars").Series([1.0, np.nan, 3.0])
    assert np.isnan([column.mean(), lazy(column).mean(), column.sum(), lazy(column).sum()]).all()
    with pytest.raises(TypeError, match=r"cyops.std\(x, ddof=1\)"):
        lazy(column).std()
    with pytest.raises(TypeError, match='nan="omit"'):
        lazy(column).max()
    assert cyops.max(column, nan="omit") == column.max()


@pytest.mark.parametrize(
    "line",
    [
        lambda w: np.diff(w, 1, -1, 5),
        lambda w: np.max(w, None, None, False, 5),
        lambda w: w.min(None, None, False, 5),
        lambda w: np.append(w, [5] * 99),
    ],
)
def test_a_bare_number_is_refused_beside_a_unit_in_any_position(line):
    with pytest.raises(TypeError, match="units"):
        line(lazy(VALUES * pytest.importorskip("astropy.units").percent))


def test_the_range_of_ordered_categories_is_refused(pd):
    with pytest.raises(TypeError, match="order of its own"):
        np.ptp(lazy(pd.Series(pd.Categorical([1, 2, 3], [3, 1, 2], True))))
