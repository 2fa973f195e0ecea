"""Reductions by label, against a loop over the groups in exact arithmetic."""

import math
import threading
import tracemalloc
from fractions import Fraction

import numpy as np
import pytest

from cyops import _runtime
from cyops._kernels.consume import groups
from cyops._kernels.consume.reducers import Reducer
from cyops._kernels.engine.statistic_table import Answer
from cyops._kernels.produce.edges import Edges
from cyops._kernels.produce.operations import Operation
from cyops._kernels.produce.program import Program
from tests.support.engines import TIERS
from tests.support.labelled import (
    LAYOUTS,
    answer_of,
    each_group,
    quantiles,
    reduce,
    result_shape,
    source_of,
)

INTEGERS = ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"]


def in_runs(rng, n, n_groups):
    return rng.integers(-1, n_groups, n).repeat(rng.geometric(1 / 40, n))[:n]


def exact_variance(items):
    items = [Fraction(item) if isinstance(item, float) else item for item in items]
    n = len(items)
    return Fraction(n * sum(item * item for item in items) - sum(items) ** 2, n * n)


def expected(answer, items, positions):
    numbers = items.tolist()
    if answer == Answer.COUNT:
        return len(numbers)
    if answer == Answer.SUM and items.dtype.kind in "iu":
        return items.sum().item()
    if answer == Answer.SUM:
        return sum(numbers)
    if answer in (Answer.ARGMIN, Answer.ARGMAX):
        return positions[getattr(items, answer.name.lower())()] if numbers else -1
    if answer in (Answer.MIN, Answer.MAX):
        missing = np.nan if items.dtype.kind == "f" else 0
        return getattr(items, answer.name.lower())() if numbers else missing
    if not numbers or np.isnan(items).any():
        return np.nan
    if answer == Answer.MEAN:
        return sum(numbers) / len(numbers)
    variance = float(exact_variance(numbers))
    return variance if answer == Answer.VARIANCE else math.sqrt(variance)


def check(x, labels, where, axes, n_groups, answers=tuple(Answer)):
    outs, has_empty, has_beyond = reduce(
        source_of(x, labels, where), axes, n_groups, x.dtype, answers
    )
    cells = list(each_group(x, labels, where, axes, n_groups))
    for answer, out in zip(answers, outs, strict=True):
        wanted = np.array([expected(answer, *cell) for cell in cells], out.dtype)
        if answer in (Answer.MEAN, Answer.VARIANCE, Answer.DEVIATION):
            np.testing.assert_allclose(out.ravel(), wanted, rtol=1e-12, err_msg=answer.name)
        else:
            np.testing.assert_array_equal(out.ravel(), wanted, err_msg=answer.name)
    assert has_empty == any(not len(items) for items, _ in cells)
    selected = np.broadcast_to(True if where is None else where, x.shape)
    assert has_beyond == (selected & (labels >= n_groups)).any()


@pytest.mark.parametrize(("shape", "labels_shape", "axes", "n_groups"), LAYOUTS)
def test_every_layout(engine, rng, shape, labels_shape, axes, n_groups):
    x = rng.integers(-9, 9, shape, np.int16)
    labels = rng.integers(-1, n_groups, labels_shape, np.int32)
    where = np.asarray(rng.random(shape) < 0.7)
    check(x, np.asarray(abs(labels) % n_groups), None, axes, n_groups)
    check(x, labels, where, axes, n_groups)
    check(x.astype(">i4", order="F"), labels.astype(">i8"), where, axes, n_groups - 1)


@pytest.mark.parametrize("dtype", [*INTEGERS, "f4", "f8"])
def test_every_dtype_of_values(engine, rng, dtype):
    labels = rng.integers(-1, 5, 600)
    if dtype in INTEGERS:
        info = np.iinfo(dtype)
        x = rng.integers(info.min, info.max, 600, dtype, endpoint=True)
        x[labels == 1], x[labels == 2] = info.min, info.max
    else:
        x = (rng.integers(-999, 999, 600) / 8).astype(dtype)
        x[np.flatnonzero(labels == 1)[[7, 9]]] = np.nan
    check(x, labels, None, (0,), 6)
    for answer in Answer:
        check(x, labels, None, (0,), 6, (answer,))


