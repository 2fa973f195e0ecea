"""Ordered categories, whose order need not be that of their values."""

import numpy as np
import pytest

import cyops
from cyops import lazy
from tests.interop.containers.answers import ORDERINGS, hits

LEVELS = ["low", "mid", "high"]


def in_arrow(pa, codes, categories):
    return pa.DictionaryArray.from_arrays(codes, categories, ordered=True)


def in_pandas(pd, codes, categories):
    return pd.Categorical.from_codes(codes, categories, ordered=True)


# The library, a way to build the column, and the remedy that its refusal names.
COLUMNS = {
    "categorical": ("pandas", in_pandas, "codes"),
    "series": ("pandas", lambda pd, *args: pd.Series(in_pandas(pd, *args)), "cat.codes"),
    "index": ("pandas", lambda pd, *args: pd.Index(in_pandas(pd, *args)), "codes"),
    "arrow": ("pyarrow", in_arrow, "indices"),
    "polars": (
        "polars",
        lambda pl, codes, names: pl.Series([names[i] for i in codes], dtype=pl.Enum(names)),
        "to_physical()",
    ),
}


@pytest.fixture(params=COLUMNS)
def kind(request):
    library, build, remedy = COLUMNS[request.param]
    module = pytest.importorskip(library)
    return lambda *args: build(module, *args), remedy


def test_the_order_checks_follow_the_categories(kind):
    build, _ = kind
    assert cyops.is_strictly_increasing(build([0, 1, 2], LEVELS))
    assert cyops.first_unsorted(build([2, 0, 1], LEVELS)) == 1
    assert cyops.is_sorted(build([2, 1, 1], LEVELS), descending=True)


def test_ordering_by_value_is_refused(kind):
    build, remedy = kind
    column = build([0, 1, 2], LEVELS)
    message = f"{type(column).__name__}.*{remedy.rstrip('()')}"
    for x in (lazy(column), lazy(column)[::-1]):
        for function in (*ORDERINGS, np.maximum):
            with pytest.raises(TypeError, match=message):
                function(x, "low")
        with pytest.raises(TypeError, match=message):
            cyops.is_sorted(x)
    ranks = eval(f"column.{remedy}")
    assert hits(lazy(ranks) > LEVELS.index("low")) == [1, 2]


def test_what_needs_no_order_works(kind):
    column = kind[0]([0, 1, 2], LEVELS)
    assert hits(lazy(column) == "mid") == [1]
    assert hits(lazy(column).isin(["low", "high"])) == [0, 2]
    assert cyops.boolean_mask(column, [False, True, True]).tolist() == LEVELS[1:]
    assert cyops.where([True, False, True], column, "?").tolist() == ["low", "?", "high"]


def test_categories_in_the_order_of_their_values_compare(kind):
    assert hits(lazy(kind[0]([2, 0, 1], ["a", "b", "c"])) > "a") == [0, 2]


def test_unordered_categories_go_by_value(pd, pl, pa):
    for column in (
        pd.Categorical(LEVELS, LEVELS),
        pl.Series(LEVELS, dtype=pl.Categorical),
        pa.array(LEVELS).dictionary_encode(),
    ):
        assert hits(lazy(column) > "low") == [1]


def test_categories_inside_other_containers(pd, pl, pa, xr):
    numbers = in_pandas(pd, [0, 1, 2], [30, 10, 20])
    for container in (
        pd.DataFrame({"a": numbers, "b": [1, 2, 3]}),
        pa.table({"a": numbers, "b": [1, 2, 3]}),
        pa.chunked_array([pa.array(numbers)] * 2),
        pl.DataFrame({"a": pl.Series(LEVELS, dtype=pl.Enum(LEVELS))}),
        [numbers, numbers],
    ):
        with pytest.raises(TypeError, match=r"order of its own.*ranks"):
            cyops.is_sorted(container, axis=0)
    assert cyops.is_sorted(
        pd.Series(pa.array(numbers), dtype=pd.ArrowDtype(pa.array(numbers).type))
    )
