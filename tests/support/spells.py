"""Masks whose hits come in runs."""

import math

import numpy as np


def spells(rng, shape, axis, mean_length):
    """Return a mask with runs and gaps of about this length along an axis, or in flat order."""
    flips = rng.random(math.prod(shape)) < 1 / mean_length
    flat = (flips.cumsum() + rng.integers(2)) % 2 == 1
    if axis is None:
        return flat.reshape(shape)
    others = np.delete(shape, axis)
    return np.ascontiguousarray(np.moveaxis(flat.reshape(*others, shape[axis]), -1, axis))
