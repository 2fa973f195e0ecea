"""Calls of `median` and `quantile`."""

import math

import numpy as np

from tests.support.awkward import AWKWARD
from tests.support.quantile_oracle import REALS, check

__all__ = ["CASES", "check"]


def _values(draw, shape):
    if draw.chance(0.6):
        return draw.array(shape, draw.pick(REALS), special=draw.chance(0.5))
    x = AWKWARD[draw.pick([*AWKWARD])](draw.rng, math.prod(shape)).reshape(shape)
    x = draw.arranged(x.astype(draw.pick((np.float32, np.float64))))
    return (lambda lazy: abs(lazy(x) - 2)) if draw.chance(0.3) else x


def median(draw):
    shape = draw.shape()
    axis = draw.axis(len(shape))
    if draw.chance(0.2):
        axis = tuple(draw.random.sample(range(len(shape)), draw.random.randint(0, len(shape))))
    options = {"nan": draw.pick(("propagate", "omit", "omit")), "keepdims": draw.chance(0.2)}
    if draw.chance(0.5):
        shapes = [shape, draw.broadcastable_to(shape)]
        shape, mask_shape = shapes[::-1] if draw.chance(0.2) else shapes
        options["where"] = draw.cond(mask_shape, [bool])
    return (_values(draw, shape), axis), options


def quantile(draw):
    (x, axis), options = median(draw)
    shares = [
        draw.pick((0, 1, 0.5, 0.25, 1e-9)) if draw.chance(0.4) else draw.random.random()
        for _ in range(draw.pick((1, 1, 2, 3, 5, 40)))
    ]
    return (x, shares[0] if draw.chance(0.3) else shares, axis), options


CASES = {"median": median, "quantile": quantile}
