"""A plain NumPy twin of every public op, with the same name and signature.

The twins share no code with cyops, aim to be obviously right rather than fast, and assume valid
arguments. Where NumPy itself is wrong or inconsistent, a comment says what is done instead.
"""

import builtins
import math
import operator

import numpy as np

from tests.support import exact_times

_NAT = np.iinfo(np.int64).min
_WEAK = (int, float, complex)


def _plain(x):
    """Return `x` as a C-contiguous array in native byte order, with the same bits."""
    x = np.asarray(x)
    # Up to 2.1, NumPy crashes on comparing unaligned items with an integer out of their range.
    if x.dtype.isnative and x.flags.aligned:
        return np.asarray(x, order="C")
    return x.astype(x.dtype.newbyteorder("="), order="C")


def _canonical(x):
    """Like `_plain`, but with every true bool stored as 1."""
    x = _plain(x)
    return np.asarray(x.view(np.uint8) != 0) if x.dtype == bool else x


def _cast(x, dtype, used=True):
    if exact_times.differ_in_unit(x, np.empty(0, dtype)):
        return exact_times.cast(x, dtype, used)
    # ml_dtypes would turn a bool byte of 2 into 2.0.
    return _plain(x) if np.asarray(x).dtype == dtype else _canonical(x).astype(dtype)


def _truth(cond):
    cond = _plain(cond)
    mask = np.zeros(cond.size, bool)
    mask[np.flatnonzero(cond)] = True
    return mask.reshape(cond.shape)


def _deliver(result, out):
    if out is None:
        return np.array(result, order="C")
    out[...] = result
    return out


# Masks


class _Eager(np.ndarray):
    """An array with the methods of `cyops.lazy`, so one expression serves both libraries."""

    def __array_ufunc__(self, ufunc, method, *inputs, **kwargs):
        # Some loops, such as ^ against a scalar, read the byte of a bool as a number.
        inputs = [_canonical(x) if isinstance(x, np.ndarray) else x for x in inputs]
        if ufunc.nin == 2 and exact_times.differ_in_unit(*inputs):
            return lazy(exact_times.compare(ufunc, *inputs))
        return lazy(getattr(ufunc, method)(*inputs, **kwargs))

    def isnan(self):
        return np.isnan(self)

    def isinf(self):
        return np.isinf(self)

    def isfinite(self):
        return np.isfinite(self)


def lazy(x):
    return np.asarray(x).view(_Eager)


def where(cond, x=None, y=None, /, *, out=None):
    if x is None and y is None:
        return argwhere(cond)
    # Promote dtypes, not arrays: np.where widens a bfloat16 `y`, but not `x`, for a Python float.
    dtype = np.result_type(*(arm if type(arm) in _WEAK else _plain(arm).dtype for arm in (x, y)))
    # np.where wraps a Python int that does not fit, whereas np.asarray raises OverflowError.
    mask = _truth(cond) | np.zeros(np.shape(x), bool) | np.zeros(np.shape(y), bool)
    x, y = (
        np.asarray(arm, dtype) if type(arm) in _WEAK else _cast(arm, dtype, used)
        for arm, used in ((x, mask), (y, ~mask))
    )
    return _deliver(np.where(mask, x, y), out)


def evaluate(expr, /, *, out=None):
    return _deliver(_plain(expr), out)


def argwhere(cond, /, *, dtype=np.int64, limit=None):
    return np.argwhere(_truth(cond))[:limit].astype(dtype, order="C")


def nonzero(cond, /, *, dtype=np.int64, limit=None):
    return tuple(indices[:limit].astype(dtype) for indices in np.nonzero(_truth(cond)))


def flatnonzero(cond, /, *, dtype=np.int64, limit=None):
    return np.flatnonzero(_truth(cond))[:limit].astype(dtype)


def count_nonzero(cond, /, axis=None, *, keepdims=False):
    counts = _truth(cond).sum(axis, dtype=np.int64, keepdims=keepdims)
    return int(counts) if axis is None and counts.ndim == 0 else counts


def _lanes(x, axis):
    """Return `x` with the lanes along its last axis; `axis=None` makes one lane of it all."""
    return x.ravel() if axis is None else np.ascontiguousarray(np.moveaxis(x, axis, -1))


