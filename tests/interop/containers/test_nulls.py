"""Nulls and masks, which np.asarray drops or turns into values."""

from collections import deque

import numpy as np
import pytest

import cyops
from cyops import lazy
from tests.interop.containers.answers import EQUALITIES, assert_refused, hits, hits_of

NULLABLE = {
    "arrow": ("pyarrow", lambda pa, items: pa.array(items)),
    "arrow-chunked": ("pyarrow", lambda pa, items: pa.chunked_array([items[:1], items[1:]])),
    "arrow-table": ("pyarrow", lambda pa, items: pa.table({"a": items})),
    "arrow-batch": ("pyarrow", lambda pa, items: pa.record_batch({"a": items})),
    "polars": ("polars", lambda pl, items: pl.Series(items)),
    "polars-frame": ("polars", lambda pl, items: pl.DataFrame({"a": items})),
    "polars-array": ("polars", lambda pl, items: pl.Series([items], dtype=pl.Array(int, 3))),
    "polars-struct": ("polars", lambda pl, items: pl.DataFrame({"a": items}).to_struct()),
    "polars-matrix": (
        "polars",
        lambda pl, items: pl.Series([[items]], dtype=pl.Array(int, (1, 3))),
    ),
    "arrow-dictionary": ("pyarrow", lambda pa, items: pa.array(items).dictionary_encode("encode")),
    "arrow-runs": (
        "pyarrow",
        lambda pa, items: pa.RunEndEncodedArray.from_arrays([1, 2, 3], items),
    ),
    "pandas-category": ("pandas", lambda pd, items: pd.Series(items, dtype="category")),
    "pandas-int": ("pandas", lambda pd, items: pd.Series(items, dtype="Int64")),
    "pandas-boolean": ("pandas", lambda pd, items: pd.array(items, dtype="boolean")),
    "pandas-arrow": ("pandas", lambda pd, items: pd.Series(items, dtype="int64[pyarrow]")),
    "pandas-index": ("pandas", lambda pd, items: pd.Index(items, dtype="Float64")),
    "pandas-frame": ("pandas", lambda pd, items: pd.DataFrame({"a": items}, dtype="Int64")),
}


@pytest.mark.parametrize(("library", "column"), NULLABLE.values(), ids=NULLABLE)
def test_a_column_is_refused_only_if_it_holds_nulls(library, column):
    module = pytest.importorskip(library)
    assert cyops.flatnonzero(column(module, [1, 0, 1])).tolist() == [0, 2]
    assert_refused(column(module, [1, 0, None]), "fill")


def test_nan_in_a_plain_pandas_column_is_a_value():
    series = pytest.importorskip("pandas").Series([0.0, np.nan])
    assert cyops.flatnonzero(series).tolist() == [1]


@pytest.mark.parametrize(
    ("library", "kind"), [("numpy.ma", "array"), ("astropy.utils.masked", "Masked")]
)
def test_masked_arrays_are_refused(library, kind):
    masked = getattr(pytest.importorskip(library), kind)([1, 2, 3], mask=[False, True, False])
    assert_refused(masked, r"\.filled\(")
    assert_refused([masked, masked], r"\.filled\(")


def test_filling_is_the_remedy(pd, pl, pa):
    items = [1, None, 2]
    for filled in (
        pd.Series(items, dtype="Int64").fillna(0),
        pl.Series(items).fill_null(0),
        pa.array(items).fill_null(0),
        np.ma.array([1, 5, 2], mask=[0, 1, 0]).filled(0),
    ):
        assert hits(filled) == [0, 2]


