"""Reductions in exact arithmetic, a lane at a time, and a check of one call against them.

An answer is a pair: the least and the greatest value that the contract allows before rounding.
"""

import math
from fractions import Fraction

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

import cyops
from tests.support import arrays, differential, oracles
from tests.support.twice import assert_exact

NAT = -(2**63)
REALS = (arrays.BOOL, *arrays.INTEGERS, *arrays.FLOATS)
# By op, the dtypes that the contract puts on the kernels.
DTYPES = {
    "sum": arrays.SUMMABLE,
    "mean": arrays.NUMBERS,
    **dict.fromkeys(("var", "std", "describe"), REALS),
    **dict.fromkeys(("min", "max", "argmin", "argmax"), arrays.ORDERED),
}
# As shares of the sum of the magnitudes: a millionth of a unit in its last place, and by label.
SUM_ERRORS = {"double": 1e-6 * 2.0**-53, "narrower": 1e-6 * 2.0**-24, "by label": 1e-13}
VARIANCE_ERROR = 1e-9
_NEAR_OVERFLOW = 1e307
_ANYTHING = (None, None)
_NAN = (math.nan, math.nan)


def _float_total(items, divisor, share):
    if not all(map(math.isfinite, items)):
        finite = [abs(item) for item in items if math.isfinite(item)]
        total = sum(item for item in items if not math.isfinite(item))
        return _ANYTHING if sum(finite) > _NEAR_OVERFLOW and total == total else (total, total)
    magnitudes = sum(map(abs, items))
    if magnitudes > _NEAR_OVERFLOW:
        return _ANYTHING
    total = math.fsum(items)
    exact = (Fraction(total) + Fraction(math.fsum([*items, -total]))) / divisor
    # Rounding the bounds adds the other half of the unit in the last place.
    error = Fraction(share * magnitudes) / divisor + Fraction(math.ulp(exact)) / 2
    return float(exact - error), float(exact + error)


def _sum(items, kind, share):
    if kind == "f":
        return _float_total(items, 1, share)
    least = 0 if kind == "u" else -(2**63)
    total = NAT if kind == "m" and NAT in items else (sum(items) - least) % 2**64 + least
    return total, total


def _mean(items, kind, share):
    if not items:
        return _NAN
    if kind == "f":
        return _float_total(items, len(items), share)
    mean = sum(items) / len(items)
    return mean - math.ulp(mean), mean + math.ulp(mean)


