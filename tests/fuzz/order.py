"""Calls of the order checks."""

import numpy as np

from tests.support import arrays
from tests.support.differential import NAN_RULES


def is_non_decreasing(draw, descending=False):
    shape, dtype = draw.shape(), draw.pick(arrays.ORDERED)
    axis = draw.axis(len(shape))
    x = arrays.ascending(draw.rng, shape, dtype, axis, ties=draw.chance(0.4))
    if descending and shape:
        x = np.flip(x, axis).copy()
    if x.size:
        flaws = draw.pick((0, 1, 1, 3, x.size // 20))
        places = draw.rng.integers(x.size, size=flaws)
        use_nan = arrays.has_nan(dtype) and draw.chance(0.4)
        values = arrays.nan_of(dtype) if use_nan else arrays.draw(draw.rng, flaws, dtype)
        x.ravel()[places] = values
    return (draw.arranged(x), axis), {"nan": draw.pick(NAN_RULES)}


is_strictly_increasing = is_non_decreasing


def is_sorted(draw):
    descending = draw.chance(0.5)
    args, options = is_non_decreasing(draw, descending)
    return args, {**options, "strict": draw.chance(0.5), "descending": descending}


first_unsorted = is_sorted


CASES = {
    "first_unsorted": first_unsorted,
    "is_non_decreasing": is_non_decreasing,
    "is_sorted": is_sorted,
    "is_strictly_increasing": is_strictly_increasing,
}
