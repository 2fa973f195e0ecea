"""Each group gets what the op gives for its items alone."""

import numpy as np
import pytest

import cyops
from cyops import _runtime, lazy
from tests.fuzz import labels
from tests.fuzz.draws import Draws
from tests.support import arrays
from tests.support.engines import ENGINES
from tests.support.label_oracle import DTYPES, check, op
from tests.support.labelled import LAYOUTS
from tests.support.memory import peak_bytes
from tests.support.numpy_calls import bare, twice
from tests.support.twice import assert_exact

every_op = pytest.mark.parametrize("name", DTYPES)


def check_op(name, x, **options):
    return check(name, x, *[[0.9, 0.25]] * (name == "quantile"), **options)


@every_op
def test_random_calls(engine, name):
    for number in range(12):
        args, options = labels.call(Draws(f"{name}/{engine}/{number}"), name)
        check(*args, **options)


@every_op
def test_every_way_to_cut_the_work(rng, name):
    for shape, key_shape, axes, groups in LAYOUTS:
        if name.startswith("arg") and len(axes) not in (1, len(shape)):
            continue
        axis = None if len(axes) == len(shape) else axes[0] if len(axes) == 1 else axes
        x, key = np.float32(rng.random(shape)), rng.integers(-1, min(groups, 5), key_shape)
        check_op(name, x, axis=axis, by=key, groups=min(groups, 5))


@every_op
def test_every_dtype(rng, name):
    key = rng.permutation(np.arange(40) % 4 - 1)
    for dtype in DTYPES[name]:
        check_op(name, arrays.draw(rng, 40, dtype), by=key)


@pytest.mark.parametrize("layout", arrays.LAYOUTS)
def test_every_layout(rng, layout):
    x, key = (arrays.arrange(rng.integers(3, size=(4, 5, 6)), layout) for _ in range(2))
    for name in ("describe", "argmax", "median"):
        check(name, x, by=key)
        check(name, x, axis=1, by=(key, x > 0), keepdims=True)


def test_the_shapes_of_common_calls(rng):
    cube, month = rng.random((24, 3, 5)), np.arange(24) % 12 + 1
    zones = np.arange(15).reshape(3, 5) % 4
    assert cyops.describe(cube[0], by=zones).mean.shape == (4,)
    assert cyops.mean(cube, 0, by=lazy(month)[:, None, None] - 1).shape == (12, 3, 5)
    assert cyops.mean(cube, (1, 2), by=zones).shape == (24, 4)
    assert cyops.mean(cube, (1, 2), by=zones, keepdims=True).shape == (24, 4, 1)
    assert cyops.mean(cube, (), by=zones).shape == (24, 3, 5, 4)
    assert cyops.quantile(cube, [0, 1], (0, 2), by=(zones, zones > 1)).shape == (2, 4, 2, 3)
    assert cyops.count_nonzero(True, by=([0, 1, 1], [1, 2, 2])).tolist() == [[0, 1, 0], [0, 0, 2]]


def test_the_number_of_groups_ignores_what_is_left_out():
    assert cyops.sum([1, 2], by=[0, 3], where=[True, False]).tolist() == [1, 0, 0, 0]
    assert cyops.sum([1, np.nan], by=[0, 2], nan="omit").tolist() == [1, 0, 0]
    assert cyops.sum([1, 2], by=([0, 2], [0, -1])).tolist() == [[1], [0], [0]]
    assert cyops.sum([1, 2], by=[False, False]).tolist() == [3, 0]
    assert cyops.sum([1, 2], by=[-1, -5]).shape == (0,)
    assert cyops.sum([1, 2], by=([-1, -5], [-1, -1])).shape == (0, 0)
    assert cyops.sum(np.ones(0), by=np.zeros(0, int)).shape == (0,)


def test_a_repeated_call_counts_its_own_groups():
    for largest in (2, 5, 1):
        assert cyops.sum(np.ones(2), by=np.array([0, largest])).shape == (largest + 1,)


@pytest.mark.parametrize("rare", [3, 9, -1])
def test_a_rare_label_among_very_many_is_found(rng, rare):
    key, x = rng.integers(5, size=2**21, dtype=np.int8), np.ones(2**21, np.float32)
    key[12345], x[12345] = rare, np.nan
    counts = np.bincount(key[key >= 0])
    assert_exact(cyops.count_nonzero(True, by=key), counts)
    for result in (
        cyops.sum(x, by=key),
        cyops.median(x, by=key),
        cyops.sum(x, by=key, nan="omit"),
        cyops.sum(x, by=key, where=x == 1),
        cyops.count_nonzero(x == 1, by=key),
    ):
        assert result.shape == counts.shape
    twice(np.bincount, bare(key))
    twice(np.bincount, bare(key), minlength=20)