@pytest.mark.parametrize("dtype", ["c8", "c16"])
def test_complex_sums(engine, rng, dtype):
    x = (rng.integers(-99, 99, 600) + 1j * rng.integers(-99, 99, 600)).astype(dtype)
    for labels in rng.integers(-1, 5, 600), in_runs(rng, 600, 5):
        check(x, labels, None, (0,), 5, (Answer.SUM, Answer.MEAN))


@pytest.mark.parametrize("dtype", ["i1", "u2", "i4", "u8", "f4", "f8"])
def test_labels_in_runs(default_tiles, rng, dtype):
    x, labels = rng.integers(-99, 99, (3, 2500)).astype(dtype), in_runs(rng, 2500, 6)
    where = rng.random(x.shape) < 0.9
    where[:, 300:500] = False
    check(x, labels, None, (1,), 6)
    check(x, labels, where, (0, 1), 5)
    check(x[0], labels, None, (0,), 6, (Answer.COUNT,))


def test_times(engine):
    x, labels = np.array([5, "NaT", -7, 2, 3], "m8[s]"), np.array([0, 1, 0, 1, 3])
    for answer, wanted in {
        Answer.SUM: [-2, "NaT", 0, 3],
        Answer.MIN: [-7, "NaT", "NaT", 3],
        Answer.MAX: [5, "NaT", "NaT", 3],
    }.items():
        np.testing.assert_array_equal(answer_of(answer, x, labels, 4), np.array(wanted, x.dtype))
    assert answer_of(Answer.ARGMAX, x, labels, 4).tolist() == [0, 1, -1, 4]


