"""Awkward arrays for every test: dtypes, special values, layouts and a strict comparison.

Values come from `draw`, `hits` or `ascending`; `arrange` then puts them in one of the `LAYOUTS`.
Only NumPy is needed, so that the fuzzer can run where pytest is not installed.
"""

import contextlib
import functools
import math

import numpy as np

try:
    import ml_dtypes
except ImportError:
    ml_dtypes = None

# Dtypes


def _dtypes(names):
    return tuple(map(np.dtype, names.split()))


BOOL = np.dtype(bool)
BFLOAT16 = np.dtype(ml_dtypes.bfloat16) if ml_dtypes else None
INTEGERS = _dtypes("int8 int16 int32 int64 uint8 uint16 uint32 uint64")
FLOATS = _dtypes("float16 float32 float64") + ((BFLOAT16,) if ml_dtypes else ())
COMPLEXES = _dtypes("complex64 complex128")
DATETIME, TIMEDELTA = TIMES = _dtypes("datetime64[s] timedelta64[ms]")
# Spelt by their widths: where they equal float64 and complex128, results come as those.
LONGDOUBLE, CLONGDOUBLE = (np.dtype(dtype.str) for dtype in _dtypes("longdouble clongdouble"))

NUMBERS = (BOOL, *INTEGERS, *FLOATS, *COMPLEXES)
DTYPES = NUMBERS + TIMES
ORDERED = (BOOL, *INTEGERS, *FLOATS, *TIMES)
SUMMABLE = (*NUMBERS, TIMEDELTA)
# Kernels that only move data differ by item width alone.
ONE_PER_WIDTH = _dtypes("uint8 float16 float32 int64 complex128")


@functools.cache
def numbers_promotable_with(dtype):
    """Return all `NUMBERS`, but for the pairs with bfloat16 that older ml_dtypes cannot promote."""
    promotable = []
    for other in NUMBERS:
        with contextlib.suppress(TypeError):
            np.promote_types(dtype, other)
            promotable.append(other)
    return tuple(promotable)


def has_nan(dtype):
    return dtype.kind not in "biu"


def nan_of(dtype):
    return np.array("NaT" if dtype.kind in "mM" else np.nan, dtype)[()]


# Values

# Both sides of every vector width, of a 64-bit word, and of the tiles that the tests force.
SEAM_SIZES = (0, 1, 2, 3, 4, 5, *(2**power + step for power in range(3, 11) for step in (-1, 0, 1)))
# Kernels treat lanes of up to 8 elements, of 512 or more, and those between in different ways.
LANE_LENGTHS = (1, 2, 3, 4, 5, 7, 8, 9, 10, 31, 63, 64, 65, 66, 256, 511, 512, 513, 1100)
DENSITIES = (0.0, 0.01, 0.1, 0.5, 0.95, 1.0)

_POOL_SIZE = 4096


def _bits(dtype):
    return np.dtype(f"u{dtype.itemsize}")


def _special_integers(dtype):
    info = np.iinfo(dtype)
    # Where a narrower integer or a float stops being exact, and values with one nonzero byte.
    powers = (0, 7, 8, 11, 15, 16, 24, 31, 32, 53, 55, 63)
    edges = [2**power + step for power in powers for step in (-1, 0, 1)]
    candidates = {info.min, info.min + 1, info.max - 1, info.max, *edges, *(-n for n in edges)}
    return np.array(sorted(n for n in candidates if info.min <= n <= info.max), dtype)


def _special_floats(dtype):
    numbers = [0, 0.1, 0.5, 1, 7.5, 127, 255, 256, 2048, 65504, 2**24, 2**31, 2**53, 2**63, 2**64]
    with np.errstate(over="ignore"):
        rounded = np.array([*numbers, np.inf, np.nan], np.float64).astype(dtype).view(_bits(dtype))
    infinity = int(rounded[-2])
    sign = 1 << (8 * dtype.itemsize - 1)
    # The least subnormal, the greatest finite value, a signalling NaN and a NaN with a payload.
    patterns = [*rounded.tolist(), 1, infinity - 1, infinity + 1, sign - 1]
    return np.array(patterns + [bits | sign for bits in patterns], _bits(dtype)).view(dtype)


