"""Cases that vary one thing at a time, in search of an input on which NumPy wins."""

import ast
import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..harness.results import Target
from . import inputs, shapes
from .case import Case
from .layouts import LAYOUTS
from .workloads import EVERY_OP, MASKS, MATRICES, ORDER, case

CLIFF_FREE_FROM = 10_000
_LARGEST_BYTES = 2**29
_SECONDS_PER_STEP = 1.5e-6
_CACHED_AND_LARGE = (40_000, 4_000_000)
_DTYPES = (
    "bool",
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
    *(["bfloat16"] if inputs.HAS_BFLOAT16 else []),
    *("float16", "float32", "float64", "complex64", "complex128"),
    *("datetime64[s]", "timedelta64[s]"),
)
_SWEPT = [(each, size) for each in EVERY_OP if each.kinds for size in _CACHED_AND_LARGE]
# One workload for each kind of kernel, for the sweeps that are too slow to run them all.
REPRESENTATIVES = (
    *("argwhere", "argwhere x>t", "count_nonzero x>t", "boolean_mask", "where"),
    *("is_strictly_increasing", "trace", "triu"),
    *("count_nonzero abs(x-y)>t", "sum x>t", "nanmean", "median"),
)
# NumPy takes seconds on the largest input, so it is for a few.
_UP_TO_THE_LARGEST = ("argwhere x>t", "count_nonzero abs(x-y)>t", "boolean_mask", "triu", "sum")


def _case(name: str, size: int | shapes.Shape, **details: object) -> Case:
    """A case that may be no slower than NumPy, but for a little for the call and each operator."""
    chosen = case(name, size, **details)
    steps = sum(
        isinstance(node, ast.BinOp | ast.Compare)
        or (isinstance(node, ast.Call) and ast.unparse(node.func) != "lazy")
        for node in ast.walk(ast.parse(chosen.fill(chosen.workload.cyops)))
    )
    target = Target(1, allowance=steps * _SECONDS_PER_STEP)
    return replace(chosen, target=target) if chosen.elements >= CLIFF_FREE_FROM else chosen


def every_op(size: int) -> Iterator[Case]:
    return (_case(each.name, size) for each in EVERY_OP)


def sizes() -> Iterator[Case]:
    for each in EVERY_OP:
        sizes = [10**power for power in range(3, 7)]
        if each.name in _UP_TO_THE_LARGEST:
            largest = _LARGEST_BYTES // np.dtype(each.dtype).itemsize
            sizes += [largest // 10, largest]
        yield from (_case(each.name, size) for size in sizes)


def dtypes() -> Iterator[Case]:
    for (each, size), dtype in itertools.product(_SWEPT, _DTYPES):
        chosen = _case(each.name, size, dtype=dtype)
        # Narrow dtypes have too few values to keep rising.
        too_narrow = each.name == "is_strictly_increasing" and np.dtype(dtype).itemsize < 4
        if chosen.spec.kind in each.kinds and not too_narrow:
            yield chosen


def densities() -> Iterator[Case]:
    for each, size in _SWEPT:
        if each.density is not None:
            for density in (0, 0.001, 0.01, 0.1, 0.5, 0.9, 0.999, 1):
                yield _case(each.name, size, density=density)
        if each in MASKS:
            yield from (_case(each.name, size, density=share, blocky=True) for share in (0.1, 0.5))
        if each in ORDER:  # What density is to a mask, the place of the first drop is to these.
            yield from (_case(each.name, size, stop_at=at) for at in (1, size // 100, size // 2))


def layouts() -> Iterator[Case]:
    for (each, size), layout in itertools.product(_SWEPT, LAYOUTS):
        grid = shapes.cube if layout == "permuted" else shapes.square
        yield _case(each.name, (each.shape if each in MATRICES else grid)(size), layout=layout)
        if each not in MATRICES and layout in ("contiguous", "sliced"):
            yield _case(each.name, (*shapes.square(size // 3), 3), layout=layout)


def axes() -> Iterator[Case]:
    for each, size in _SWEPT:
        if "{axis" in each.cyops:
            side, _ = shapes.square(size // 4)
            grids = [(size // 3, 3), (size // 20, 20), shapes.square(size), (3, size // 3)]
            yield from (_case(each.name, grid, axis=axis) for grid in grids for axis in (0, 1))
            yield from (_case(each.name, s, axis=1) for s in (shapes.cube(size), (side, 4, side)))
        # The lanes of a matrix op are its rows and diagonals, as long as the matrix is wide.
        if each.shape in (shapes.matrices, shapes.diagonals):
            yield from (_case(each.name, each.shape(size, n)) for n in (2, 3, 4, 5, 16, 100, size))


def busy() -> Iterator[Case]:
    for name, size in itertools.product(REPRESENTATIVES, (10**5, 10**7)):
        yield case(name, size, target=0.91)  # At most a tenth more time than NumPy.
