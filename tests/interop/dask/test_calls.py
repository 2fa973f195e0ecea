"""What happens at call time: validation and a graph, but no computing."""

import numpy as np
import pytest

import cyops
from tests.support.chunking import assert_computes_to, da, dask, with_unknown_sizes
from tests.support.dask_calls import CALLS, call_with

MATRIX = np.arange(16).reshape(4, 4)


def _refuse_to_compute(*args, **kwargs):
    pytest.fail("a graph was computed")


def _refuse_to_load(block):
    pytest.fail("a block was loaded")


def _unloadable(x):
    source = da.from_array(x, 3)
    return source.map_blocks(_refuse_to_load, meta=source._meta)


def _keys(result):
    return [each.__dask_keys__() for each in (result if isinstance(result, tuple) else [result])]


@pytest.mark.parametrize("name", CALLS)
def test_a_call_computes_nothing_and_repeats_its_keys(rng, name):
    with dask.config.set({"scheduler": _refuse_to_compute, "tokenize.ensure-deterministic": True}):
        for _ in range(4):
            args, options = CALLS[name](rng)
            first, second = (call_with(_unloadable, name, args, options) for _ in range(2))
            assert _keys(first) == _keys(second)


def test_calls_that_differ_share_no_keys():
    x = da.from_array(MATRIX, 2)
    pixel = cyops.lazy(x)
    results = [
        *(cyops.argwhere(cond) for cond in (x, pixel > 1, pixel > 2, pixel >= 2.5, pixel < 1)),
        *(cyops.argwhere(x, **options) for options in ({"limit": 1}, {"dtype": np.int8})),
        *(cyops.where(x, other, 0) for other in (MATRIX, MATRIX.T, MATRIX[0], MATRIX[:1].T, 1)),
        *(cyops.where(x, zero, 1.0) for zero in (0.0, -0.0)),
        *(cyops.is_sorted(x, **{flag: True}) for flag in ("strict", "descending")),
        *(cyops.is_sorted(x, nan=nan) for nan in ("fail", "last")),
        *(cyops.count_nonzero(x, 0, keepdims=keepdims) for keepdims in (False, True)),
        cyops.argwhere(with_unknown_sizes(x, [0])),
    ]
    names = [result.name for result in results]
    assert len(set(names)) == len(names)


def test_a_numpy_operand_counts_as_it_was_at_the_call():
    limits = np.full(4, 7)
    count = cyops.count_nonzero(cyops.lazy(da.from_array(MATRIX, 2)) > limits)
    limits[:] = 0
    assert count.compute() == 8


def test_a_broadcast_numpy_operand_is_not_expanded():
    wide = np.broadcast_to(np.arange(4), (10**12, 4))
    result = cyops.where(da.ones((10**12, 4), chunks=(10**11, 2)), wide, 0)
    assert result.shape == wide.shape


def test_lazy_arrays_and_conditions_stand_for_arrays():
    x = da.from_array(MATRIX, 3)
    assert_computes_to(cyops.trace(cyops.lazy(x)), cyops.trace(MATRIX))
    assert_computes_to(cyops.triu(cyops.lazy(x) > 5), np.triu(MATRIX > 5))
    assert_computes_to(cyops.where(x, cyops.lazy(MATRIX) < 5, True), MATRIX < 5)
    assert_computes_to(cyops.where(x, [1, 2, 3, 4], 0), np.where(MATRIX, [1, 2, 3, 4], 0))
    assert_computes_to(cyops.count_nonzero(cyops.lazy(x) > x.mean()), 8)
    np.testing.assert_array_equal(np.asarray(cyops.lazy(x) > 5), MATRIX > 5, strict=True)


@pytest.mark.parametrize(
    "call",
    [
        lambda x: cyops.argwhere(x, limit=-1),
        lambda x: cyops.flatnonzero(x, dtype=float),
        lambda x: cyops.nonzero(x[0, 0]),
        lambda x: cyops.count_nonzero(x, (0, 0)),
        lambda x: cyops.find_first(x, 2),
        lambda x: cyops.boolean_mask(x, x),
        lambda x: cyops.boolean_mask(x, x[:3] > 0),
        lambda x: cyops.where(x, x),
        lambda x: cyops.where(x, x[:3], 0),
        lambda x: cyops.where(x, x.astype(np.int8), 300),
        lambda x: cyops.is_sorted(x, nan="first"),
        lambda x: cyops.is_non_decreasing(x * 1j),
        lambda x: cyops.trace(x, 0.5),
        lambda x: cyops.diag_part(x[:3]),
        lambda x: cyops.matrix_set_diag(x, 0.5),
        lambda x: cyops.matrix_set_diag(x, None),
    ],
)
def test_bad_calls_fail_at_once_as_on_the_numpy_route(call):
    with pytest.raises((TypeError, ValueError, OverflowError)) as expected:
        call(MATRIX)
    with pytest.raises(expected.type) as actual:
        call(_unloadable(MATRIX))
    assert str(actual.value) == str(expected.value)


@pytest.mark.parametrize("name", ["diag", "diag_part", "matrix_diag", "trace", "triu"])
def test_out_is_refused(name):
    op = getattr(cyops, name)
    with pytest.raises(TypeError, match=f"^{name}: out does not apply"):
        op(da.from_array(MATRIX), out=np.array(op(MATRIX)))


def test_masked_blocks_are_refused():
    masked = da.ma.masked_less(da.from_array(MATRIX), 3)
    with pytest.raises(TypeError, match=r"^lazy: .*\.filled"):
        cyops.lazy(masked)
    with pytest.raises(TypeError, match=r"^argwhere: .*\.filled"):
        cyops.argwhere(masked)
    undeclared = masked.map_blocks(lambda block: block, meta=MATRIX[:0, :0])
    with pytest.raises(TypeError, match=r"^argwhere: .*\.filled"):
        cyops.argwhere(cyops.lazy(undeclared) > 0).compute()


def test_an_offset_may_have_any_size():
    v = da.arange(1, 4, chunks=2)
    assert_computes_to(cyops.matrix_diag(v, -1500), np.diag([1, 2, 3], -1500))
    assert cyops.matrix_diag(v, 10**8).npartitions < 5000
    with pytest.raises(MemoryError, match=r"^matrix_diag: "):
        cyops.matrix_diag(v, 2**70)


def test_a_value_that_does_not_fit_fails_when_computed():
    result = cyops.matrix_set_diag(np.zeros((4, 4), np.int8), da.arange(125, 129, chunks=3))
    with pytest.raises(OverflowError, match=r"^matrix_set_diag: 128 does not fit int8"):
        result.compute()


def test_a_block_of_another_dtype_than_declared_is_an_error():
    halves = da.arange(100_000, chunks=-1).map_blocks(lambda block: block / 2, dtype="i8")
    with pytest.raises(TypeError, match="dtype int64 has a block of float64"):
        cyops.count_nonzero(cyops.lazy(halves) > 3).compute()


def test_object_arrays_that_join_to_the_same_text_get_different_names():
    mask = da.ones(2, dtype=bool)
    first, second = (
        cyops.where(mask, np.array(x, object), 0) for x in (["a-b", "c"], ["a", "b-c"])
    )
    assert first.name != second.name
