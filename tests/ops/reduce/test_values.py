"""Every reduction against exact arithmetic, in each kind of lane, and the contract's corners."""

import numpy as np
import pytest

import cyops
from cyops import lazy
from tests.support import arrays
from tests.support.differential import STATISTICS
from tests.support.reduce_oracle import DTYPES, assert_reduces, check
from tests.support.twice import assert_exact

NAN, INF = np.nan, np.inf
# One long lane, lanes across narrow and wide rows, many short lanes, and lanes over two axes.
LANES = [
    ((330,), None),
    ((70, 3), 0),
    ((3, 70), 0),
    ((23, 3), 1),
    ((2, 130), 1),
    ((5, 2, 9), (0, 2)),
]


def with_initial(name, x):
    """The option that an empty lane may need."""
    return {"initial": x.flat[0]} if name in ("min", "max") and not arrays.has_nan(x.dtype) else {}


@pytest.mark.parametrize("name", ["describe", "sum", "max", "argmin", "argmax"])
def test_every_dtype_in_every_kind_of_lane(engine, rng, name):
    """`describe` runs the loops of the other ops."""
    for dtype in DTYPES[name]:
        for shape, axis in LANES:
            axis = None if name.startswith("arg") and isinstance(axis, tuple) else axis
            x = arrays.draw(rng, shape, dtype, special=rng.random() < 0.3)
            if rng.random() < 0.4:
                check(name, x, axis)
            else:
                where = arrays.hits(rng, shape, density=rng.choice([0.05, 0.6]))
                nan = rng.choice(["propagate", "omit"]).item()
                check(name, x, axis, where=where, nan=nan, **with_initial(name, x))


@pytest.mark.parametrize("name", ["any", "all"])
def test_truth_of_every_dtype(engine, rng, name):
    for dtype in arrays.DTYPES:
        for shape, axis in LANES:
            density = rng.choice([0, 0.02, 0.5])
            check(
                name,
                arrays.hits(rng, shape, dtype, density if name == "any" else 1 - density),
                axis,
            )


@pytest.mark.parametrize("name", ["describe", "argmin", "all"])
def test_every_layout(rng, name):
    for x in arrays.in_every_layout(rng.integers(4, size=(3, 5, 18)).astype(np.float32)):
        for axis in (None, 0, 1, 2):
            check(name, x, axis)


@pytest.mark.parametrize("name", [*STATISTICS, "any", "all"])
def test_shapes_without_items_or_axes_or_with_many(rng, name):
    for shape in arrays.AWKWARD_SHAPES:
        x = arrays.draw(rng, shape, np.float32, special=False)
        for axis in (None, 0, -1) if shape else (None,):
            check(name, x, axis, keepdims=rng.random() < 0.5)


def test_x_and_where_broadcast_with_each_other():
    image = np.zeros((4, 6))
    image[1:3, 3:] = 1
    assert cyops.mean(np.arange(4)[:, None], where=lazy(image) > 0) == 1.5
    assert cyops.sum(2, axis=1, where=lazy(image) > 0).tolist() == [0, 6, 6, 0]
    assert cyops.argmax(np.arange(6), where=lazy(image) > 0) == 11


@pytest.mark.parametrize("shape", [(2, 0), (2, 3)], ids=["no items", "none selected"])
@pytest.mark.parametrize("dtype", ["f2", "f8", "g", "i1", "?"])
def test_empty_lanes(shape, dtype):
    x, nothing = np.ones(shape, dtype), np.zeros(shape, bool)

    def answer(name, **options):
        first, second = getattr(cyops, name)(x, 1, where=nothing, **options)
        return float(first) if first == second else "nan"

    assert [answer(name) for name in ("sum", "argmin", "argmax")] == [0, -1, -1]
    assert [answer(name) for name in ("mean", "var", "std")] == ["nan"] * 3
    assert answer("var", ddof=-1) == "nan"
    extreme = NAN if x.dtype.kind == "f" else 0
    summary = cyops.describe(x, where=nothing)
    np.testing.assert_array_equal(np.array(summary, float), [0, 0, NAN, NAN, extreme, extreme])
    for name in ("min", "max"):
        assert answer(name, initial=1) == 1
        if x.dtype.kind == "f":
            assert answer(name) == "nan"
        else:
            with pytest.raises(ValueError, match=f"^{name}: .*initial"):
                answer(name)


def test_one_empty_lane_among_many_is_refused(engine):
    x = np.ones((700, 5), np.int16)
    x[650] = 0
    with pytest.raises(ValueError, match="initial"):
        cyops.max(x, 1, where=lazy(x) > 0)
    assert cyops.max(x[:0], 1).shape == cyops.max(x[:0, :0], 1).shape == (0,)


def test_an_empty_lane_of_times_gives_nat():
    assert np.isnat(cyops.min(np.array(["NaT"], "M8[s]"), nan="omit"))
    assert np.isnat(cyops.mean(np.array([], "m8[s]")))


