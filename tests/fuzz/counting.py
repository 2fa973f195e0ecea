"""Calls of NumPy's functions that count, on expressions. They must give exactly what NumPy does."""

import numpy as np

from tests.support import arrays
from tests.support.numpy_calls import bare, computed, twice

__all__ = ["CASES", "check"]

_REALS = (*arrays.INTEGERS, *[np.dtype("f4"), np.dtype("f8")] * 4, np.dtype("f2"))


def _lazily(draw, x):
    return draw.pick((bare, computed))(draw.arranged(x))


def _points(draw, shape, dtype):
    """Many lie on an edge, or next to one."""
    if draw.chance(0.15):
        return arrays.draw(draw.rng, shape, dtype, special=draw.chance(0.5))
    x = draw.rng.integers(0 if dtype.kind == "u" else -20, 50, shape)
    return np.array(x / draw.pick((1, 10, 7)) if dtype.kind == "f" else x).astype(dtype)


def _edges(draw):
    return np.sort(_points(draw, (draw.random.randint(1, 40),), draw.pick(_REALS)))


def _bins(draw):
    return _edges(draw) if draw.chance(0.3) else draw.pick((1, 2, 7, 10, 49, 300))


def _range(draw):
    ranges = ((0, 49), (0, 1), (-0.7, 0.7), (2, 2), (0.1, 4.9), (3, 1), (0, np.inf), (-300, 300))
    span = draw.pick((None, None, None, *ranges))
    return (
        tuple(map(draw.pick((np.float32, np.float64)), span)) if span and draw.chance(0.3) else span
    )


def _weights(draw, shape):
    """Their sums are exact in any order."""
    if draw.chance(0.6):
        return None
    return draw.rng.integers(0, 5, shape).astype(draw.pick(("f8", "f8", "f4", "i8", "u1", "?")))


def _bincount(draw):
    shape = draw.shape(1, 1) if draw.chance(0.95) else draw.shape()
    x = draw.rng.integers(-draw.chance(0.1), draw.pick((2, 100, 5000)), shape)
    x = np.array(x).astype(draw.pick((arrays.BOOL, *arrays.INTEGERS)))
    x = np.asarray(np.minimum(x, 5000)) if x.itemsize > 2 else x
    return _lazily(draw, x), _weights(draw, shape), draw.pick((0, 0, 7, 300, -1))


def _histogram(draw):
    shape = draw.shape()
    x = _lazily(draw, _points(draw, shape, draw.pick(_REALS)))
    return x, _bins(draw), _range(draw), draw.chance(0.2), _weights(draw, shape)


def _options(draw, n, n_columns):
    bins = [_bins(draw) for _ in range(n_columns)] if draw.chance(0.5) else draw.pick((1, 3, 7))
    ranges = [_range(draw) for _ in range(n_columns)] if draw.chance(0.5) else None
    return bins, ranges, draw.chance(0.2), _weights(draw, n)


def _histogram2d(draw):
    shape = draw.shape(1, 1)
    x, y = (_points(draw, shape, draw.pick(_REALS)) for _ in range(2))
    bins, *options = _options(draw, shape, 2)
    return _lazily(draw, x), y, _edges(draw)[:9] if draw.chance(0.1) else bins, *options


def _histogramdd(draw):
    (n,), n_columns = draw.shape(1, 1), draw.random.randint(1, 3)
    sample = _points(draw, (n, n_columns), draw.pick(_REALS))
    bins, *options = _options(draw, n, n_columns)
    return _lazily(draw, sample), bins if n_columns < 3 else 4, *options


def _digitize(draw):
    x = _lazily(draw, _points(draw, draw.shape(), draw.pick(_REALS)))
    return x, _edges(draw)[:: draw.pick((1, -1))], draw.chance(0.5)


def _values(draw):
    dtype, shape = draw.pick((arrays.BOOL, *arrays.INTEGERS, *arrays.TIMES)), draw.shape()
    if dtype.kind == "b" or draw.chance(0.5):
        return (_lazily(draw, np.array(draw.rng.integers(-9, 300, shape)).astype(dtype)),)
    return (_lazily(draw, arrays.draw(draw.rng, shape, dtype)),)


FUNCTIONS = {
    "bincount": _bincount,
    "histogram": _histogram,
    "histogram2d": _histogram2d,
    "histogramdd": _histogramdd,
    "digitize": _digitize,
    "unique": lambda draw: (*_values(draw), False, draw.chance(0.5), draw.chance(0.5)),
    "unique_counts": _values,
    "unique_inverse": _values,
}


def call(draw, name=None):
    name = name or draw.pick([*FUNCTIONS])
    return (name, *FUNCTIONS[name](draw)), {}


def check(_, name, *args):
    twice(getattr(np, name), *args)


CASES = {f"counting {number}": call for number in range(2)}
