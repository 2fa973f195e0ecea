"""Random calls of every op, run on both routes and compared."""

import inspect
from functools import partial

import numpy as np

import cyops
from tests.support import arrays
from tests.support.chunking import assert_computes_to, chunked, with_unknown_sizes
from tests.support.differential import COMPARISONS, CONNECTIVES, NAN_RULES, PREDICATES, STATISTICS
from tests.support.reduce_oracle import DTYPES

OTHER_DTYPES = (np.dtype(np.longdouble), np.dtype(object))
# By reduction, some dtypes that it takes and no kernel does.
_IN_NUMPY = {
    **dict.fromkeys(STATISTICS, OTHER_DTYPES),
    **dict.fromkeys(("argmin", "argmax"), (*OTHER_DTYPES, "U1")),
    **dict.fromkeys(("var", "std"), (*OTHER_DTYPES, "c8", "c16")),
    "mean": (*OTHER_DTYPES, "m8[s]"),
    "describe": (np.longdouble,),
}


def _pick(rng, choices):
    return choices[rng.integers(len(choices))]


def _shape(rng, least_axes=0, most_axes=4):
    ndim = rng.integers(least_axes, most_axes + 1)
    extents = (0, *(1, 2, 3, 4, 5, 6, 7) * 3) if ndim > 1 else (0, 1, 2, 9, 30, 70)
    return tuple(_pick(rng, extents) for _ in range(ndim))


def _broadcasting_to(rng, shape):
    kept = shape[rng.integers(len(shape) + 1) :] if rng.random() < 0.4 else shape
    return tuple(1 if rng.random() < 0.2 else extent for extent in kept)


def _values(rng, shape, dtypes=arrays.DTYPES, special=True):
    if rng.random() < 0.1 and len(dtypes) > 1:
        return arrays.draw(rng, shape, np.int8).astype(_pick(rng, OTHER_DTYPES))
    values = arrays.draw(rng, shape, _pick(rng, dtypes), special=special)
    return arrays.in_any_layout(rng, values)


def _numbers(rng, shape):
    return arrays.draw(rng, shape, _pick(rng, (np.int8, np.uint64, np.float32)))


def _test(rng, shape):
    x = _numbers(rng, shape)
    if rng.random() < 0.15:
        x = arrays.draw(rng, shape, np.int8).astype(np.longdouble)
    if rng.random() < 0.2:
        predicate = _pick(rng, PREDICATES)
        return lambda wrap: predicate(cyops.lazy(wrap(x)))
    comparison = _pick(rng, COMPARISONS)
    if rng.random() < 0.5:
        number = _pick(rng, (0, 1, 2.5, -3, 1000))
        return lambda wrap: comparison(cyops.lazy(wrap(x)), number)
    other = _numbers(rng, _broadcasting_to(rng, shape))
    return lambda wrap: comparison(wrap(other), cyops.lazy(wrap(x)))


def _cond(rng, shape, dtypes=arrays.DTYPES):
    """Return an array, or a function that builds a condition from wrapped arrays."""
    if rng.random() < 0.5:
        return arrays.hits(rng, shape, _pick(rng, dtypes), _pick(rng, arrays.DENSITIES))
    first = _test(rng, shape)
    if rng.random() < 0.6:
        return first
    second, join = _test(rng, _broadcasting_to(rng, shape)), _pick(rng, CONNECTIVES)
    return lambda wrap: join(first(wrap), ~second(wrap))


def _axis(rng, shape):
    return int(rng.integers(-len(shape), len(shape))) if shape and rng.random() < 0.6 else None


def _offset(rng):
    return _pick(rng, (0, 0, 0, 1, -1, 2, -2, 3, -4, 7, 2**70, -(2**70)))


def _listing(rng, least_axes=0):
    limit = _pick(rng, (None, None, None, 0, 1, 3, 20, 2**70))
    dtype = _pick(rng, (np.int64, np.int16, np.uint32, np.uint64))
    return [_cond(rng, _shape(rng, least_axes))], {"limit": limit, "dtype": dtype}


def _counting(rng):
    shape = _shape(rng)
    several = tuple(rng.permutation(len(shape))[: rng.integers(len(shape) + 1)].tolist())
    axis = _pick(rng, (_axis(rng, shape), several))
    return [_cond(rng, shape), axis], {"keepdims": _pick(rng, (False, True))}