@pytest.mark.parametrize("dtype", INTEGERS)
def test_labels_at_the_ends_of_their_dtype(engine, dtype):
    info = np.iinfo(dtype)
    extremes = [info.min, info.max, info.min + 1, info.max // 2 + 2, 2**32 + 1, 1 - 2**32]
    labels = np.array([0, 1, 1] + [n for n in extremes if info.min <= n <= info.max], dtype)
    for where in None, labels < 256:
        check(np.arange(len(labels)), labels, where, (0,), 256, (Answer.SUM,))


def test_any_nonzero_byte_is_the_label_one(engine):
    source = source_of(None, np.uint8([0, 1, 2, 255]).view(bool))
    assert reduce(source, (0,), 2, bool, [Answer.COUNT])[0][0].tolist() == [1, 3]


def test_no_groups(engine):
    for labels, is_beyond in ([-1, -2], False), ([-1, 0], True):
        source = source_of(np.ones(2), np.array(labels))
        assert reduce(source, (0,), 0, float, [Answer.SUM])[1:] == (False, is_beyond)
        assert quantiles(source, (0,), 0)[1] == is_beyond


def test_computed_labels_and_outputs_that_share_a_step(engine, rng):
    x = rng.integers(0, 50, 20_000, np.int32)
    x[3000:15_000] = 0
    steps = [
        (Operation.LOAD, x.dtype, (), 0),
        (Operation.NONZERO, np.dtype(bool), (0,), None),
        (Operation.BIN, x.dtype, (0,), Edges(np.int32([0, 10, 20]), np.array(40, np.int32))),
        (Operation.LOAD, x.dtype, (), 1),
        (Operation.UFUNC, x.dtype, (3, 3), np.add),
    ]
    items = {0: x, 1: x != 0, 2: np.where(x > 40, -1, np.minimum(x // 10, 2)), 4: 0 * x + 2}
    for condition in None, 1:
        for values in None, 0, 2:
            for labels in items:
                program = Program(steps, condition, values, labels)
                source = program, (x, np.ones((), np.int32)), x.shape
                answer = Answer.COUNT if values is None else Answer.SUM
                kept = (items[labels] >= 0) & (condition is None or items[1])
                weights = None if values is None else items[values][kept]
                (out,), _, _ = reduce(source, (0,), 50, x.dtype, [answer])
                np.testing.assert_array_equal(out, np.bincount(items[labels][kept], weights, 50))


def test_no_group_affects_another(engine):
    x = np.array([1e20, 1, np.inf, 1, 2, np.nan, 1e9 + 1, 1e9 + 2, 1e9 + 3])
    labels = np.array([0, 1, 2, 2, 2, 3, 4, 4, 4])
    sums, variances = [1e20, 1, np.inf, np.nan, 3e9 + 6], [0, 0, np.nan, np.nan, 2 / 3]
    np.testing.assert_array_equal(answer_of(Answer.SUM, x, labels, 5), sums)
    np.testing.assert_allclose(answer_of(Answer.VARIANCE, x, labels, 5), variances, rtol=1e-15)


@pytest.mark.parametrize("step", [1, 2], ids=["in-runs", "singly"])
def test_a_variance_keeps_its_digits(tier, rng, step):
    n = 300_000
    x = 2**40 + rng.integers(-1000, 1000, n)
    x[0] = 0  # the first pivot is far from all the others
    labels = -(np.arange(n) % step)
    for items in x, x[step:]:
        wanted = float(exact_variance(items[::step].tolist())) / 2**20
        for n_groups in 1, n:
            found = answer_of(Answer.VARIANCE, items / 1024, labels[: len(items)], n_groups)[0]
            assert found == pytest.approx(wanted, rel=1e-11)
    assert answer_of(Answer.VARIANCE, np.full(n, 0.1), labels, 1)[0] == 0


def test_a_variance_at_the_ends_of_the_range(engine):
    for x, deviation in [
        (np.tile([1e308, -1e308], 1500), 1e308),
        (np.tile([1e153, -1e153], 1500), 1e153),
        (np.full(3000, 1.7e308), 0),
        (np.tile([2**62 + 1, 2**62 + 3], 1500), 1),
    ]:
        for labels in np.zeros(3000, int), np.arange(3000) // 2 % 2:
            found = answer_of(Answer.DEVIATION, x, labels, 2)[0]
            assert found == pytest.approx(deviation, rel=1e-12)


def test_ddof_and_initial(engine):
    source = source_of(np.array([1.0, 3, 9]), np.array([0, 0, 1]))
    outs, _, _ = reduce(source, (0,), 3, float, [Answer.VARIANCE, Answer.MAX], 1, np.array(4.0))
    np.testing.assert_array_equal(outs, [[2, np.nan, np.nan], [4, 9, 4]])


@pytest.mark.parametrize(("shape", "labels_shape", "axes", "n_groups"), LAYOUTS[1:])
def test_the_states_of_two_parts_merge(engine, rng, shape, labels_shape, axes, n_groups):
    x, labels = rng.integers(0, 9, shape), rng.integers(-1, n_groups, labels_shape)
    reducer, source = Reducer(x.dtype, tuple(Answer)), source_of(x, labels)
    parts = []
    for where in np.array(False), None:
        cells = result_shape(shape, axes, n_groups)
        parts.append(tuple(np.empty(cells, dtype) for dtype in reducer.state_dtypes))
        assert not groups.fold_groups(
            source_of(x, labels, where), axes, n_groups, reducer, parts[-1]
        )
    reducer.merge(*parts, 0)
    wanted, has_empty, _ = reduce(source, axes, n_groups, x.dtype, Answer)
    outs = tuple(np.empty_like(out) for out in wanted)
    assert reducer.finish(parts[0], outs, 0, None) == has_empty
    np.testing.assert_allclose(outs, wanted, rtol=1e-13)


@pytest.mark.parametrize("tile_bytes", [256, 1024])
@pytest.mark.parametrize("n_groups", [3, 200, 9000])
def test_the_bits_are_the_same_for_any_threads_and_tier(rng, n_groups, tile_bytes):
    x, labels = rng.normal(size=30_000), rng.integers(-1, n_groups, 30_000)
    labels[:15_000] = in_runs(rng, 15_000, n_groups)
    source = source_of(x, labels, rng.random(30_000) < 0.9)
    answers, results = [Answer.SUM, Answer.VARIANCE], set()
    for tier in TIERS:
        for threads in 1, 2, 5:
            with _runtime.forced(simd=tier, threads=threads, tile_bytes=tile_bytes):
                outs, _, _ = reduce(source, (0,), n_groups, x.dtype, answers)
            results.add(np.nan_to_num(outs).tobytes())
    assert len(results) == 1


def test_labels_outside_the_condition_change_no_bit(default_tiles, rng):
    x, labels, where = rng.normal(size=9000), in_runs(rng, 9000, 4), rng.random(9000) < 0.8
    first, second = (
        reduce(source_of(x, by, where), (0,), 4, x.dtype, [Answer.SUM])[0]
        for by in (labels, np.where(where, labels, 99))
    )
    np.testing.assert_array_equal(first, second)


@pytest.mark.parametrize("n_groups", [5, 3000, 200_000])
def test_whole_tiles(default_tiles, rng, n_groups):
    x, labels = rng.integers(0, 99, 1_200_000).astype("f4"), rng.integers(0, n_groups, 1_200_000)
    wanted = np.bincount(labels, x, n_groups)
    np.testing.assert_array_equal(answer_of(Answer.SUM, x, labels, n_groups), wanted)


def test_rows_that_fold_at_once_agree_with_single_items(default_tiles, rng):
    x = rng.integers(0, 99, (150, 2500)).astype("f4")
    labels, where = rng.integers(-1, 2, (150, 1)), rng.random(x.shape) < 0.9
    by_rows, by_items = (
        reduce(source_of(x, by, where), (0,), 3, x.dtype, Answer)[0]
        for by in (labels, labels.repeat(2500, 1))
    )
    np.testing.assert_allclose(by_rows, by_items, rtol=1e-13)


@pytest.mark.parametrize(("n_lanes", "n_groups"), [(1, 1000), (1, 300_000), (300, 3000)])
def test_memory_does_not_grow_with_the_input_or_the_threads(n_lanes, n_groups):
    labels = np.arange(2**22 // n_lanes, dtype=np.int32) % n_groups
    source = source_of(np.ones((n_lanes, 1)), labels)
    with _runtime.forced(threads=8):
        tracemalloc.start()
        reduce(source, (1,), n_groups, float, [Answer.MEAN])
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < 8 * 2**20 + 4 * 8 * n_lanes * n_groups


def test_labels_may_be_rewritten_meanwhile(tier):
    x, labels, done = np.ones(200_000), np.zeros(200_000, np.int64), threading.Event()

    def rewrite():
        while not done.is_set():
            for label in 2**40, 0, -(2**31), 6, 2**31 - 1, 3:
                labels[:] = label

    writer = threading.Thread(target=rewrite)
    writer.start()
    try:
        for _ in range(10):
            assert answer_of(Answer.SUM, x, labels, 7).sum() <= len(x)
            quantiles(source_of(x, labels), (0,), 7)
    finally:
        done.set()
        writer.join()


def test_the_arguments_must_suit_each_other():
    x, labels = np.ones(4), np.zeros(4, int)
    source, mean = source_of(x, labels), Reducer(x.dtype, (Answer.MEAN,))
    for out in np.empty(3), np.empty(4)[::2]:
        with pytest.raises(ValueError, match="out must be"):
            groups.reduce_groups(source, (0,), 2, mean, (out,), 0, None)
    for other in source_of(None, labels), source_of(labels, labels):
        with pytest.raises(TypeError, match="the reducer is for"):
            groups.reduce_groups(other, (0,), 2, mean, (np.empty(2),), 0, None)
    for n_groups in -1, 2**31:
        with pytest.raises(ValueError, match="groups"):
            groups.reduce_groups(source, (0,), n_groups, mean, (np.empty(2),), 0, None)
    with pytest.raises(ValueError, match="no labels"):
        groups.reduce_groups(x, (0,), 2, mean, (np.empty(2),), 0, None)
    with pytest.raises(TypeError, match="labels cannot"):
        source_of(x, x)
