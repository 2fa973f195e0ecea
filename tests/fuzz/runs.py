"""Calls of the ops that find runs."""

from tests.support import arrays
from tests.support.spells import spells


def _cond(draw, shape, axis):
    if draw.chance(0.4):
        return draw.cond(shape)
    mask = spells(draw.rng, shape, axis, draw.pick((2, 10, 70, 1000)))
    return draw.arranged(arrays.with_truth(draw.rng, mask, draw.pick(arrays.DTYPES)))


def longest_run(draw):
    shape = draw.shape()
    axis = draw.axis(len(shape))
    return (_cond(draw, shape, axis), axis), {}


def find_runs(draw):
    args, _ = longest_run(draw)
    return args, {"min_length": draw.pick((1, 1, 1, 2, 3, 7, 63, 64, 65, 200, 2**70))}


CASES = {"find_runs": find_runs, "longest_run": longest_run}