@functools.cache
def special_values(dtype):
    """Return the values of `dtype` that are most often mishandled, as a read-only vector."""
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        values = np.array([0, 1, 2, 128, 255], np.uint8).view(dtype)
    elif dtype.kind in "iu":
        values = _special_integers(dtype)
    elif dtype.kind in "mM":
        values = _special_integers(np.dtype(np.int64)).view(dtype)
    elif dtype.kind == "c":
        parts = np.array([0.0, -0.0, 0.1, 1, -1, 1e-45, np.inf, np.nan], f"f{dtype.itemsize // 2}")
        values = np.stack(np.meshgrid(parts, parts), axis=-1).view(dtype).ravel()
    else:
        values = _special_floats(dtype)
    values.flags.writeable = False
    return values


def _ordinary_values(rng, dtype):
    if dtype.kind == "b":
        return rng.random(_POOL_SIZE) < 0.5
    if dtype.kind in "iumM":
        return rng.integers(0 if dtype.kind == "u" else -100, 100, _POOL_SIZE).astype(dtype)
    # Magnitudes differ widely so that the order of a sum shows in its last bits.
    real, imaginary = rng.normal(size=(2, _POOL_SIZE)) * 2.0 ** rng.integers(-12, 6, _POOL_SIZE)
    return (real + 1j * imaginary if dtype.kind == "c" else real).astype(dtype)


@functools.cache
def _pool(dtype, special):
    rng = np.random.default_rng(0)
    ordinary = _ordinary_values(rng, dtype)
    if not special:
        return ordinary
    ties = rng.integers(0, 3, _POOL_SIZE).astype(dtype)
    noise = np.frombuffer(rng.bytes(_POOL_SIZE * dtype.itemsize), dtype)
    return np.concatenate([ordinary, ties, noise, np.resize(special_values(dtype), _POOL_SIZE)])


def _sample(rng, shape, pool):
    size = math.prod(shape) if isinstance(shape, tuple) else shape
    return pool[rng.integers(len(pool), size=size)].reshape(shape)


def draw(rng, shape, dtype, *, special=True):
    """Return random values; without `special`, only finite ones of modest size."""
    return _sample(rng, shape, _pool(np.dtype(dtype), special))


@functools.cache
def _false_and_true_values(dtype):
    pool = _pool(dtype, True)
    is_true = np.zeros(len(pool), bool)
    is_true[np.flatnonzero(pool)] = True
    return pool[~is_true], pool[is_true]


def with_truth(rng, mask, dtype):
    """Return random values, -0.0 and NaN among them, that are nonzero just where `mask` is."""
    false, true = (_sample(rng, mask.shape, p) for p in _false_and_true_values(np.dtype(dtype)))
    return np.where(mask, true, false)


def hits(rng, shape, dtype=BOOL, density=0.5):
    """Return random values of which a share of about `density` is nonzero."""
    return with_truth(rng, np.asarray(rng.random(shape) < density), dtype)


@functools.cache
def _ladder(dtype):
    """Return distinct values in ascending order, from the least of `dtype` to its greatest."""
    if dtype.kind == "b":
        return np.array([False, True])
    pool = _pool(dtype, True)
    with np.errstate(invalid="ignore"):
        keys = pool.astype(np.float64) if dtype in FLOATS else pool
        return np.unique(keys[keys == keys]).astype(dtype)


