"""Work and memory grow with the size of an expression and of its data, and no faster."""

import sys
from functools import partial, reduce

import numpy as np
import pytest

import cyops
from cyops import evaluate, lazy
from cyops._graph.nodes import leaf
from cyops._graph.ufuncs import apply
from cyops._plan import sources
from tests.support.memory import bytes_beyond_result, peak_bytes


def n_calls(function):
    """Of Python's functions and built-ins."""
    events = []
    sys.setprofile(lambda *event: events.append(None))
    try:
        function()
    finally:
        sys.setprofile(None)
    return len(events)


def repeated(step, y, times):
    for k in range(times):
        y = step(y, k)
    return y


def test_a_shared_condition_is_counted_once():
    x = np.arange(50)
    actual, expected = (
        repeated(lambda c, k, x=each: (c & (x < k)) | ~c, each > 5, 60) for each in (lazy(x), x)
    )
    np.testing.assert_array_equal(evaluate(actual), expected)


@pytest.mark.parametrize(
    ("step", "times", "power"),
    [(lambda y, _: y[1:] - y[:-1], 16, 2), (lambda y, _: (y * 0.5 + 1)[1:], 300, 1)],
)
def test_repeated_slicing_takes_polynomial_work(rng, step, times, power):
    x = rng.integers(9, size=999).astype(float)

    def work(times):
        return n_calls(lambda: evaluate(repeated(step, lazy(x), times)))

    assert work(2 * times) < 1.3 * 2**power * work(times)
    np.testing.assert_array_equal(
        evaluate(repeated(step, lazy(x), times)), repeated(step, x, times)
    )


@pytest.mark.parametrize(
    "store",
    [
        lambda mean, out: evaluate(mean, out=out),
        lambda mean, out: np.copyto(out, mean),
        lambda mean, out: np.positive(mean, out=out),
        lambda mean, out: cyops.where(mean > -1, mean, 0, out=out),
    ],
)
def test_overlapping_slices_take_one_temporary(rng, store):
    x = rng.random(2**20)
    expected, mean = (sum(y[k : len(x) - 30 + k] for k in range(31)) / 31 for y in (x, lazy(x)))
    assert peak_bytes(lambda: store(mean, x[15:-15])) < 1.5 * x.nbytes
    np.testing.assert_array_equal(x[15:-15], expected)


@pytest.mark.parametrize(("n_between", "n_reads"), [(1, 1), (127, 1), (128, 2)])
def test_an_array_that_recurs_soon_is_read_once(rng, n_between, n_reads):
    x, *others = rng.integers(0, 9, (1 + n_between, 3000))
    expected = 2 * x + sum(others)
    total = reduce(partial(apply, np.add), map(leaf, [x, *others, x]))
    assert len(sources.items_of(total)[1]) == n_between + n_reads
    sources.write(total, x)
    np.testing.assert_array_equal(x, expected)


def test_plans_whose_keys_hash_alike_are_told_apart():
    assert hash(-1) == hash(-2)
    x = np.arange(6).reshape(2, 3)
    for number in (-1, -2):
        np.testing.assert_array_equal(evaluate(lazy(x) * number), x * number)
        np.testing.assert_array_equal(cyops.sum(x, number), x.sum(number))


def test_the_cache_of_plans_is_bounded(rng):
    operands = [lazy(row) for row in np.ones((30, 2))]

    def add_up():
        for picks in rng.integers(30, size=(2000, 30)):  # a plan takes about 7 KiB
            evaluate(sum(operands[at] for at in picks))

    assert peak_bytes(add_up) < 8 << 20


@pytest.mark.parametrize("side", [200, 724, 725, 1100])
def test_a_costly_part_that_broadcasts_is_computed_once(monkeypatch, side):
    plane = np.ones((side, side))
    cube, shapes, real = np.broadcast_to(plane, (8, side, side)), [], sources.write_values
    monkeypatch.setattr(
        sources, "write_values", lambda source, out: shapes.append(out.shape) or real(source, out)
    )
    count = cyops.count_nonzero(lazy(cube) > np.sin(lazy(plane)))
    assert count == cube.size
    assert shapes == [plane.shape]


@pytest.mark.parametrize(
    ("dtype", "other"),
    [("i4", "f8"), ("i8", "f4"), ("u8", "i8"), ("M8[s]", "M8[ms]"), ("m8[ns]", "m8[s]")],
)
def test_isin_does_not_loop_over_its_values_in_python(dtype, other):
    x, members = np.arange(0, 9000, 7).astype(dtype), np.arange(50_000).astype(other)
    assert n_calls(lambda: evaluate(lazy(x).isin(members))) < 5000
    np.testing.assert_array_equal(evaluate(lazy(x).isin(members)), np.isin(x, members))


@pytest.mark.parametrize("function", [cyops.mean, cyops.sum, cyops.var, cyops.count_nonzero])
def test_many_short_lanes_of_a_mask_need_little_beyond_the_result(function):
    mask = np.ones((3, 2**21), bool)
    assert bytes_beyond_result(lambda: function(mask, 0)) < 4 << 20


def test_a_median_on_many_threads_needs_an_eighth_of_its_input(rng):
    x = rng.random((4096, 4096), np.float32)
    assert peak_bytes(lambda: cyops.median(x), threads=64) <= x.nbytes // 8


def test_a_small_formula_that_a_loop_extends_and_reads_takes_linear_work():
    def run(z, times):
        for _ in range(times):
            z = z * 0.5 + x
            total = z.sum()
        return total

    x = np.arange(100.0)
    assert run(lazy(x), 400) == pytest.approx(run(x, 400))
    assert n_calls(lambda: run(lazy(x), 800)) < 3 * n_calls(lambda: run(lazy(x), 400))


def test_a_formula_over_dask_keeps_one_copy_of_an_unchanged_operand():
    def run():
        z = lazy(da.zeros(len(x), chunks=len(x) // 2))
        for step in range(20):
            x[-1] += step == 10
            z = z + x
        return z

    da, x = pytest.importorskip("dask.array"), np.ones(2**18)
    assert np.asarray(run())[[0, -1]].tolist() == [20, 30]
    assert peak_bytes(run) < 6 * x.nbytes


def test_a_long_list_beside_an_expression_is_not_walked_in_python():
    series, items = pytest.importorskip("pandas").Series(np.ones(9)), [0.5] * 9999
    assert len(np.append(lazy(series), items)) == 9 + len(items)
    assert n_calls(lambda: np.append(lazy(series), items)) < len(items)
