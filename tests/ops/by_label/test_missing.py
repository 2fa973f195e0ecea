"""Masked items and nulls are left out under nan="omit", and refused otherwise."""

import sys

import numpy as np
import pytest

import cyops
from cyops._arrays.readers.missing import part_missing
from tests.support import arrays
from tests.support.label_oracle import DTYPES, op
from tests.support.memory import peak_bytes
from tests.support.twice import assert_exact

need = pytest.importorskip
OMITTING = [name for name in DTYPES if name != "count_nonzero"]


def arrow(x, mask):
    return need("pyarrow").array(x, mask=mask)


def sliced_arrow(x, mask):
    return arrow(np.r_[x[:3], x], np.r_[~mask[:3], mask])[3:]


def chunked_arrow(x, mask):
    return need("pyarrow").chunked_array([arrow(x[:1], mask[:1]), arrow(x, mask)[1:]])


def nullable(x, mask):
    pd = need("pandas")
    return pd.Series(type(pd.array(x))(x, mask))


COLUMNS = {
    "numpy": np.ma.MaskedArray,
    "astropy": lambda x, mask: need("astropy.utils.masked").Masked(x, mask),
    "astropy-column": lambda x, mask: need("astropy.table").MaskedColumn(x, mask=mask),
    "pandas": nullable,
    "pandas-array": lambda x, mask: nullable(x, mask).array,
    "pandas-arrow": lambda x, mask: arrow(x, mask).to_pandas(
        types_mapper=need("pandas").ArrowDtype
    ),
    "polars": lambda x, mask: need("polars").Series(arrow(x, mask)),
    "polars-sliced": lambda x, mask: need("polars").Series(sliced_arrow(x, mask)),
    "polars-chunked": lambda x, mask: need("polars").from_arrow(
        chunked_arrow(x, mask), rechunk=False
    ),
    "arrow": arrow,
    "arrow-sliced": sliced_arrow,
    "arrow-chunked": chunked_arrow,
}
every_column = pytest.mark.parametrize("column", COLUMNS.values(), ids=COLUMNS)
MASK = np.array([False, False, True])


@every_column
def test_every_reduction(rng, column):
    mask, key = np.arange(40) % 3 == 1, np.arange(40) % 2
    for dtype in ("?", "i1", "u8", "i8", "f4", "f8"):
        x = arrays.draw(rng, 40, dtype, special=dtype[0] != "f")
        given = column(x, mask)
        for name in OMITTING:
            for options in ({}, {"by": key}):
                expected = op(name)(x, where=~mask, nan="omit", **options)
                assert_exact(op(name)(given, nan="omit", **options), expected)
        assert cyops.infer("sum", given, nan="omit").dtype == cyops.sum(x).dtype


@every_column
def test_a_mask_is_never_ignored(column):
    x = column(np.array([1, 3, 100]), MASK)
    assert cyops.median(x, nan="omit") == 2
    assert cyops.sum(x, where=[False, True, True], nan="omit") == 3
    for name in OMITTING:
        with pytest.raises(TypeError, match='nan="omit"'):
            op(name)(x)
    for other in (cyops.count_nonzero, cyops.any, cyops.lazy, cyops.argwhere, cyops.is_sorted):
        with pytest.raises(TypeError) as refusal:
            other(x)
        assert "omit" not in str(refusal.value)


@every_column
def test_nulls_in_where_and_by(column):
    x, where = np.array([1, 2, 4]), column(np.array([True, False, True]), MASK)
    assert cyops.sum(x, where=where, nan="omit") == 1
    with pytest.raises(TypeError, match='nan="omit"'):
        cyops.sum(x, where=where)
    assert cyops.sum(x, by=where).tolist() == [2, 1]
    for dtype in ("i1", "u1", "i8", "u8"):
        key = column(np.array([1, 0, 99], dtype), MASK)
        assert cyops.sum(x, by=key).tolist() == [2, 1]
        assert cyops.count_nonzero(True, by=(key, where)).tolist() == [[1, 0], [0, 1]]
    with pytest.raises(TypeError, match="integers or bools"):
        cyops.sum(x, by=column(x / 2, MASK))