def _per_lane(answers, axis):
    return answers.item() if axis is None else np.asarray(answers)[()]


def _least_index(hits):
    length = hits.shape[-1]
    least = np.where(hits, np.arange(length), length).min(-1, initial=length)
    return np.where(least == length, -1, least)


def find_first(cond, /, axis=None):
    return _per_lane(_least_index(_lanes(_truth(cond), axis)), axis)


def find_last(cond, /, axis=None):
    hits = _lanes(_truth(cond), axis)
    return _per_lane(np.where(hits, np.arange(hits.shape[-1]), -1).max(-1, initial=-1), axis)


def find_runs(cond, /, axis=None, *, min_length=1):
    hits = _lanes(_truth(cond), axis)
    padded = np.zeros((*hits.shape[:-1], hits.shape[-1] + 2), bool)
    padded[..., 1:-1] = hits
    *lanes, starts = np.nonzero(hits & ~padded[..., :-2])
    stops = np.nonzero(hits & ~padded[..., 2:])[-1] + 1
    return tuple(vector[stops - starts >= min_length] for vector in (*lanes, starts, stops))


def longest_run(cond, /, axis=None):
    hits = _lanes(_truth(cond), axis)
    places = np.arange(hits.shape[-1])
    last_gaps = np.maximum.accumulate(np.where(hits, -1, places), -1)
    return _per_lane((places - last_gaps).max(-1, initial=0), axis)


def bounding_box(cond, /):
    return tuple(
        slice(int(indices.min()), int(indices.max()) + 1) if indices.size else slice(0, 0)
        for indices in argwhere(cond).T
    )


def boolean_mask(x, cond, /, axis=0):
    x, mask = _plain(x), _truth(cond)
    start = operator.index(axis) + (x.ndim if operator.index(axis) < 0 else 0)
    merged = x.reshape(*x.shape[:start], mask.size, *x.shape[start + mask.ndim :])
    return merged.take(np.flatnonzero(mask), axis=start)


def _twin_of(function):
    return lambda x, /, axis=None: np.array(function(_plain(x), axis), order="C")[()]


# For values that NumPy reduces without rounding. tests/ops/reduce has the exact oracles.
sum, max, var, median = map(_twin_of, (np.sum, np.max, np.var, np.median))


def argmax(x, /, axis=None):
    x = _canonical(x)
    return np.argmax(x.astype(np.float32) if x.dtype.name == "bfloat16" else x, axis)


# Order


def first_unsorted(x, /, axis=None, *, strict=False, descending=False, nan="fail"):
    lanes = _lanes(_canonical(x), axis)
    earlier, later = lanes[..., :-1], lanes[..., 1:]
    low, high = (later, earlier) if descending else (earlier, later)
    with np.errstate(invalid="ignore"):
        in_order = low < high if strict else low <= high
        earlier_is_nan, later_is_nan = earlier != earlier, later != later
    if nan == "pass":
        in_order |= earlier_is_nan | later_is_nan
    elif nan == "last":
        in_order |= later_is_nan & ~earlier_is_nan if strict else later_is_nan
    pair = _least_index(~in_order)
    return _per_lane(np.where(pair < 0, -1, pair + 1), axis)


def is_sorted(x, /, axis=None, *, strict=False, descending=False, nan="fail"):
    return first_unsorted(x, axis, strict=strict, descending=descending, nan=nan) == -1


def is_strictly_increasing(x, /, axis=None, *, nan="fail"):
    return is_sorted(x, axis, strict=True, nan=nan)


def is_non_decreasing(x, /, axis=None, *, nan="fail"):
    return is_sorted(x, axis, nan=nan)


# Diagonals


def _diagonal_index(shape, offset):
    """Index one diagonal in Python integers, since NumPy's own offset arithmetic overflows."""
    rows, columns = shape[-2:]
    offset = builtins.max(-rows, min(operator.index(offset), columns))
    row = np.arange(builtins.max(0, -offset), min(rows, columns - offset))
    return row, row + offset


def _as_stack(x):
    """View `x` as a stack of matrices, which keeps indexing within NumPy's limit on axes."""
    return x.reshape(math.prod(x.shape[:-2]), *x.shape[-2:])


