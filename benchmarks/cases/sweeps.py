"""Cases that vary one thing at a time, in search of an input on which NumPy wins."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

import cyops

from . import inputs, noise, shapes
from .case import Case, Swept
from .catalogue import WORKLOADS, case
from .layouts import LAYOUTS
from .masks import MASKS
from .matrices import MATRICES
from .order import ORDER

_CACHED_AND_LARGE = (40_000, 4_000_000)
_LARGEST_BYTES = 2**29
_DTYPES = (
    "bool",
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
    *(["bfloat16"] if inputs.HAS_BFLOAT16 else []),
    *("float16", "float32", "float64", "complex64", "complex128"),
    *("datetime64[s]", "timedelta64[s]"),
)

_SWEPT_BY_SIZE = [name for name, each in WORKLOADS.items() if each.swept is not Swept.NEVER]
_SWEPT = [name for name, each in WORKLOADS.items() if each.swept is Swept.FULLY]
# One workload for each kind of kernel, for the sweeps that are too slow to run them all.
REPRESENTATIVES = (
    *("argwhere", "argwhere x>t", "count_nonzero x>t", "boolean_mask", "where"),
    *("is_strictly_increasing", "trace", "triu"),
    *("count_nonzero abs(x-y)>t", "sum x>t", "nanmean", "median"),
)
_WITH_AXIS = (
    *("count_nonzero", "count_nonzero x>t", "find_first", "find_first x>t", "find_last"),
    *("boolean_mask", "is_sorted", "first_unsorted"),
    *("count_nonzero abs(x-y)>t", "sum", "mean where x>t", "std", "max", "argmax", "any x>t"),
    *("find_runs x>t", "longest_run x>t", "median"),
)


def every_op(size: int) -> Iterator[Case]:
    return (case(name, size) for name in _SWEPT_BY_SIZE)


def sizes() -> Iterator[Case]:
    for name in _SWEPT_BY_SIZE:
        sizes = [16, *(10**power for power in range(2, 8))]
        if name in REPRESENTATIVES:
            largest = _LARGEST_BYTES // np.dtype(WORKLOADS[name].dtype).itemsize
            sizes = [size for size in sizes if size < largest // 20] + [largest // 10, largest]
        # At its usual density, the coordinates of so many bools would outweigh them.
        density = 0.01 if name == "argwhere" else WORKLOADS[name].density
        yield from (case(name, size, density=density) for size in sizes)


def dtypes() -> Iterator[Case]:
    for name, dtype, size in itertools.product(_SWEPT, _DTYPES, _CACHED_AND_LARGE):
        chosen = case(name, size, dtype=dtype)
        # Narrow dtypes have too few values to keep rising.
        too_narrow = name == "is_strictly_increasing" and np.dtype(dtype).itemsize < 4
        if chosen.spec.kind in chosen.workload.kinds and not too_narrow:
            yield chosen


def densities() -> Iterator[Case]:
    for name, size in itertools.product(_SWEPT, _CACHED_AND_LARGE):
        workload = WORKLOADS[name]
        if workload.density is not None:
            for density in (0, 0.001, 0.01, 0.1, 0.5, 0.9, 0.999, 1):
                yield case(name, size, density=density)
        if workload in MASKS:
            yield from (case(name, size, density=density, blocky=True) for density in (0.1, 0.5))
    # What density is to a mask, the place of the first drop is to an order check.
    for workload, size in itertools.product(ORDER, _CACHED_AND_LARGE):
        yield from (case(workload.name, size, stop_at=at) for at in (1, size // 100, size // 2))


def layouts() -> Iterator[Case]:
    for name, size in itertools.product(_SWEPT, _CACHED_AND_LARGE):
        workload = WORKLOADS[name]
        any_shape = workload not in MATRICES
        for layout in LAYOUTS:
            grid = shapes.cube if layout == "permuted" else shapes.square
            yield case(name, (grid if any_shape else workload.shape)(size), layout=layout)
        if any_shape:
            yield case(name, shapes.rgb_image(size))
            yield case(name, shapes.rgb_image(size), layout="sliced")


def axes() -> Iterator[Case]:
    for name, size in itertools.product(_WITH_AXIS, _CACHED_AND_LARGE):
        side, _ = shapes.square(size // 4)
        grids = [(size // 3, 3), (size // 20, 20), shapes.square(size), (3, size // 3)]
        yield from (case(name, shape, axis=axis) for shape in grids for axis in (0, 1))
        yield from (case(name, shape, axis=1) for shape in (shapes.cube(size), (side, 4, side)))
    # The lanes of a matrix op are its rows and diagonals, as long as the matrix is wide.
    for name, size in itertools.product(_SWEPT, _CACHED_AND_LARGE):
        shape = WORKLOADS[name].shape
        if shape in (shapes.matrices, shapes.diagonals):
            yield from (case(name, shape(size, order)) for order in (2, 3, 4, 5, 16, 100, size))


def threads() -> Iterator[Case]:
    most = cyops.get_num_threads()
    counts = sorted({most, *(2**power for power in range(most.bit_length()))})
    for name, size, count in itertools.product(REPRESENTATIVES, (10**6, 10**7), counts):
        yield replace(case(name, size), threads=count)


def tiers() -> Iterator[Case]:
    available = cyops.get_config()["simd_available"]
    for name, size, simd in itertools.product(_SWEPT, _CACHED_AND_LARGE, available):
        yield replace(case(name, size), simd=simd)


def busy() -> Iterator[Case]:
    for name, size in itertools.product(REPRESENTATIVES, (10**5, 10**6, 10**7)):
        yield case(name, size)


def memory() -> Iterator[Case]:
    size = 40_000_000  # Even one bit for each is more than an op of known size may use.
    yield from every_op(size)
    for name, layout in itertools.product(REPRESENTATIVES, ("fortran", "swapped")):
        shape = WORKLOADS[name].shape if WORKLOADS[name] in MATRICES else shapes.square
        yield case(name, shape(size), layout=layout)


def awkward() -> Iterator[Case]:
    """Each arrangement beside random data, in one long lane, many short ones and those between."""
    size = 2**22
    arrangements = [name for name in noise.PATTERNS if name not in ("mostly NaN", "few above t")]
    for pattern in (None, *arrangements):
        yield case("quantile three at once", size, pattern=pattern)
    for shape, axis in (((size,), None), ((16, 512, 512), 0), (shapes.square(size), 1)):
        for name, patterns in (("median", arrangements), ("nanmedian", ["mostly NaN"])):
            yield from (case(name, shape, axis=axis, pattern=each) for each in (None, *patterns))
    for pattern in (None, "sorted", "few above t"):
        yield case("median x>t", size, density=None, pattern=pattern)