def ascending(rng, shape, dtype, axis=None, *, ties=False):
    """Return values sorted along `axis`: strictly, unless `ties` or the dtype has too few."""
    shape = shape if isinstance(shape, tuple) else (shape,)
    ladder = _ladder(np.dtype(dtype))
    if axis is None:
        before, length, after = (), math.prod(shape), ()
    else:
        before, length, after = shape[:axis], shape[axis], shape[axis:][1:]
    lanes = (math.prod(before), length, math.prod(after))
    spare_rungs = len(ladder) - length
    if ties or spare_rungs < 0:
        rungs = np.sort(rng.integers(len(ladder), size=lanes), axis=1)
        rungs[:, 2::3] = rungs[:, 1:-1:3]
    else:
        rungs = np.sort(rng.integers(spare_rungs + 1, size=lanes), axis=1)
        rungs += np.arange(length)[:, None]
    return ladder[rungs.ravel()].reshape(shape)


# Layouts

# Fills the gaps between elements. It is nonzero in every dtype, so a stray read shows as a hit.
FILLER = 0xA5


def restride(x, *, order=None, steps=None, row_gap=0, item_gap=0, offset=0):
    """Copy `x` into a buffer of `FILLER` bytes, its `base`, with chosen strides.

    `order` lists the axes from slowest to fastest, `steps` maps an axis to its step (negative to
    reverse it), `row_gap` elements follow each row, `item_gap` bytes follow each element, and the
    first element lies `offset` bytes into the buffer.
    """
    strides = [0] * x.ndim
    span = x.itemsize + item_gap
    for axis in reversed(range(x.ndim) if order is None else order):
        step, extent = steps.get(axis, 1) if steps else 1, max(x.shape[axis], 1)
        strides[axis] = span * step
        span *= (extent - 1) * abs(step) + 1 + row_gap
        row_gap = 0
    buffer = np.full(offset + span, FILLER, np.uint8)
    offset -= sum(s * (n - 1) for s, n in zip(strides, x.shape, strict=True) if s < 0 < n)
    result = np.ndarray(x.shape, x.dtype, buffer, offset, strides)
    result[...] = x
    return result


def byte_swapped(x):
    """Return the same values in the other byte order."""
    return x.astype(x.dtype.newbyteorder())


def _read_only(x):
    x = restride(x)
    x.flags.writeable = False
    return x


def _repeated_along(x, axis):
    if x.ndim == 0:
        return np.broadcast_to(x, ())
    return np.broadcast_to(np.moveaxis(np.moveaxis(x, axis, 0)[:1], 0, axis), x.shape)


def _sliding_windows(x):
    strides = (x.itemsize,) * x.ndim
    return np.lib.stride_tricks.as_strided(restride(x), strides=strides, writeable=False)


WRITEABLE_LAYOUTS = {
    "c": restride,
    "fortran": lambda x: restride(x, order=range(x.ndim)[::-1]),
    "permuted": lambda x: restride(x, order=np.roll(range(x.ndim), 1).tolist()),
    "transposed-matrices": lambda x: restride(
        x, order=[*range(x.ndim)[:-2], *range(x.ndim)[:-3:-1]]
    ),
    "stepped": lambda x: restride(x, steps={x.ndim - 1: 2}),
    "stepped-rows": lambda x: restride(x, steps={0: 3}),
    "sliced-rows": lambda x: restride(x, row_gap=3, offset=x.itemsize),
    "reversed": lambda x: restride(x, steps=dict.fromkeys(range(x.ndim), -1)),
    "flipped-fortran": lambda x: restride(x, order=range(x.ndim)[::-1], steps={0: -1}, row_gap=1),
    "unaligned": lambda x: restride(x, offset=1),
    "record-field": lambda x: restride(x, item_gap=1, offset=1),
}
VALUE_KEEPING_LAYOUTS = {
    **WRITEABLE_LAYOUTS,
    "read-only": _read_only,
    "byte-swapped": byte_swapped,
    "swapped-unaligned-fortran": lambda x: restride(
        byte_swapped(x), order=range(x.ndim)[::-1], offset=1
    ),
}
LAYOUTS = {
    **VALUE_KEEPING_LAYOUTS,
    # Elements share memory in these, so the result repeats a part of `x` in the shape of `x`.
    "broadcast-rows": lambda x: _repeated_along(x, 0),
    "broadcast-columns": lambda x: _repeated_along(x, -1),
    "sliding-windows": _sliding_windows,
}