def exact_squares(items):
    """The sum of squares about the mean."""
    ratios = [item.as_integer_ratio() for item in items]
    scale = max(denominator for _, denominator in ratios)
    whole = [numerator * (scale // denominator) for numerator, denominator in ratios]
    n = len(whole)
    return Fraction(n * sum(each * each for each in whole) - sum(whole) ** 2, n * scale**2)


def _var(items, ddof):
    if len(items) <= max(ddof, 0) or not all(map(math.isfinite, items)):
        return _NAN
    squares = exact_squares(items)
    if not squares:
        return 0.0, 0.0
    if squares * (len(items) + 1) > _NEAR_OVERFLOW:
        return _NEAR_OVERFLOW / (len(items) + 1) / (len(items) - ddof) / 2, math.inf
    variance = float(squares) / (len(items) - ddof)
    error = VARIANCE_ERROR * variance + 1e-320  # squares may underflow
    return max(variance - error, 0), variance + error


def _best(name, items, kind):
    """The index of the first extreme."""
    for index, item in enumerate(items):
        if item != item or (kind in "mM" and item == NAT):
            return index
    return items.index(min(items) if name.endswith("min") else max(items))


def _answer(name, row, positions, kind, share, ddof, initial):
    items = [row[position] for position in positions]
    if name in ("sum", "mean"):
        return (_sum if name == "sum" else _mean)(items, kind, share)
    if name in ("var", "std"):
        bounds = _var(items, ddof)
        return bounds if name == "var" or bounds is _ANYTHING else tuple(map(math.sqrt, bounds))
    if name in ("min", "max"):
        items = items + initial or [{"f": math.nan, "m": NAT, "M": NAT}.get(kind, 0)]
        answer = items[_best(name, items, kind)]
    elif name == "count":
        answer = len(items)
    else:
        answer = positions[_best(name, items, kind)] if items else -1
    return answer, answer


def _as_numbers(x):
    """Return the values in a dtype whose `tolist` is exact, and their kind."""
    if x.dtype.kind in "mM":
        return x.astype(np.int64), x.dtype.kind
    if x.dtype.kind in "biu":
        return (x.view(np.uint8) != 0).astype(int) if x.dtype == bool else x, x.dtype.kind
    return x.astype(np.float64), "f"


def result_dtype(name, dtype):
    dtype = dtype.newbyteorder("=")
    if name in ("count", "argmin", "argmax"):
        return np.dtype(np.int64)
    if dtype.kind not in "biu" or name in ("min", "max"):
        return dtype
    return np.dtype(np.float64 if name != "sum" else np.uint64 if dtype.kind == "u" else np.int64)


def _assert_within(actual, bounds):
    found, kind = _as_numbers(np.ravel(actual))
    if kind != "f":
        assert found.tolist() == [least for least, _ in bounds]
        return
    is_open = np.array([least is None for least, _ in bounds], bool)
    least, most = np.array(bounds, np.float64).reshape(-1, 2).T
    if actual.dtype.name == "bfloat16":  # which some versions of ml_dtypes reach through float32
        slack = np.where(np.isfinite(most) & (least != most), abs(most) * 2.0**-23 + 2.0**-149, 0)
        least, most = least - slack, most + slack
    least, most = (bound.astype(actual.dtype).astype(np.float64) for bound in (least, most))
    wrong = ~((least <= found) & (found <= most) | np.isnan(found) & np.isnan(least) | is_open)
    assert not wrong.any(), f"got {found[wrong][:5]}, not {least[wrong][:5]} to {most[wrong][:5]}"


def _assert_statistic(name, actual, x, mask, axes, ddof, initial, by_label):
    if x.dtype.kind == "c":
        _assert_statistic(name, actual.real, x.real, mask, axes, ddof, initial, by_label)
        _assert_statistic(name, actual.imag, x.imag, mask, axes, ddof, initial, by_label)
        return
    numbers, kind = _as_numbers(x)
    initial = [] if initial is None else _as_numbers(np.array([initial], x.dtype))[0].tolist()
    kept = [axis for axis in range(x.ndim) if axis not in axes]
    shape = [math.prod(x.shape[axis] for axis in group) for group in (kept, axes)]
    rows, masks = (each.transpose(*kept, *axes).reshape(shape).tolist() for each in (numbers, mask))
    selections = ([at for at, flag in enumerate(flags) if flag] for flags in masks)
    lanes = zip(rows, selections, strict=True)
    share = SUM_ERRORS["by label" if by_label else "double" if x.itemsize == 8 else "narrower"]
    _assert_within(actual, [_answer(name, *lane, kind, share, ddof, initial) for lane in lanes])


def assert_reduces(
    name,
    actual,
    x,
    axis=None,
    *,
    where=None,
    nan="propagate",
    keepdims=False,
    ddof=0,
    initial=None,
    by_label=False,
):
    """Check a result's type, shape, dtype and values."""
    mask = np.ones(np.shape(x), bool) & (True if where is None else np.asarray(where))
    x, mask = np.broadcast_to(x, mask.shape), np.asarray(mask)
    axes = range(x.ndim) if axis is None else sorted(normalize_axis_tuple(axis, x.ndim))
    shape = tuple(1 if i in axes else n for i, n in enumerate(x.shape) if keepdims or i not in axes)
    if name == "describe":
        assert type(actual) is cyops.Summary
    for statistic, result in actual._asdict().items() if name == "describe" else [(name, actual)]:
        dtype = bool if name in ("any", "all") else result_dtype(statistic, x.dtype)
        assert isinstance(result, np.ndarray if shape else np.generic)
        assert (result.shape, result.dtype) == (shape, dtype)
        with np.errstate(all="ignore"):
            if name in ("any", "all"):
                counts = np.asarray(oracles.count_nonzero(x, tuple(axes), keepdims=keepdims))
                length = math.prod(x.shape[axis] for axis in axes)
                expected = counts > 0 if name == "any" else counts == length
                assert_exact(result, expected)
            else:
                selected = mask & (x == x) if nan == "omit" else mask
                _assert_statistic(statistic, result, x, selected, axes, ddof, initial, by_label)


def check(name, *args, **options):
    """Check one call. A function of `lazy` stands for an expression, as in `differential.call`."""
    try:
        actual = differential.call(cyops, name, *args, **options)
        with np.errstate(all="ignore"):
            plain_args, plain_options = differential.built(oracles, args, options)
        assert_reduces(name, actual, *plain_args, **plain_options)
    except Exception as error:
        error.add_note(f"in {differential.describe_call(name, *args, **options)}")
        raise
    return actual