@every_column
def test_empty_lanes(column):
    x = column(np.array([1, 2, 4]), np.ones(3, bool))
    assert (cyops.sum(x, nan="omit"), cyops.argmin(x, nan="omit")) == (0, -1)
    assert np.isnan(cyops.mean(x, nan="omit"))
    assert cyops.max(x, nan="omit", initial=-7) == -7
    with pytest.raises(ValueError, match="empty"):
        cyops.max(x, nan="omit")


@pytest.mark.parametrize("name", ["numpy", "arrow-sliced", "polars", "pandas-arrow"])
def test_nan_and_times(name):
    assert cyops.sum(COLUMNS[name](np.array([np.nan, 2, 4]), MASK), nan="omit") == 2
    for dtype in ("M8[us]", "m8[ms]", "M8[D]")[: 2 if "pandas" in name else 3]:
        x = np.array([5, 7, 9], dtype)
        assert_exact(cyops.max(COLUMNS[name](x, MASK), nan="omit"), x[1])


@pytest.mark.parametrize("name", [name for name in COLUMNS if "chunked" not in name])
def test_the_values_are_read_in_place(name):
    x = np.ones(2**20)
    column = COLUMNS[name](x, np.arange(x.size) % 2 == 0)
    cyops.sum(column, nan="omit")
    assert peak_bytes(lambda: cyops.sum(column, nan="omit")) < x.nbytes // 3


@pytest.mark.parametrize("name", ["arrow-sliced", "pandas-arrow", "polars-sliced"])
def test_memory_that_python_does_not_trace_is_not_copied_either(name):
    column = COLUMNS[name](np.arange(3), MASK)
    assert np.shares_memory(part_missing(column)[0], part_missing(column)[0])


def test_polars_without_arrow(monkeypatch):
    column = need("polars").Series([2**53, None, 1])
    monkeypatch.delitem(sys.modules, "pyarrow", raising=False)
    assert cyops.sum(column, nan="omit") == 2**53 + 1


def test_nulls_do_not_change_the_kind_of_result():
    column = need("pandas").Series([0, None], dtype="timestamp[us, tz=UTC][pyarrow]")
    assert repr(cyops.max(column, nan="omit")) == repr(cyops.max(column[:1]))


def test_nulls_among_other_values_are_refused():
    pd, pl, pa = map(need, ("pandas", "polars", "pyarrow"))
    for column in (
        pl.Series([1, None], dtype=pl.Decimal(9, 2)),
        pl.Series([1, None], dtype=pl.Int128),
        pa.array([1, None], pa.decimal128(9, 2)),
        pd.Series(["a", None], dtype="string"),
    ):
        with pytest.raises(TypeError, match="holds nulls"):
            cyops.max(column, nan="omit")


def test_masked_arrays_with_axes(rng):
    x = np.ma.masked_less(rng.integers(9, size=(5, 6)), 2)
    for each in (x, x.T, x[::2, ::-1], np.ma.array(x.data)):
        assert_exact(cyops.sum(each, 0, nan="omit"), each.sum(0).filled(0))
    with pytest.raises(ValueError, match="same number of axes"):
        cyops.sum(x[:, :1], where=np.ones(5, bool), nan="omit")


def test_labels_and_units_are_still_checked():
    column = nullable(np.array([1, 2, 4]), MASK)
    with pytest.raises(ValueError, match="labels"):
        cyops.sum(column, where=(column > 1)[::-1], nan="omit")
    metres = COLUMNS["astropy"](np.ones(3) * need("astropy.units").m, MASK)
    with pytest.raises(TypeError, match="unit"):
        cyops.max(metres, nan="omit", initial=1 * need("astropy.units").km)