def _running_sums(terms, dtype):
    """Sum strictly left to right from +0, where np.sum would pair the terms up."""
    zero = np.zeros((*terms.shape[:-1], 1), dtype)
    return np.cumsum(np.concatenate([zero, terms.astype(dtype)], axis=-1), axis=-1, dtype=dtype)


def _round_once(exact, dtype):
    if dtype.name != "bfloat16":
        return exact.astype(dtype)
    # ml_dtypes rounds twice, through float32. Rounding to odd makes the first step harmless.
    single = exact.astype(np.float32)
    toward_exact = np.where(exact > single, np.float32(np.inf), np.float32(-np.inf))
    inexact_and_even = (single != exact) & (single.view(np.uint32) % 2 == 0)
    return np.where(inexact_and_even, np.nextafter(single, toward_exact), single).astype(dtype)


def trace(x, /, offset=0, *, axis1=-2, axis2=-1, out=None):
    terms = matrix_diag_part(np.moveaxis(_canonical(x), (axis1, axis2), (-2, -1)), offset)
    kind = terms.dtype.kind
    if kind in "biu":
        total = terms.sum(-1, dtype=np.uint64 if kind == "u" else np.int64)
    elif kind == "m":
        ticks = terms.view(np.int64)
        sums = _running_sums(ticks, np.int64)
        met_nat = (ticks == _NAT).any(-1) | (sums == _NAT).any(-1)
        total = np.where(met_nat, _NAT, sums[..., -1]).view(terms.dtype)
    else:
        with np.errstate(all="ignore"):
            sums = _running_sums(terms, np.promote_types(terms.dtype, np.float64))
            total = _round_once(sums[..., -1], terms.dtype)
    return _deliver(total, None)[()] if out is None else _deliver(total, out)


def diag(x, /, *, out=None):
    x = np.atleast_1d(_plain(x))
    return _deliver(matrix_diag(x.ravel()).reshape(x.shape * 2), out)


def diag_part(x, /, *, out=None):
    x = _plain(x)
    half = x.shape[: x.ndim // 2]
    side = math.prod(half)
    return _deliver(matrix_diag_part(x.reshape(side, side)).reshape(half), out)


def matrix_diag(v, /, offset=0, *, out=None):
    v = _plain(v)
    side = v.shape[-1] + abs(operator.index(offset))
    return matrix_set_diag(np.zeros((*v.shape[:-1], side, side), v.dtype), v, offset, out=out)


def matrix_diag_part(x, /, offset=0, *, out=None):
    x = _plain(x)
    row, column = _diagonal_index(x.shape, offset)
    return _deliver(_as_stack(x)[:, row, column].reshape(*x.shape[:-2], row.size), out)


def matrix_set_diag(x, v, /, offset=0, *, out=None):
    result = _plain(x).copy()
    row, column = _diagonal_index(result.shape, offset)
    stack = _as_stack(result)
    values = _cast(np.broadcast_to(v, (*result.shape[:-2], row.size)), result.dtype)
    stack[:, row, column] = values.reshape(len(stack), row.size)
    return _deliver(result, out)


def _keep_diagonals(x, lowest, highest, out, fill):
    """Fill every diagonal whose offset lies outside `lowest` to `highest`."""
    rows, columns = x.shape[-2:]
    offsets = np.arange(columns) - np.arange(rows)[:, None]
    kept = (offsets >= lowest) & (offsets <= highest)
    outside = np.zeros((), x.dtype) if fill is None else _cast(fill, x.dtype)
    return _deliver(np.where(kept, x, outside), out)


def matrix_band_part(x, /, num_lower, num_upper, *, out=None, fill=None):
    below, above = (math.inf if n < 0 else n for n in map(operator.index, (num_lower, num_upper)))
    return _keep_diagonals(_plain(x), -below, above, out, fill)


def _as_matrices(x):
    x = _plain(x)
    return np.tile(x, (x.size, 1)) if x.ndim == 1 else x


def triu(x, /, k=0, *, out=None, fill=None):
    return _keep_diagonals(_as_matrices(x), operator.index(k), math.inf, out, fill)


def tril(x, /, k=0, *, out=None, fill=None):
    return _keep_diagonals(_as_matrices(x), -math.inf, operator.index(k), out, fill)