def test_initial_takes_part_in_every_lane_and_is_cast_as_in_numpy():
    x = np.array([[1, 2], [8, 9]], np.int8)
    assert_exact(cyops.max(x, 1, initial=5.7), np.max(x, 1, initial=5.7))
    assert np.isnan(cyops.min([1.0], initial=NAN))
    assert cyops.max(np.array(["2020"], "M8[s]"), initial=np.datetime64("2030")).item().year == 2030


def test_no_more_items_than_ddof():
    x = np.array([[1.0, 3.0], [1.0, NAN]])
    np.testing.assert_array_equal(cyops.var(x, 1, nan="omit", ddof=1), [2, NAN])
    assert np.isnan(cyops.std(x[0], ddof=3))


def test_results_without_axes_are_numpy_scalars():
    assert ~cyops.any([0, 0]) is np.True_
    assert ~cyops.all(lazy(np.ones(2**17)) > 0) is np.False_
    assert type(cyops.argmax([1, 2], 0)) is np.int64


def test_an_error_counts_only_where_the_item_is_selected():
    powers, second = lazy(np.array([2, 2])) ** np.array([-1, 2]), [False, True]
    assert cyops.sum(powers, where=second) == 4
    assert cyops.sum(powers > 1, where=second) == 1
    assert cyops.mean(powers / 2, where=second, nan="omit") == 2
    with pytest.raises(ValueError, match=r"^sum: .*negative"):
        cyops.sum(powers)


def test_a_kept_program_reads_the_arrays_of_each_call(rng):
    for _ in range(3):
        a, b = rng.normal(size=(2, 50))
        A, B, limit = lazy(a), lazy(b), rng.normal()
        # One form, with its arrays shared in each possible way.
        for x, tested, values, mask in [(A, A, a, a), (A, B, a, b), (a, A, a, a), (B, A, b, a)]:
            actual = cyops.sum(x, where=tested > limit, nan="omit")
            assert_reduces("sum", actual, values, where=mask > limit)
        assert_reduces("max", cyops.max(A * A, where=B < A), a * a, where=b < a)
        assert_reduces("max", cyops.max(A * B, where=B < B), a * b, where=b < b)


def test_a_kept_plan_lets_no_wrong_axis_through():
    x = np.ones((2, 2))
    for right, wrong in [(1, 1.0), ((1,), (1.0,))]:
        assert cyops.sum(x, right).tolist() == [2, 2]
        with pytest.raises(TypeError, match="axis"):
            cyops.sum(x, wrong)


def test_a_result_has_no_metadata():
    assert (
        cyops.max(np.ones(2, np.dtype("f4", metadata={"a": 1})), keepdims=True).dtype.metadata
        is None
    )


class TestWhereOtherLibrariesGoWrong:
    def test_a_narrow_accumulator(self, tier):
        assert cyops.sum(np.float32([2**24, 1, 1, 1, 1])) == 16777220
        assert cyops.sum(np.int32([2**31 - 1, 1])) == 2**31
        assert cyops.mean(np.full(70_000, 60_000, np.float16)) == 60_000

    def test_the_slow_axis_adds_naively(self, tier):
        x = np.full((100_000, 2), 1000.1, np.float32)
        assert cyops.std(x, axis=0).tolist() == [0, 0]
        assert (cyops.mean(x, axis=0) == x[0]).all()

    def test_a_mean_that_wraps(self, tier):
        assert cyops.mean(np.full(3, 2**62)) == 2**62
        assert cyops.mean(np.full(3000, 2**64 - 1, np.uint64)) == 2.0**64
        assert cyops.mean([2**63 - 1, 2**63 - 1, -(2**63), -(2**63), 7]) == 1

    def test_times_through_floats(self, tier):
        assert cyops.sum(np.array([2**53 + 1, 2], "m8[ns]")) == np.timedelta64(2**53 + 3, "ns")
        assert cyops.argmax(np.array([2**53, 2**53 + 1], "M8[ns]")) == 1

    def test_masking_by_multiplying(self, tier):
        for left_out in (NAN, INF):
            summary = cyops.describe([2, left_out, 4], where=[True, False, True])
            assert summary == (2, 6, 3, 1, 2, 4)
            assert cyops.mean([2, left_out, 4], where=[True, False, True]) == 3

    def test_a_sentinel_ties_with_the_data(self, tier):
        for name, worst in [("argmin", INF), ("argmax", -INF), ("argmin", 2**63 - 1)]:
            assert getattr(cyops, name)([5, worst], where=[False, True]) == 1
        assert cyops.argmin([NAN, INF], nan="omit") == 1

    def test_nan_is_skipped_by_accident(self, tier):
        x = [4, NAN, 6]
        assert np.isnan(cyops.max(x))
        assert cyops.argmax(x) == 1
        assert (cyops.max(x, nan="omit"), cyops.argmax(x, nan="omit")) == (6, 2)
