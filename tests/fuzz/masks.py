"""Calls of the ops that find, count and select."""

import math

import numpy as np

from tests.support import arrays


def argwhere(draw, min_ndim=0):
    shape = draw.shape(min_ndim)
    size, options = math.prod(shape), {}
    if draw.chance(0.4):
        largest = max((size, *shape))
        options["dtype"] = draw.pick([t for t in arrays.INTEGERS if np.iinfo(t).max >= largest])
    if draw.chance(0.3):
        options["limit"] = int((size + 2) ** draw.random.random()) - draw.pick((0, 1))
    return (draw.cond(shape),), options


flatnonzero = argwhere


def nonzero(draw):
    return argwhere(draw, min_ndim=1)


def count_nonzero(draw):
    shape = draw.shape(min_ndim=1)
    axis = draw.axis(len(shape))
    if draw.chance(0.4):
        axis = tuple(draw.random.sample(range(len(shape)), draw.random.randint(0, len(shape))))
    return (draw.cond(shape), axis), {"keepdims": draw.chance(0.3)}


def find_first(draw):
    shape = draw.shape()
    return (draw.cond(shape), draw.axis(len(shape))), {}


find_last = find_first


def bounding_box(draw):
    return (draw.cond(draw.shape()),), {}


def evaluate(draw):
    return (draw.cond(draw.shape()),), {}


def boolean_mask(draw):
    shape = draw.shape(min_ndim=1)
    axis = 0 if draw.chance(0.5) else draw.random.randrange(len(shape))
    covered = shape[axis : draw.random.randint(axis + 1, len(shape))]
    return (draw.array(shape), draw.cond(covered, [bool]), axis), {}


def where(draw):
    if draw.chance(0.1):
        return bounding_box(draw)
    shape = draw.shape()
    cond_shape, *arm_shapes = (draw.broadcastable_to(shape) for _ in range(3))
    arms = list(draw.promotable_pair(*arm_shapes))
    if arms[0].dtype.kind not in "mM" and draw.chance(0.25):
        arms[draw.pick((0, 1))] = draw.pick((True, 0, 100, 0.1, math.nan, 1j))
    return (draw.cond(cond_shape), *arms), {}


CASES = {
    "argwhere": argwhere,
    "boolean_mask": boolean_mask,
    "bounding_box": bounding_box,
    "count_nonzero": count_nonzero,
    "evaluate": evaluate,
    "find_first": find_first,
    "find_last": find_last,
    "flatnonzero": flatnonzero,
    "nonzero": nonzero,
    "where": where,
}