def test_many_groups(tier, rng):
    x, key = rng.integers(-99, 99, 60_000), rng.integers(20_000, size=60_000)
    summary = cyops.describe(x, by=key)
    assert_exact(summary.count, np.bincount(key))
    assert_exact(summary.sum, np.bincount(key, x).astype(np.int64))
    assert_exact(cyops.sum(x, by=divmod(key, 200)).ravel()[: key.max() + 1], summary.sum)
    medians = cyops.median(x, by=key)
    assert all(medians[group] == np.median(x[key == group]) for group in key[:20])


@pytest.mark.parametrize("name", ["describe", "argmin", "quantile"])
def test_the_bits_depend_on_neither_threads_nor_tier(rng, name):
    x = rng.normal(size=(300, 1000)) * 10.0 ** rng.integers(-9, 9, (300, 1000))
    calls = [(None, rng.integers(n, size=x.shape)) for n in (3, 5000)]
    calls += [(0, rng.integers(12, size=(300, 1))), (1, rng.integers(5, size=1000))]
    results = []
    for engine, threads in zip(ENGINES.values(), (1, 2, 3, 5, 2, 7), strict=False):
        with _runtime.forced(simd=engine["simd"], threads=threads):
            results.append(tuple(op(name)(x, axis, by=key) for axis, key in calls))
        for actual, expected in zip(results[-1], results[0], strict=True):
            assert np.array(actual).tobytes() == np.array(expected).tobytes()


def test_labels_that_are_expressions_are_never_stored(rng):
    x = rng.random(2**22, np.float32)
    keys = (lazy(x) * 10).astype(int), lazy(x).bin([0, 0.5, 1]), lazy(x) > 0.5
    for by in (*keys, keys):
        assert peak_bytes(lambda by=by: cyops.describe(x, by=by)) < x.size // 2


def test_a_label_that_would_fail_is_not_computed_where_it_is_left_out():
    exponents = np.array([1, -1, 0])
    key = 2 ** lazy(exponents)
    assert cyops.sum([1, 2, 4], by=key, groups=3, where=exponents >= 0).tolist() == [0, 4, 1]


class TestWhatOtherLibrariesGetWrong:
    def test_groups_are_not_taken_from_a_running_sum(self):
        assert cyops.sum([1e20, 1], by=[0, 1]).tolist() == [1e20, 1]
        assert np.histogram(lazy([0, 1]), [0, 1, 2], weights=[1e20, 1])[0].tolist() == [1e20, 1]

    def test_a_wide_accumulator(self):
        assert cyops.sum(np.uint8([200, 100]), by=[0, 0]).tolist() == [300]

    def test_a_variance_far_from_zero(self):
        assert cyops.var(1e9 + np.array([1, 2, 3]), by=[0, 0, 0])[0] == pytest.approx(2 / 3, 1e-15)

    def test_integers_stay_exact(self):
        assert cyops.sum([2**53, 1], by=[0, 0]).tolist() == [2**53 + 1]

    def test_infinity(self):
        assert cyops.sum([np.inf, 1, 2, 5], by=[0, 0, 0, 1]).tolist() == [np.inf, 5]

    def test_an_empty_group_borrows_nothing(self):
        assert_exact(cyops.median([1, 5], by=[0, 2]), np.array([1, np.nan, 5]), any_nan=True)

    def test_no_arithmetic_in_the_dtype_of_the_labels(self):
        assert cyops.sum([1], by=np.uint8([255])).tolist() == [0] * 255 + [1]
        table = cyops.count_nonzero(True, by=(np.uint8([19]), np.uint8([7])), groups=(20, 20))
        assert np.argwhere(table).tolist() == [[19, 7]]

    def test_ties_go_to_the_first_position(self):
        assert cyops.argmax([7, 7, 7, 7], by=[1, 0, 1, 0]).tolist() == [1, 0]

    def test_a_negative_label_is_not_the_last_group(self):
        assert cyops.sum([1, 2, 4], by=[0, 1, -1]).tolist() == [1, 2]

    def test_a_bin_is_not_found_by_multiplying(self):
        assert np.histogram(lazy([1.0]), 49, (0, 49))[0].argmax() == 1
        assert cyops.evaluate(lazy([1]).bin(np.linspace(0, 49, 50))).tolist() == [1]

    @pytest.mark.parametrize("span", [(0, 1), np.array([0.0, 1.0])])
    def test_counts_agree_with_their_edges(self, span):
        x = np.float32([0.7])
        counts, edges = np.histogram(lazy(x), 10, span)
        assert edges[counts.argmax()] <= x[0] < edges[counts.argmax() + 1]

    def test_the_last_edge(self):
        assert np.histogram(lazy([2, 4, 4.0000001]), [0, 2, 4])[0].tolist() == [0, 2]
