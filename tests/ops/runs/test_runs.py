"""`find_runs` and `longest_run`."""

import itertools

import numpy as np
import pytest

import cyops
from tests.support import arrays
from tests.support.differential import check
from tests.support.spells import spells

MIN_LENGTHS = (2, 3, 17, 63, 64, 65, 66, 129, 300)


def listed(*args, **kwargs):
    return np.transpose(cyops.find_runs(*args, **kwargs)).tolist()


def check_both(cond, axis=None, min_lengths=()):
    check("longest_run", cond, axis)
    for least in (1, *min_lengths):
        check("find_runs", cond, axis, min_length=least)


def test_a_run_may_reach_both_ends():
    assert listed([True] * 4) == [[0, 4]]
    assert cyops.longest_run([True] * 4) == 4


def test_hits_that_touch_across_the_end_of_a_row_are_two_runs_along_it():
    rows = [[False, True, True], [True, True, False]]
    assert listed(rows, 1) == [[0, 1, 3], [1, 0, 2]]
    assert listed(rows, 1, min_length=3) == []
    assert cyops.longest_run(rows, 1).tolist() == [2, 2]
    assert listed(rows) == [[1, 5]]
    assert cyops.longest_run(rows) == 4


def test_the_other_axes_come_first_and_lanes_are_in_c_order():
    x = np.zeros((2, 4, 3), bool)
    x[1, :2, 0] = x[0, 3, 2] = x[0, 1, 2] = True
    assert listed(x, 1) == [[0, 2, 1, 2], [0, 2, 3, 4], [1, 0, 0, 2]]


def test_every_short_mask_against_groupby(tier):
    masks = list(itertools.product((False, True), repeat=9))
    lengths = [[len(list(run)) for hit, run in itertools.groupby(mask) if hit] for mask in masks]
    for lanes, axis in ((np.array(masks), 1), (np.array(masks).T.copy(), 0)):
        assert cyops.longest_run(lanes, axis).tolist() == [max(n, default=0) for n in lengths]
        _, starts, stops = cyops.find_runs(lanes, axis)
        assert (stops - starts).tolist() == list(itertools.chain(*lengths))


@pytest.mark.parametrize("mean_length", [2, 40, 400])
def test_lanes_of_every_length_along_and_across_rows(engine, rng, mean_length):
    for length in arrays.LANE_LENGTHS:
        least = [rng.choice(MIN_LENGTHS), length]
        check_both(spells(rng, (11, length), 1, mean_length), 1, least)
        check_both(spells(rng, (length, rng.choice([3, 16, 65, 130])), 0, mean_length), 0)


def test_a_run_just_long_enough_is_kept_wherever_it_starts(engine):
    for least in MIN_LENGTHS:
        # An odd period brings the runs to every place in a word.
        period = [True] * least + [False] + [True] * (least - 1) + [False]
        starts, stops = cyops.find_runs(np.tile(period, 64), min_length=least)
        assert starts.tolist() == list(range(0, 64 * len(period), len(period)))
        assert (stops - starts).tolist() == [least] * 64


def test_every_layout(engine, rng):
    for axis in (None, 0, 1, 2):
        for x in arrays.in_every_layout(spells(rng, (5, 19, 21), axis, 9).astype(np.float32)):
            check_both(x, axis)


@pytest.mark.parametrize("dtype", [*arrays.DTYPES, np.dtype(np.longdouble)], ids=str)
def test_every_dtype(rng, dtype):
    mask = spells(rng, (7, 90), 1, 5)
    x = mask.astype(dtype) if dtype == np.longdouble else arrays.with_truth(rng, mask, dtype)
    for axis in (None, 0, 1):
        check_both(x, axis)


def test_expressions(engine, rng):
    x, row = rng.random((40, 70)), rng.random(70)
    for axis in (None, 0, 1):
        check_both(lambda lazy: (abs(lazy(x) - row) > 0.1) & (lazy(row) < 0.9), axis, [3])


@pytest.mark.parametrize("shape", arrays.AWKWARD_SHAPES[:-1], ids=str)
def test_awkward_shapes(rng, shape):
    for axis in (None, *range(len(shape))):
        check_both(arrays.hits(rng, shape, density=0.8), axis, [2])


def test_the_most_axes_that_an_array_can_have():
    x = np.ones(arrays.MAX_AXES_SHAPE, bool)
    *lanes, starts, stops = cyops.find_runs(x, 0)
    assert np.array_equal(lanes, np.nonzero(x[0]))
    assert (set(starts), set(stops)) == ({0}, {2})
    assert np.array_equal(cyops.longest_run(x, 0), np.full(x.shape[1:], 2))


@pytest.mark.parametrize(
    ("shape", "axis"),
    [
        ((300_000,), None),
        ((300_000,), 0),
        ((140_000, 2), 0),
        ((70_000, 17), 0),
        ((3, 40_000), 0),
        ((50_000, 3), 1),
    ],
    ids=str,
)
def test_runs_longer_than_a_tile_or_a_16_bit_counter(default_tiles, rng, shape, axis):
    check_both(spells(rng, shape, axis, 70_000), axis, [66_000])


def test_the_vectors_are_contiguous_and_writeable():
    for vector in cyops.find_runs(np.eye(3), 0):
        assert vector.flags.c_contiguous
        assert vector.flags.writeable


def test_infer():
    vector = cyops.ArraySpec((None,), np.int64)
    grid = cyops.ArraySpec((None, 4, 5), bool)
    assert cyops.infer("find_runs", grid) == (vector,) * 2
    assert cyops.infer("find_runs", grid, -2) == (vector,) * 4
    assert cyops.infer("longest_run", grid, 1) == cyops.ArraySpec((None, 5), np.int64)