def test_nulls_among_strings_have_no_truth_or_order(pd):
    if pd.Series(["a"]).dtype == object:
        pytest.skip("pandas 3 brought this dtype")
    series = pd.Series(["a", None, ""])
    for column in (series, pd.Index(series), series.to_frame(), [series], lazy(series)[::-1]):
        for call in (
            cyops.count_nonzero,
            cyops.is_sorted,
            lambda x: cyops.where(x, 1, 0),
            lambda x: lazy(x) > "a",
            lambda x: lazy(x).astype(bool),
        ):
            with pytest.raises(TypeError, match=r"holds nulls.*fillna"):
                call(column)
    assert hits(series.fillna("")) == [0]
    for compare in EQUALITIES:
        for other in ("a", series):
            assert hits(compare(lazy(series), other)) == hits_of(compare(series, other))
    assert hits(lazy(series).isin(["a", ""])) == [0, 2]
    assert pd.Series(cyops.boolean_mask(series, [True, True, False])).equals(series[:2])


def test_nulls_inside_lists_have_no_truth(pl, pa):
    for column in (pl.Series, pa.array):
        assert hits(column([[1], [0]])) == [0]
        assert len(cyops.boolean_mask(column([[1], [None], []]), [True, False, True])) == 2
        with pytest.raises(TypeError, match="nulls"):
            cyops.count_nonzero(column([[1], [None]]))


def test_a_null_that_no_row_uses_is_harmless(pa):
    items = [2**53 + 1, 0]
    encoded = pa.DictionaryArray.from_arrays([0, 2], pa.array([items[0], None, 0]))
    runs = pa.RunEndEncodedArray.from_arrays([1, 2, 3], [*items, None])[:2]
    for column in (encoded, pa.chunked_array([encoded]), pa.table({"a": encoded}), runs):
        assert cyops.boolean_mask(column, [True, True]).ravel().tolist() == items


def test_astropy_tables_and_times_are_refused_only_if_something_is_masked():
    table = pytest.importorskip("astropy.table").Table({"a": [1, 2, 3]}, masked=True)
    times = pytest.importorskip("astropy.time").Time([59000, 59001, 59002], format="mjd")
    assert cyops.boolean_mask(table, [True, False, True])["a"].tolist() == [1, 3]
    assert cyops.is_strictly_increasing(times)
    assert hits(lazy(times) > times[0]) == hits_of(times > times[0])
    table["a"].mask[1] = True
    times[1] = np.ma.masked
    for masked in (table, times):
        with pytest.raises(TypeError, match=rf"{type(masked).__name__}.*\.filled\("):
            cyops.boolean_mask(masked, [True, True, False])
    assert cyops.boolean_mask(table.filled(0), [True, True, False])["a"].tolist() == [1, 0]
    assert cyops.first_unsorted(times.filled(times[0]), strict=True) == 1


def test_an_image_whose_array_is_masked():
    image = pytest.importorskip("astropy.nddata").CCDData([1, 2], unit="m", mask=[False, True])
    assert_refused(image, r"CCDData.*asanyarray\(x\)\.filled\(")
    assert hits(np.asanyarray(image).filled(0)) == [0]


HALF_MASKED = np.ma.array([1, 2], mask=[False, True])


class GivesMaskedArray:
    def __array__(self, dtype=None, copy=None):
        return HALF_MASKED


@pytest.mark.parametrize("value", [GivesMaskedArray(), deque([HALF_MASKED]), [([HALF_MASKED],)]])
def test_a_mask_inside_a_container(value):
    with pytest.raises(TypeError, match="filled"):
        cyops.count_nonzero(value)


def test_nulls_inside_an_encoding():
    pa, pd, pl = map(pytest.importorskip, ("pyarrow", "pandas", "polars"))
    values = pa.array([0, None])
    for column in (
        pa.DictionaryArray.from_arrays([0, 1], values),
        pa.chunked_array([pa.RunEndEncodedArray.from_arrays([1, 2], values)]),
        pd.Series([0, None], dtype="Int64").astype("category"),
        pl.Series([{"a": None}, {"a": 0}]),
    ):
        with pytest.raises(TypeError, match="nulls"):
            cyops.count_nonzero(column)
