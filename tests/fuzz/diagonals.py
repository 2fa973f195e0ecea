"""Calls of the diagonal and band ops."""

import math

import numpy as np

from tests.fuzz.draws import TIME_UNITS
from tests.support import arrays, differential


def trace(draw):
    x = draw.matrices(arrays.SUMMABLE, special=draw.chance(0.3))
    axis1, axis2 = draw.random.sample(range(x.ndim), 2) if draw.chance(0.3) else (-2, -1)
    return (x, draw.offset(x.shape)), {"axis1": axis1, "axis2": axis2}


def half_shape(draw, min_ndim):
    return draw.shape(min_ndim, max_ndim=3, max_size=2 * math.isqrt(draw.max_size))


def diag(draw):
    return (draw.array(half_shape(draw, min_ndim=0)),), {}


def diag_part(draw):
    return (draw.array(half_shape(draw, min_ndim=1) * 2),), {}


def matrix_diag(draw):
    v = draw.array(half_shape(draw, min_ndim=1))
    return (v, draw.pick((0, 0, 0, 1, -1, 2, -9))), {}


def matrix_diag_part(draw):
    x = draw.matrices()
    return (x, draw.offset(x.shape)), {}


def matrix_set_diag(draw):
    (x, offset), _ = matrix_diag_part(draw)
    diagonal = differential.expect("matrix_diag_part", x, offset)
    dtype = diagonal.dtype
    if dtype in arrays.NUMBERS and draw.chance(0.3):
        dtype = draw.pick([t for t in arrays.NUMBERS if np.can_cast(t, dtype)])
    if dtype.kind in "mM" and draw.chance(0.5):
        dtype = f"{dtype.kind}8[{draw.pick(TIME_UNITS[dtype.kind])}]"
    v = draw.array(draw.broadcastable_to(diagonal.shape), dtype, special=draw.chance(0.7))
    return (x, v, offset), {}


def fill_for(draw, x):
    return {"fill": draw.array((), x.dtype.newbyteorder("="))} if draw.chance(0.4) else {}


def matrix_band_part(draw):
    x = draw.matrices()
    return (x, draw.offset(x.shape), draw.offset(x.shape)), fill_for(draw, x)


def triu(draw):
    x = draw.array(half_shape(draw, min_ndim=1)[:1]) if draw.chance(0.1) else draw.matrices()
    return (x, draw.offset(x.shape)), fill_for(draw, x)


tril = triu


CASES = {
    "diag": diag,
    "diag_part": diag_part,
    "matrix_band_part": matrix_band_part,
    "matrix_diag": matrix_diag,
    "matrix_diag_part": matrix_diag_part,
    "matrix_set_diag": matrix_set_diag,
    "trace": trace,
    "tril": tril,
    "triu": triu,
}