def _finding(rng):
    shape = _shape(rng)
    return [_cond(rng, shape), _axis(rng, shape)], {}


def _finding_runs(rng):
    return _finding(rng)[0], {"min_length": _pick(rng, (1, 1, 2, 3, 5))}


def _cutting_triangle(rng):
    x = _values(rng, _shape(rng, 1))
    return [x, _offset(rng)], {"fill": 3 if x.dtype.kind in "iufc" and rng.random() < 0.5 else None}


def _choosing(rng):
    shape = _shape(rng)
    if rng.random() < 0.1:
        return [_cond(rng, shape)], {}
    x, y = (_numbers(rng, _broadcasting_to(rng, shape)) for _ in "xy")
    return [_cond(rng, _broadcasting_to(rng, shape)), x, _pick(rng, (y, y, 7, 0.5))], {}


def _masking(rng):
    shape = _shape(rng)
    axis = int(rng.integers(max(len(shape), 1)))
    stop = _pick(rng, (len(shape), rng.integers(axis, len(shape) + 1)))
    return [_values(rng, shape), _cond(rng, shape[axis:stop], [bool]), axis], {}


def _ordering(rng, general=True):
    shape = _shape(rng)
    axis, dtype = _axis(rng, shape), _pick(rng, arrays.ORDERED)
    x = np.array(arrays.ascending(rng, shape, dtype, axis, ties=rng.random() < 0.3))
    flaws = [x.flat[0] if x.size else 0, *([arrays.nan_of(dtype)] if arrays.has_nan(dtype) else [])]
    for _ in range(rng.integers(3) if x.size else 0):
        x.flat[rng.integers(x.size)] = _pick(rng, flaws)
    if dtype.kind == "i":
        x = x.astype(_pick(rng, (dtype, *OTHER_DTYPES)))
    options = {"nan": _pick(rng, NAN_RULES)}
    if general:
        options |= {"strict": rng.random() < 0.5, "descending": rng.random() < 0.5}
        x = np.asarray(np.flip(x, axis), x.dtype) if options["descending"] else x
    return [x, axis], options


def _tracing(rng):
    shape = _shape(rng, 2)
    axis1, axis2 = rng.permutation(len(shape))[:2].tolist()
    x = _values(rng, shape, arrays.SUMMABLE, special=rng.random() < 0.2)
    return [x, _offset(rng)], {"axis1": axis1, "axis2": axis2 - len(shape)}


def _setting(rng):
    x, offset = _values(rng, _shape(rng, 2)), _offset(rng)
    shape = _broadcasting_to(rng, cyops.infer("matrix_diag_part", x, offset).shape)
    v = _values(rng, shape, [x.dtype.newbyteorder("=") if x.dtype not in OTHER_DTYPES else bool])
    return [x, 1 if x.dtype.kind in "if" and rng.random() < 0.3 else v, offset], {}


def _ranking(rng, *q):
    shape = _shape(rng)
    several = tuple(rng.permutation(len(shape))[: rng.integers(len(shape) + 1)].tolist())
    x = _values(rng, shape, (*arrays.INTEGERS, *arrays.FLOATS, arrays.BOOL))
    options = {"nan": _pick(rng, ("propagate", "omit")), "keepdims": rng.random() < 0.3}
    return [x, *q, _pick(rng, (_axis(rng, shape), several))], options


def _reducing(name, rng):
    """The values are small and whole, so that their sums are exact in any order."""
    shape = _shape(rng)
    several = tuple(rng.permutation(len(shape))[: rng.integers(len(shape) + 1)].tolist())
    axis = _pick(rng, (_axis(rng, shape), _axis(rng, shape) if "arg" in name else several))
    options = {"nan": _pick(rng, ("propagate", "omit")), "keepdims": rng.random() < 0.3}
    if rng.random() < 0.6:
        shapes = [shape, _broadcasting_to(rng, shape)]
        shape, mask_shape = shapes[::-1] if rng.random() < 0.2 else shapes
        options["where"] = _cond(rng, mask_shape, [bool])
    dtype = np.dtype(_pick(rng, _pick(rng, (DTYPES[name], DTYPES[name], _IN_NUMPY[name]))))
    x = np.array(rng.integers(4, size=shape)).astype(dtype)
    if dtype.kind not in "biuOU" and rng.random() < 0.5:
        x[rng.random(shape) < 0.1] = arrays.nan_of(dtype)
    if name in ("var", "std", "describe"):
        options["ddof"] = _pick(rng, (0, 1, 2.5))
    if name in ("min", "max") and (dtype.kind in "biuO" or rng.random() < 0.3):
        options["initial"] = np.array(1).astype(dtype)[()]
    if dtype.kind in "if" and rng.random() < 0.3:
        return [lambda wrap: abs(cyops.lazy(wrap(x)) - 2), axis], options
    return [x, axis], options


