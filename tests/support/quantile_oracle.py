"""Medians and quantiles by a full sort, and a check of one call against that."""

import inspect
import math

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

import cyops
from tests.support import arrays, oracles
from tests.support.differential import describe_call

REALS = (arrays.BOOL, *arrays.INTEGERS, *arrays.FLOATS)


def _neighbours(x, q, axis=None, *, where=None, nan="propagate", keepdims=False):
    """The items on both sides of each quantile, and how far it lies from the lower one."""
    x, mask = np.broadcast_arrays(x, True if where is None else where)
    x = (x != 0 if x.dtype == bool else x).astype(np.float64)
    axes = range(x.ndim) if axis is None else normalize_axis_tuple(axis, x.ndim)
    kept = [each for each in range(x.ndim) if each not in axes]
    n_lanes, length = (math.prod(x.shape[each] for each in group) for group in (kept, axes))
    rows, mask = (each.transpose(*kept, *axes).reshape(n_lanes, length) for each in (x, mask))
    counts = (mask & ~np.isnan(rows)).sum(1)
    if nan == "propagate":
        counts[counts < mask.sum(1)] = 0
    rows = np.sort(np.column_stack([np.where(mask, rows, np.nan), np.full(n_lanes, np.nan)]))
    rows[counts == 0] = np.nan
    places = np.multiply.outer(np.asarray(q, np.float64), np.maximum(counts - 1, 0))
    low, high = (rows[np.arange(n_lanes), to(places).astype(int)] for to in (np.floor, np.ceil))
    shape = [1 if i in axes else n for i, n in enumerate(x.shape) if keepdims or i in kept]
    return (each.reshape((*np.shape(q), *shape)) for each in (low, high, places % 1))


def assert_quantiles(actual, x, q, *args, **options):
    """An item must come back as it is. A point between two may be off by its rounding."""
    x = np.asarray(x)
    with np.errstate(all="ignore"):
        low, high, share = _neighbours(x, q, *args, **options)
        dtype = np.dtype(np.float64 if x.dtype.kind in "biu" else x.dtype.type)
        assert type(actual) is (np.ndarray if low.shape else dtype.type)
        assert (actual.shape, actual.dtype) == (low.shape, dtype)
        between = low * (1 - share) + high * share
        slack = 2.0**-50 * np.maximum(abs(low), abs(high)) + 1e-323
        if dtype.name == "bfloat16":  # which some versions of ml_dtypes reach through float32
            slack += 2.0**-23 * abs(between) + 2.0**-149
        slack = np.where(np.isfinite(slack) & (low != high), slack, 0)
        expected = np.where(low == high, low, between)
        least, most, found = (
            np.asarray(each).astype(dtype).astype(np.float64)
            for each in (expected - slack, expected + slack, actual)
        )
        is_right = (least <= found) & (found <= most) | np.isnan(found) & np.isnan(expected)
    assert is_right.all(), f"got {found[~is_right][:5]}, expected {expected[~is_right][:5]}"


def check(name, x, *args, **options):
    """Check one call. A function of `lazy` stands for an expression, as in `differential.call`."""

    def built(library, value):
        return value(library.lazy) if inspect.isfunction(value) else value

    try:
        ours = {key: built(cyops, value) for key, value in options.items()}
        actual = getattr(cyops, name)(built(cyops, x), *args, **ours)
        with np.errstate(all="ignore"):
            plain = {key: built(oracles, value) for key, value in options.items()}
            values = built(oracles, x)
        assert_quantiles(actual, values, *([0.5] if name == "median" else []), *args, **plain)
    except Exception as error:
        error.add_note(f"in {describe_call(name, x, *args, **options)}")
        raise
    return actual
