"""Integers that np.asarray would turn into floats."""

import operator

import numpy as np
import pytest

import cyops
from cyops import lazy
from tests.interop.containers.answers import COMPARISONS, hits

BIG = 2**53


@pytest.mark.parametrize(
    "items",
    [
        [7, 2**63 + 1, 2**63 + 2],
        [-1, 2**63 + 1, 2**63 + 2],
        [0.5, BIG, BIG + 1],
        (np.float32(0.5), np.int64(BIG), np.int64(BIG + 1)),
        [[-1.5, 0], [BIG, BIG + 1]],
        [np.array([-1.5, 0]), np.array([BIG, BIG + 1])],
        range(2**63 - 1, 2**63 + 2),
    ],
    ids=repr,
)
def test_the_order_of_a_list_is_exact(items):
    assert cyops.is_strictly_increasing(items)
    assert cyops.first_unsorted(items[::-1]) > 0


def test_a_list_that_fits_uint64_is_read_as_that():
    items = [7, 2**63 + 1, 2**63 + 2]
    assert cyops.boolean_mask(items, [True] * 3).tolist() == items
    assert hits(lazy(items) == items[1]) == [1]


def test_a_list_that_floats_hold_exactly_is_read_as_numpy_does():
    for items in ([0.5, 2**60], [1, 2**63], [1, 1e300]):
        np.testing.assert_array_equal(cyops.where(True, items, 0), np.array(items), strict=True)


def test_members_are_exact():
    x = np.array([BIG, BIG + 1, -1])
    assert hits(lazy(x).isin([0.5, BIG + 1])) == [1]
    assert hits(lazy(x).isin({-1, 2**63 + 1, BIG})) == [0, 2]


TABLES = {
    "list": ("numpy", lambda np, columns: list(zip(*columns.values(), strict=True))),
    "pandas": ("pandas", lambda pd, columns: pd.DataFrame(columns)),
    "polars": ("polars", lambda pl, columns: pl.DataFrame(columns)),
    "arrow": ("pyarrow", lambda pa, columns: pa.table(columns)),
}


@pytest.fixture(params=TABLES)
def beside_floats(request):
    library, build = TABLES[request.param]
    return lambda ids: build(pytest.importorskip(library), {"id": ids, "value": [-0.5, 0.5]})


@pytest.mark.parametrize("ids", [[BIG, BIG + 1], [BIG, BIG + 2], [-BIG - 1, 2**63 - 1], [1, 2]])
def test_a_comparison_is_exact_or_refused(beside_floats, ids):
    table, items = beside_floats(ids), [ids[0], -0.5, ids[1], 0.5]
    for compare in COMPARISONS:
        for number in (0, 0.25, BIG - 1, BIG, BIG + 1, 2**60, 2**63 - 2, 1e300, np.inf):
            try:
                found = hits(compare(lazy(table), number))
            except TypeError:
                assert float(number) in map(float, ids)
            else:
                assert found == [i for i, item in enumerate(items) if compare(item, number)]
    assert cyops.is_strictly_increasing(table, axis=0).tolist() == [True, True]
    assert cyops.count_nonzero(table) == 4


def test_rounded_values_are_not_handed_out(beside_floats):
    table = beside_floats([BIG, BIG + 1])
    for call in (
        lambda: cyops.boolean_mask(table, [True, True]),
        lambda: cyops.where(True, table, 0),
        lambda: cyops.triu(table),
        lambda: cyops.trace(table),
        lambda: cyops.matrix_set_diag(table, 0),
        lambda: cyops.is_sorted(lazy(table)[:, 0]),
        lambda: operator.sub(lazy(table), 1),
        lambda: lazy(table).astype(np.int64),
        lambda: lazy(table).isin([BIG]),
        lambda: lazy(np.array(BIG)) == table,
    ):
        with pytest.raises(TypeError, match=f"{type(table).__name__}.*on their own.*to float"):
            call()
    assert hits(lazy(table).astype(float) == BIG) == [0, 2]
    assert cyops.triu(beside_floats([BIG, BIG + 2]))[0, 0] == BIG


def test_signed_and_unsigned_columns(pd):
    frame = pd.DataFrame({"a": [-1, 0], "b": np.array([2**63 + 1, 2**63 + 2], np.uint64)})
    assert cyops.is_strictly_increasing(frame, axis=0).all()
    with pytest.raises(TypeError, match="on their own"):
        cyops.boolean_mask(frame, [True, False])
    assert cyops.boolean_mask(frame["b"], [True, False]).tolist() == [2**63 + 1]
