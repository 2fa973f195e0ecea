"""Calls of NumPy's functions and of the reduction methods, with lazy arguments.

Not all are valid, as NumPy's errors must hold too.
"""

from functools import partial
from operator import attrgetter, getitem

import numpy as np

from tests.fuzz.draws import PYTHON_SCALARS
from tests.support import arrays
from tests.support.numpy_calls import bare, computed, method, tame, twice

# NumPy adds narrow floats in their own dtype, and so is no oracle for them.
_WIDE = (arrays.BOOL, *arrays.INTEGERS, np.dtype("f8"), np.dtype("f8"), np.dtype("c16"))
_BUILT_IN = tuple(dtype for dtype in arrays.DTYPES if dtype.kind != "V")
_NUMBERS = tuple(dtype for dtype in arrays.NUMBERS if dtype.kind != "V")
_UFUNCS = (np.add, np.subtract, np.multiply, np.less, np.equal, np.bitwise_and, np.logical_or)


def _lazily(draw, x):
    return draw.pick((bare, computed))(x)


def _either(draw, x):
    return _lazily(draw, x) if draw.chance(0.5) else x


def _tame(draw, shape, dtypes):
    return draw.arranged(tame(draw.rng, shape, draw.pick(dtypes), draw.pick((0, 0.02, 0.6))))


def _operand(draw, shape):
    if draw.chance(0.3):
        return draw.pick(PYTHON_SCALARS)
    return _either(draw, _tame(draw, draw.broadcastable_to(shape), _NUMBERS))


def _condition(draw, shape):
    cond = draw.cond(shape, _BUILT_IN)
    return cond if callable(cond) else _lazily(draw, cond)


def _lanes(draw, shape):
    options = {"axis": draw.axis(len(shape))}
    if draw.chance(0.15):
        options["axis"] = tuple(axis for axis in range(len(shape)) if draw.chance(0.6))
    return options | ({"keepdims": True} if draw.chance(0.2) else {})


def _with_mask(draw, shape):
    where = {"where": draw.cond(draw.broadcastable_to(shape), [bool])} if draw.chance(0.4) else {}
    return _lanes(draw, shape) | where


def _hits(draw):
    return (_condition(draw, draw.shape()),), {}


def _count(draw, options=_lanes):
    shape = draw.shape()
    return (_condition(draw, shape),), options(draw, shape)


def _where(draw):
    shape = draw.shape()
    return (_condition(draw, shape), _operand(draw, shape), _operand(draw, shape)), {}


def _pair(draw):
    x = _tame(draw, draw.shape(), _NUMBERS)
    other = _either(draw, x.copy()) if draw.chance(0.5) else _operand(draw, x.shape)
    return (_lazily(draw, x), other), {"equal_nan": draw.chance(0.5)}


def _isin(draw):
    x, values = (_tame(draw, shape, _NUMBERS) for shape in (draw.shape(), draw.pick((0, 3, 40))))
    return (_lazily(draw, x), values), {"invert": draw.chance(0.3)}


def _clip(draw):
    shape = draw.shape()
    bounds = (None if draw.chance(0.2) else _operand(draw, shape) for _ in range(2))
    return (_lazily(draw, _tame(draw, shape, _NUMBERS)), *bounds), {}


def _triangle(draw):
    return (_lazily(draw, draw.matrices(_BUILT_IN)), draw.random.randint(-3, 3)), {}


def _rows(draw):
    x = draw.array(draw.shape(min_ndim=1), draw.pick(_BUILT_IN))
    reach = max(len(x) + draw.chance(0.1), 1)
    return (bare(x), draw.rng.integers(-reach, reach, draw.pick((1, 7, 3000)))), {}


def _ufunc_call(draw):
    shape = draw.shape()
    options = {"out": _tame(draw, shape, _NUMBERS)}
    x, other = _tame(draw, shape, _NUMBERS), _operand(draw, shape)
    # NumPy itself can crash if it compares with an integer that is out of range, under a mask or
    # into an `out` that needs a cast.
    is_outside = x.dtype.kind in "iu" and type(other) is int
    is_outside = is_outside and not np.iinfo(x.dtype).min <= other <= np.iinfo(x.dtype).max
    options |= {"out": np.zeros(shape, bool)} if is_outside else {}
    options |= {"where": draw.cond(shape, [bool])} if draw.chance(0.4) and not is_outside else {}
    options |= {"casting": "unsafe"} if options["out"].dtype.kind == "b" else {}
    return (_lazily(draw, x), other), options