def _small_shape(rng, least_axes):
    return tuple(min(extent, 9) for extent in _shape(rng, least_axes, 3))


CALLS = {
    "argwhere": _listing,
    "boolean_mask": _masking,
    "bounding_box": lambda rng: ([_cond(rng, _shape(rng))], {}),
    "count_nonzero": _counting,
    "diag": lambda rng: ([_values(rng, _small_shape(rng, 0))], {}),
    "diag_part": lambda rng: ([_values(rng, _small_shape(rng, 1) * 2)], {}),
    "evaluate": lambda rng: ([_cond(rng, _shape(rng))], {}),
    "find_first": _finding,
    "find_last": _finding,
    "find_runs": _finding_runs,
    "first_unsorted": _ordering,
    "flatnonzero": _listing,
    "is_non_decreasing": lambda rng: _ordering(rng, general=False),
    "is_sorted": _ordering,
    "is_strictly_increasing": lambda rng: _ordering(rng, general=False),
    "longest_run": _finding,
    "matrix_band_part": lambda rng: (
        [_values(rng, _shape(rng, 2)), _offset(rng), _offset(rng)],
        {},
    ),
    "matrix_diag": lambda rng: ([_values(rng, _small_shape(rng, 1)), rng.integers(-3, 4)], {}),
    "matrix_diag_part": lambda rng: ([_values(rng, _shape(rng, 2)), _offset(rng)], {}),
    "matrix_set_diag": _setting,
    "median": _ranking,
    "nonzero": lambda rng: _listing(rng, least_axes=1),
    "quantile": lambda rng: _ranking(rng, _pick(rng, (0.3, [0.9, 0, 0.5], []))),
    "trace": _tracing,
    "tril": _cutting_triangle,
    "triu": _cutting_triangle,
    "where": _choosing,
    **dict.fromkeys(("all", "any"), _counting),
    **{name: partial(_reducing, name) for name in STATISTICS},
}


def call_with(wrap, name, args, options):
    """Call an op with `wrap` applied to each array, those inside conditions included."""

    def wrapped(arg):
        if inspect.isfunction(arg):
            return arg(wrap)
        return wrap(arg) if isinstance(arg, np.ndarray) else arg

    return getattr(cyops, name)(*map(wrapped, args), **{k: wrapped(v) for k, v in options.items()})


def check_random_call(rng, name, *, unknown_sizes=False):
    """Check a call in which one array is a Dask array, and each of the others may be."""
    args, options = CALLS[name](rng)
    operands, chunkings = [], []
    with np.errstate(all="ignore"):
        expected = call_with(lambda x: operands.append(x) or x, name, args, options)
    chosen = _pick(rng, operands)

    def wrap(x):
        if x is not chosen and rng.random() < 0.4:
            return x
        x = chunked(rng, x)
        if unknown_sizes:
            x = with_unknown_sizes(x, [axis for axis in range(x.ndim) if rng.random() < 0.6])
        chunkings.append(x.chunks)
        return x

    try:
        lazy = call_with(wrap, name, args, options)
        rounds = name in ("var", "std", "describe")
        assert_computes_to(
            lazy, expected, rounds=rounds, any_nan=name in (*STATISTICS, "trace", "where")
        )
    except Exception as error:
        may_refuse = unknown_sizes and (len(operands) > 1 or name == "diag_part")
        if not (may_refuse and "compute_chunk_sizes()" in str(error)):
            described = [arrays.describe(x) for x in operands]
            error.add_note(f"in {name} of {described} in chunks {chunkings}, with {options}")
            raise
