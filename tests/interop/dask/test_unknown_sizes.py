"""Arrays whose chunk sizes are unknown, as they are after a filter."""

import numpy as np
import pytest

import cyops
from tests.support.chunking import assert_computes_to, da, with_unknown_sizes

REMEDY = r"compute_chunk_sizes\(\)"


def unknown(x, *chunks):
    return with_unknown_sizes(da.from_array(x, chunks), [0])


def test_results_feed_other_ops():
    values = np.arange(60) % 7
    x = da.from_array(values, 9)
    kept, expected = cyops.boolean_mask(x, cyops.lazy(x) > 2), values[values > 2]
    cond = (cyops.lazy(kept) > 4) & (kept < 6)
    assert_computes_to(cyops.flatnonzero(cond), np.flatnonzero(expected == 5))
    assert_computes_to(cyops.boolean_mask(kept, cond), expected[expected == 5])
    assert_computes_to(cyops.where(cond, kept, -1), np.where(expected == 5, 5, -1))
    assert_computes_to(cyops.first_unsorted(kept), 4)


def test_a_batch_of_unknown_size_takes_new_diagonals():
    matrices = np.arange(45).reshape(5, 3, 3)
    x = unknown(matrices, 2, 2, 2)
    negated = cyops.matrix_set_diag(x, -cyops.matrix_diag_part(x))
    assert_computes_to(negated, np.where(np.eye(3), -matrices, matrices))


@pytest.mark.parametrize(
    "call",
    [
        lambda x: cyops.where(x, np.ones((4, 4)), 0),
        lambda x: cyops.argwhere(cyops.lazy(x) > unknown(np.ones((4, 4)), 1, 4)),
        lambda x: cyops.boolean_mask(x, [True]),
        lambda x: cyops.diag_part(x),
        lambda x: cyops.matrix_set_diag(x, np.ones(4)),
    ],
)
def test_what_cannot_be_lined_up_names_the_remedy(call):
    with pytest.raises(ValueError, match=REMEDY):
        call(unknown(np.ones((4, 4)), 2, 2))


def test_blocks_that_differ_in_size_do_not_broadcast():
    first, second = unknown(np.ones(4), (1, 3)), unknown(np.ones(4), (3, 1))
    with pytest.raises(ValueError, match=f"^count_nonzero: .*{REMEDY}"):
        cyops.count_nonzero(cyops.lazy(first) == second).compute()
    cond = cyops.lazy(first.compute_chunk_sizes()) == second.compute_chunk_sizes()
    assert_computes_to(cyops.count_nonzero(cond), 4)


@pytest.mark.parametrize("op", [cyops.argwhere, cyops.flatnonzero])
def test_a_narrow_index_dtype_fails_once_the_size_is_known(op):
    assert op(unknown(np.ones(128), 50), dtype=np.int8).compute().max() == 127
    with pytest.raises(OverflowError, match=f"^{op.__name__}: dtype int8"):
        op(unknown(np.ones(129), 50), dtype=np.int8).compute()


@pytest.mark.parametrize("axis", [None, 0])
def test_numpys_extremes_refuse_what_turns_out_empty(axis):
    x = np.arange(12.0).reshape(6, 2)
    d = da.from_array(x, (2, 1))
    assert np.array_equal(np.max(cyops.lazy(d[d[:, 0] < 5]), axis), x[:3].max(axis))
    with pytest.raises(ValueError, match="initial"):
        np.nanmax(cyops.lazy(d[d[:, 0] < 0]), axis)
    assert np.all(np.max(cyops.lazy(d[d[:, 0] < 0]), axis, initial=1) == 1)