def _moment(extras, draw):
    shape = draw.shape()
    options = _with_mask(draw, shape)
    options |= {name: draw.pick(values) for name, values in extras.items() if draw.chance(0.3)}
    return (_lazily(draw, _tame(draw, shape, _WIDE)),), options


def _extreme(draw):
    shape = draw.shape()
    x, options = draw.array(shape, draw.pick(_BUILT_IN)), _with_mask(draw, shape)
    if x.dtype.kind == "f":  # NumPy's fmin and fmax do not always skip a signalling NaN
        x = np.where(np.isnan(x), np.nan, x)
    if draw.chance(0.9 if "where" in options else 0.2):
        options["initial"] = draw.pick((*PYTHON_SCALARS, *x.flat[:5]))
    return (_lazily(draw, x),), options


def _position(draw):
    shape = draw.shape()
    return (_lazily(draw, _tame(draw, shape, _BUILT_IN)),), _lanes(draw, shape)


def _median(draw):
    shape = draw.shape(min_ndim=1, max_size=min(draw.max_size, 1000))
    if 0 in shape:  # NumPy fails to reshape some of these
        return (bare(np.empty(shape)),), {"axis": draw.axis(len(shape))}
    return (_lazily(draw, _tame(draw, shape, _WIDE)),), _lanes(draw, shape)


def _quantile(whole, draw):
    (x,), options = _median(draw)
    q = draw.pick((0, whole, whole * 0.3, [whole * 0.9, 0, whole / 2], 101))
    # Of an empty array, NumPy's nan forms drop the axis of a vector.
    return (x, q if np.size(x(np.asarray)) else np.ravel(q)[0].item()), options


_SPREAD = {"ddof": (1, 1, 2, 0.5, 5), "dtype": ("f8",)}
_REDUCTIONS = {
    "sum": partial(_moment, {"initial": (0, 5, 2.5), "dtype": ("f8", "c16", "i1", "u8", bool)}),
    "mean": partial(_moment, {"dtype": ("f8", "c16", "i8")}),
    **dict.fromkeys(("var", "std"), partial(_moment, _SPREAD)),
    **dict.fromkeys(("min", "max"), _extreme),
    **dict.fromkeys(("argmin", "argmax"), _position),
}
_TRUTHS = dict.fromkeys(("any", "all"), partial(_count, options=_with_mask))
_QUANTILES = {
    "median": _median,
    "quantile": partial(_quantile, 1),
    "percentile": partial(_quantile, 100),
}
_FUNCTIONS = {
    **dict.fromkeys(("nonzero", "flatnonzero", "argwhere"), _hits),
    **dict.fromkeys(("array_equal", "allclose", "isclose"), _pair),
    **dict.fromkeys(("triu", "tril"), _triangle),
    **{"count_nonzero": _count, "where": _where, "isin": _isin, "clip": _clip},
    **{ufunc.__name__: _ufunc_call for ufunc in _UFUNCS},
    **_TRUTHS,
    **{
        nan + name: case for name, case in (_REDUCTIONS | _QUANTILES).items() for nan in ("", "nan")
    },
}
_CALLS = {
    **{f"np.{name}": (attrgetter(name)(np), case) for name, case in _FUNCTIONS.items()},
    **{f"ndarray.{name}": (method(name), case) for name, case in (_REDUCTIONS | _TRUTHS).items()},
    "x[rows]": (getitem, _rows),
}
_ROUNDED = ("mean", "var", "std", "quantile", "percentile")


def _any_call(draw):
    """All count as one kind of case, or they would crowd out the ops."""
    name = draw.pick([*_CALLS])
    args, options = _CALLS[name][1](draw)
    return (name, *args), options


def check(_, name, *args, **options):
    # Tame values are of about size 1, and NumPy's spread of equal ones need not cancel to 0.
    roundings = 2**14 if name.endswith(_ROUNDED) else 0
    twice(_CALLS[name][0], *args, roundings=roundings, terms=1, **options)


CASES = {f"numpy {number}": _any_call for number in range(3)}
