"""Other libraries' arrays are read in place, or refused if np.asarray would misread them."""

import numpy as np
import pytest

import cyops
from cyops import lazy
from tests.containers.no_copy import ascending_values, assert_read_in_place

VIEWS = {
    "pandas-series": ("pandas", lambda pd, x: pd.Series(x, copy=False)),
    "pandas-index": ("pandas", lambda pd, x: pd.Index(x, copy=False)),
    "pandas-frame": ("pandas", lambda pd, x: pd.DataFrame(x.reshape(-1, 4), copy=False)),
    "xarray": ("xarray", lambda xr, x: xr.DataArray(x.reshape(-1, 4))),
    "arrow": ("pyarrow", lambda pa, x: pa.array(x)),
    "arrow-chunked": ("pyarrow", lambda pa, x: pa.chunked_array([x])),
    "polars": ("polars", lambda pl, x: pl.Series(x)),
}


@pytest.mark.parametrize(("library", "wrap"), VIEWS.values(), ids=VIEWS)
def test_read_without_a_copy(library, wrap):
    values = ascending_values()
    assert_read_in_place(wrap(pytest.importorskip(library), values), values)


NULLABLE = {
    "arrow": ("pyarrow", lambda pa, items: pa.array(items)),
    "arrow-chunked": ("pyarrow", lambda pa, items: pa.chunked_array([items[:1], items[1:]])),
    "arrow-table": ("pyarrow", lambda pa, items: pa.table({"a": items})),
    "arrow-batch": ("pyarrow", lambda pa, items: pa.record_batch({"a": items})),
    "polars": ("polars", lambda pl, items: pl.Series(items)),
    "polars-frame": ("polars", lambda pl, items: pl.DataFrame({"a": items})),
    "polars-array": ("polars", lambda pl, items: pl.Series([items], dtype=pl.Array(int, 3))),
    "pandas-int": ("pandas", lambda pd, items: pd.Series(items, dtype="Int64")),
    "pandas-boolean": ("pandas", lambda pd, items: pd.array(items, dtype="boolean")),
    "pandas-arrow": ("pandas", lambda pd, items: pd.Series(items, dtype="int64[pyarrow]")),
    "pandas-index": ("pandas", lambda pd, items: pd.Index(items, dtype="Float64")),
    "pandas-frame": ("pandas", lambda pd, items: pd.DataFrame({"a": items}, dtype="Int64")),
}


def assert_refused(value, remedy):
    """In each family, and in each place that an array can take."""
    x = np.ones((3, 3))
    for name, *args in [
        ("argwhere", value),
        ("where", True, value, 0),
        ("where", True, 0, value),
        ("boolean_mask", value, [True] * 3),
        ("boolean_mask", x, value),
        ("is_sorted", value),
        ("trace", value),
        ("matrix_set_diag", x, value),
        ("triu", value),
        ("lazy", value),
    ]:
        with pytest.raises(TypeError, match=f"^{name}: .*{remedy}"):
            getattr(cyops, name)(*args)
    with pytest.raises(TypeError, match=remedy):
        lazy(x).__lt__(value)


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


@pytest.mark.filterwarnings("ignore:The unit of the quantity is stripped")
@pytest.mark.parametrize("library", ["pint", "astropy.units"])
def test_units_are_refused_in_a_comparison(library):
    x = np.arange(3.0)
    quantity = pytest.importorskip(library).Quantity
    for left, right in [(quantity(x, "m"), 1), (x, quantity(x, "m")), (x, quantity(1.0, "km"))]:
        with pytest.raises(TypeError, match=r"units.*magnitudes"):
            lazy(left).__gt__(right)


def test_a_wrapper_around_a_dask_array_is_refused():
    chunked = pytest.importorskip("dask.array").ones((3, 3))
    assert_refused(pytest.importorskip("xarray").DataArray(chunked), r"\.data")


@pytest.mark.parametrize("kind", ["csr_array", "coo_matrix", "dok_array"])
def test_sparse_matrices_are_refused(kind):
    assert_refused(getattr(pytest.importorskip("scipy.sparse"), kind)(np.eye(3)), r"\.toarray\(")


@pytest.mark.parametrize(
    "value", [None, {1: 2}, {1, 2}, iter([1, 2]), object()], ids=lambda value: type(value).__name__
)
def test_non_arrays_are_refused(value):
    assert_refused(value, "pass an array")