# As many axes as NumPy allows, most of them of extent 1.
MAX_AXES_SHAPE = (2, *(1,) * 30, 3, *(1,) * 29, 2, 3, 4)
EMPTY_SHAPES = ((0,), (0, 3), (3, 0), (2, 0, 4), (0, 3, 3))
AWKWARD_SHAPES = ((), (1,), (1, 1), *EMPTY_SHAPES, (2,) * 9, MAX_AXES_SHAPE)


def arrange(x, layout):
    return LAYOUTS[layout](np.asarray(x))


def in_every_layout(x):
    return (arrange(x, layout) for layout in LAYOUTS)


def in_any_layout(rng, x, layouts=VALUE_KEEPING_LAYOUTS):
    return arrange(x, list(layouts)[rng.integers(len(layouts))])


def blank(shape, dtype, layout="c"):
    """Return an array to pass as `out`, in which an element left unwritten shows."""
    dtype = np.dtype(dtype)
    filler = np.full(math.prod(shape) * dtype.itemsize, FILLER, np.uint8)
    return WRITEABLE_LAYOUTS[layout](filler.view(dtype).reshape(shape))


def assert_gaps_intact(out):
    """Check that the bytes around the elements of a `restride` result are still `FILLER`."""
    elements = out.copy()
    out[...] = blank((), out.dtype)
    assert (out.base == FILLER).all(), "bytes outside `out` were written"
    out[...] = elements


# Comparison


def _differences(actual, expected, any_nan):
    """Return the flat indices at which two arrays of one dtype and shape differ."""
    actual, expected = (np.ascontiguousarray(x).ravel() for x in (actual, expected))
    if expected.dtype.hasobject or expected.dtype.char in "gG":
        # The bytes are pointers or hold padding, so only the values can be compared.
        pairs = enumerate(zip(actual, expected, strict=True))
        return [index for index, (a, e) in pairs if a != e and (a == a or e == e)]
    if actual.tobytes() == expected.tobytes():
        return []
    parts = 2 if expected.dtype.kind == "c" else 1
    if parts == 2:
        actual, expected = (x.view(x.real.dtype) for x in (actual, expected))
    actual_bytes, expected_bytes = (
        x.view(np.uint8).reshape(x.size, -1) for x in (actual, expected)
    )
    differs = (actual_bytes != expected_bytes).any(axis=1)
    if expected.dtype == bool:
        # A true byte other than 1 may be moved as it is or as 1, but never made up.
        differs &= (actual_bytes != (expected_bytes != 0)).ravel()
    elif any_nan:
        with np.errstate(invalid="ignore"):
            differs &= (actual == actual) | (expected == expected)
    return np.flatnonzero(differs) // parts


def assert_same_values(actual, expected, *, any_nan=False):
    """Check dtype, shape and every bit; with `any_nan`, one NaN is as good as another."""
    assert actual.dtype == expected.dtype, f"dtype {actual.dtype}, expected {expected.dtype}"
    assert actual.shape == expected.shape, f"shape {actual.shape}, expected {expected.shape}"
    wrong = _differences(actual, expected, any_nan)
    assert len(wrong) == 0, (
        f"{len(wrong)} of {expected.size} elements differ, first at flat indices {wrong[:5]}: "
        f"{actual.ravel()[wrong[:5]]}, expected {expected.ravel()[wrong[:5]]}"
    )


def describe(value):
    """Return one line on `value`: for an array, what decides which path a kernel takes."""
    if not isinstance(value, np.ndarray):
        return repr(value)
    remarks = "" if value.flags.aligned else " unaligned"
    remarks += "" if value.dtype.isnative else " swapped"
    return f"<{value.dtype.name} shape={value.shape} strides={value.strides}{remarks}>"
