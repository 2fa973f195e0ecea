"""Which cases are run, and how carefully."""

import contextlib
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

import cyops

from . import inputs, machine, processes, shapes
from .cases import Case, case
from .layouts import LAYOUTS
from .timing import Schedule
from .workloads import DIAGONALS, MASKS, ORDER, WORKLOADS

_CACHED_AND_LARGE = (40_000, 4_000_000)
_GIB = 2**30

_DTYPES = (
    "bool",
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
    *(["bfloat16"] if inputs.HAS_BFLOAT16 else []),
    *("float16", "float32", "float64", "complex64", "complex128"),
    *("datetime64[s]", "timedelta64[s]"),
)

# One workload for each kind of kernel, for the suites that are too slow to run them all.
_REPRESENTATIVES = (
    "argwhere",
    "argwhere x>t",
    "count_nonzero x>t",
    "boolean_mask",
    "where",
    "is_strictly_increasing",
    "trace",
    "triu",
)
# These two differ from `is_sorted` and `triu` by an argument alone, so sweeps leave them out.
_SWEPT = [name for name in WORKLOADS if name not in ("is_non_decreasing", "tril")]


def _targets() -> Iterable[Case]:
    vector, image, tiny_matrices = 2**24, (4096, 4096), (1_000_000, 3, 3)
    return (
        case("argwhere", image, density=0.001, target=50),
        case("argwhere", image, density=0.1, target=15),
        case("argwhere", image, density=0.5, target=10),
        case("argwhere", (256, 256, 256), density=0.1, target=12),
        case("argwhere", image, dtype="float32", density=0.01, target=20),
        case("argwhere", image, density=0.1, layout="fortran", target=8),
        case("argwhere x>t", image, density=0.01, target=10),
        case("nonzero", image),
        case("flatnonzero", vector, density=0.5, target=2),
        case("count_nonzero x>t", vector, target=1.5),
        case("count_nonzero x>t", image, axis=0, target=3),
        case("count_nonzero x>t", image, axis=1, target=3),
        case("find_first x>t", vector, stop_at=vector // 100, target=50),
        case("find_last", vector),
        case("bounding_box", image),
        case("boolean_mask", vector, density=0.5, target=18),
        case("where", vector, density=0.5, target=8),
        case("is_strictly_increasing", vector, target=1.7),
        case("is_strictly_increasing", vector, stop_at=1000, target=500),
        case("is_non_decreasing", vector, dtype="float16", target=15),
        case("is_sorted", (2_000_000, 8), axis=1, target=10),
        case("first_unsorted", vector),
        case("trace", tiny_matrices, target=8),
        case("trace", (20_000, 32, 32), target=2.5),
        case("diag", (4096,), target=1.2),
        case("diag_part", image),
        case("matrix_diag", (1_000_000, 3), target=1.5),
        case("matrix_diag_part", tiny_matrices, target=2),
        case("matrix_set_diag", tiny_matrices),
        case("matrix_band_part", (64, 512, 512)),
        case("triu", tiny_matrices, target=2.5),
        case("triu", (64, 512, 512), target=3),
        case("tril", (64, 512, 512)),
    )


def _every_workload(size: int) -> Iterator[Case]:
    return (case(name, size) for name in WORKLOADS)


def _sizes() -> Iterator[Case]:
    for name, workload in WORKLOADS.items():
        sizes = [16, *(10**power for power in range(2, 8))]
        if name in _REPRESENTATIVES:
            largest = _GIB // np.dtype(workload.dtype).itemsize
            sizes = [size for size in sizes if size < largest // 20] + [largest // 10, largest]
        # At its usual density, the coordinates of a GiB of bools would outweigh them.
        details = {"density": 0.01} if name == "argwhere" else {}
        yield from (case(name, size, **details) for size in sizes)


def _accepts(name: str, dtype: str) -> bool:
    if name == "is_strictly_increasing":  # Narrow dtypes have too few values to keep rising.
        return np.dtype(dtype).itemsize >= 4 and not dtype.startswith("complex")
    if WORKLOADS[name] in ORDER:
        return not dtype.startswith("complex")
    return not (name == "trace" and dtype.startswith("datetime"))


def _dtypes() -> Iterator[Case]:
    for name, dtype, size in itertools.product(_SWEPT, _DTYPES, _CACHED_AND_LARGE):
        if _accepts(name, dtype):
            yield case(name, size, dtype=dtype)


def _densities() -> Iterator[Case]:
    for workload, size in itertools.product(MASKS, _CACHED_AND_LARGE):
        for density in (0, 0.001, 0.01, 0.1, 0.5, 0.9, 0.999, 1):
            yield case(workload.name, size, density=density)
        for density in (0.1, 0.5):
            yield case(workload.name, size, density=density, blocky=True)
    # What density is to a mask, the place of the first drop is to an order check.
    for workload, size in itertools.product(ORDER, _CACHED_AND_LARGE):
        for stop_at in (1, size // 100, size // 2):
            yield case(workload.name, size, stop_at=stop_at)


def _layouts() -> Iterator[Case]:
    for name, size in itertools.product(_SWEPT, _CACHED_AND_LARGE):
        workload = WORKLOADS[name]
        any_shape = workload not in DIAGONALS
        for layout in LAYOUTS:
            grid = shapes.cube if layout == "permuted" else shapes.square
            yield case(name, (grid if any_shape else workload.shape)(size), layout=layout)
        if any_shape:
            yield case(name, shapes.rgb_image(size))
            yield case(name, shapes.rgb_image(size), layout="sliced")


def _axes() -> Iterator[Case]:
    with_axis = (
        *("count_nonzero", "count_nonzero x>t", "find_first", "find_first x>t", "find_last"),
        *("boolean_mask", "is_sorted", "first_unsorted"),
    )
    for name, size in itertools.product(with_axis, _CACHED_AND_LARGE):
        side, _ = shapes.square(size // 4)
        grids = [(size // 3, 3), (size // 20, 20), shapes.square(size), (3, size // 3)]
        yield from (case(name, shape, axis=axis) for shape in grids for axis in (0, 1))
        yield from (case(name, shape, axis=1) for shape in (shapes.cube(size), (side, 4, side)))
    # The lanes of a matrix op are its rows and diagonals, as long as the matrix is wide.
    for name, size in itertools.product(_SWEPT, _CACHED_AND_LARGE):
        shape = WORKLOADS[name].shape
        if shape in (shapes.matrices, shapes.diagonals):
            yield from (case(name, shape(size, order)) for order in (2, 3, 4, 5, 16, 100, size))


def _threads() -> Iterator[Case]:
    cores = len(machine.cores())
    counts = sorted({cores, *(2**power for power in range(cores.bit_length()))})
    for name, size, threads in itertools.product(_REPRESENTATIVES, (10**6, 10**7), counts):
        yield replace(case(name, size), threads=threads)


def _tiers() -> Iterator[Case]:
    tiers = cyops.get_config()["simd_available"]
    for name, size, simd in itertools.product(_SWEPT, _CACHED_AND_LARGE, tiers):
        yield replace(case(name, size), simd=simd)


def _busy() -> Iterator[Case]:
    for name, size in itertools.product(_REPRESENTATIVES, (10**5, 10**6, 10**7)):
        yield case(name, size)


def _memory() -> Iterator[Case]:
    size = 40_000_000  # Even one bit for each is more than an op of known size may use.
    yield from _every_workload(size)
    for name, layout in itertools.product(_REPRESENTATIVES, ("fortran", "swapped")):
        shape = WORKLOADS[name].shape if WORKLOADS[name] in DIAGONALS else shapes.square
        yield case(name, shape(size), layout=layout)


_CAREFUL = Schedule(rounds=11, turn_seconds=0.01, side_seconds=0.35)
_BRISK = Schedule(rounds=5, turn_seconds=0.001, side_seconds=0.02)
# Turns span several of the scheduler's time slices, and the mean keeps the stalls in. A process
# has a whole core or half of one for many slices on end, so it takes many turns to even that out.
_LOADED = Schedule(rounds=50, turn_seconds=0.02, side_seconds=2, pools_calls=True)


@dataclass(frozen=True)
class Suite:
    name: str
    summary: str
    cases: Callable[[], Iterable[Case]]
    schedule: Schedule | None = _BRISK
    """None to check results and memory, but time nothing."""
    with_peers: bool = False
    with_floor: bool = False
    surroundings: Callable[[], contextlib.AbstractContextManager[object]] = contextlib.nullcontext

    def select(self, ops: Sequence[str] = (), substrings: Sequence[str] = ()) -> list[Case]:
        """The cases of any of these ops whose names hold all of these substrings."""
        return [
            case
            for case in self.cases()
            if (not ops or case.workload.op in ops) and all(s in case.name for s in substrings)
        ]


STARTUP = Suite("startup", "what importing cyops adds to importing NumPy", tuple)
SUITES = {
    suite.name: suite
    for suite in (
        Suite("quick", "every op on a million elements", lambda: _every_workload(10**6)),
        Suite(
            "targets",
            "large cases against every peer and the memory floor",
            _targets,
            _CAREFUL,
            with_peers=True,
            with_floor=True,
        ),
        Suite("tiny", "every op on 16 elements", lambda: _every_workload(16), _CAREFUL),
        Suite("size", "from 16 elements to 1 GiB", _sizes, with_floor=True),
        Suite("dtype", "every kernel dtype", _dtypes),
        Suite("density", "masks from empty to full, blocky masks, early exits", _densities),
        Suite("layout", "strided, broadcast, unaligned and byte-swapped input", _layouts),
        Suite("axis", "short and long lanes on each axis, small and large matrices", _axes),
        Suite("threads", "from one thread to all", _threads),
        Suite("simd", "every SIMD tier that this CPU has", _tiers),
        Suite(
            "busy",
            "mean times beside as many busy processes as cores",
            _busy,
            _LOADED,
            surroundings=processes.busy_machine,
        ),
        Suite("memory", "peak memory beyond the result", _memory, schedule=None),
        STARTUP,
    )
}
