"""The large cases that are timed beside every rival, each with the speed-up that it must reach."""

import math
from functools import partial

from ..harness.results import BEST_PEER, BEST_RIVAL, FLOOR, Target
from .workloads import case

_VECTOR = 2**24
_IMAGE = (4096, 4096)
_TINY_MATRICES = (1_000_000, 3, 3)
_POINTS = (_VECTOR // 3, 3)
_TWICE_THE_FLOOR = Target(0.5, FLOOR)

MASKS_AND_MATRICES = (
    case("argwhere", _IMAGE, density=0.001, target=50),
    case("argwhere", _IMAGE, density=0.1, target=15),
    case("argwhere", _IMAGE, density=0.5, target=10),
    case("argwhere", (256, 256, 256), density=0.1, target=12),
    case("argwhere", _IMAGE, dtype="float32", density=0.01, target=20),
    case("argwhere", _IMAGE, density=0.1, layout="fortran", target=8),
    case("argwhere x>t", _IMAGE, density=0.01, target=10),
    case("nonzero", _IMAGE, target=_TWICE_THE_FLOOR),
    case("flatnonzero", _VECTOR, density=0.5, target=2),
    case("count_nonzero x>t", _VECTOR, target=1.5),
    case("count_nonzero x>t", _IMAGE, axis=0, target=3),
    case("count_nonzero x>t", _IMAGE, axis=1, target=3),
    case("find_first x>t", _VECTOR, stop_at=_VECTOR // 100, target=50),
    case("find_last", _VECTOR),
    case("bounding_box", _IMAGE, target=_TWICE_THE_FLOOR),
    case("boolean_mask", _VECTOR, density=0.5, target=18),
    case("where", _VECTOR, density=0.5, target=8),
    case("is_strictly_increasing", _VECTOR, target=1.7),
    case("is_strictly_increasing", _VECTOR, stop_at=1000, target=500),
    case("is_non_decreasing", _VECTOR, dtype="float16", target=15),
    case("is_sorted", (2_000_000, 8), axis=1, target=10),
    case("first_unsorted", _VECTOR),
    case("trace", _TINY_MATRICES, target=8),
    case("trace", (20_000, 32, 32), target=2.5),
    case("diag", (4096,), target=1.2),
    case("diag_part", _IMAGE),
    case("matrix_diag", (1_000_000, 3), target=1.5),
    case("matrix_diag_part", _TINY_MATRICES, target=2),
    case("matrix_set_diag", _TINY_MATRICES),
    case("matrix_band_part", (64, 512, 512)),
    case("triu", _TINY_MATRICES, target=2.5),
    case("triu", (64, 512, 512), target=3),
    case("tril", (64, 512, 512)),
)

EXPRESSIONS = (
    case("count_nonzero abs(x-y)>t", _VECTOR, target=3.3),
    case("flatnonzero inside a circle", _VECTOR, target=6),
    case("count_nonzero exp(x-y)>t", _VECTOR, target=3),
    case("count_nonzero flags&6==0", _VECTOR, target=6),
    case("flatnonzero gaps in times", _VECTOR, target=5),
    case("evaluate 2x+3y", _VECTOR, target=1.7),
    case("allclose of equal arrays", _VECTOR, target=9),
    case("isin 5 values", _VECTOR, target=25),
    case("isin 200 values", _VECTOR, target=10),
)

REDUCTIONS = (
    case("sum x>t", _VECTOR, target=40),
    case("std of y where x>t", _VECTOR, target=16),
    case("nanmean", _VECTOR, target=18),
    case("nanstd", _VECTOR, target=25),
    case("nanmean", _IMAGE, axis=0, target=14),
    case("nanmean", _IMAGE, axis=1, target=16),
    case("nanargmax", _IMAGE, axis=0, target=35),
    case("nanargmax", _IMAGE, axis=1, target=12),
    case("describe with NaN", _VECTOR, target=35),
    case("sum", _VECTOR, target=1.2),
    case("max", _VECTOR, target=1.2),
    case("argmax", _VECTOR, target=1.2),
    case("mean", _POINTS, axis=0, target=20),
    # Float64 keeps each addition's error, which costs most where lanes are short.
    case("sum", _VECTOR, dtype="float64"),
    *(
        case("mean", (_VECTOR // math.prod(stack), *stack), axis=1, dtype="float64")
        for stack in ((3,), (8,), (64,), (1000,), (2, 30))
    ),
    case("mean", (5, _VECTOR // 5), axis=0, dtype="float64"),
    case("mean where x>t", (_VECTOR // 64, 64), axis=1, dtype="float64"),
    case("max of short rows", _POINTS, target=30),
    case("sum to pick points in a ball", _POINTS, target=9),
    case("any x>t", _VECTOR),
    case("find_runs x>t", _VECTOR, target=6),
    case("longest_run x>t", (1024, 128, 128), axis=0, target=2.5),
)

QUANTILES = (
    case("median", _VECTOR, target=25),
    case("median x>t", _VECTOR, target=25),
    case("quantile three at once", _VECTOR, target=25),
    case("nanmedian", (16, 1024, 1024), axis=0, target=20),
    case("nanmedian", _IMAGE, axis=1, target=8),
)

# Inputs that suit a rival's method, on which cyops must win or tie all the same.
_win = partial(case, target=Target(1, BEST_RIVAL))
CORNERS = (
    _win("where in place", _VECTOR, density=0.001),
    _win("where in place", _VECTOR, dtype="float64", density=0.0001),
    _win("where in place by row", _IMAGE, density=0.01),
    _win("boolean_mask columns", (10**6, 3), axis=1, density=1 / 3, layout="fortran"),
    _win("boolean_mask columns", (10**5, 17), axis=1, density=8 / 17, dtype="uint8"),
    _win("boolean_mask", _VECTOR, density=0.3),
    _win("boolean_mask", _VECTOR, density=0.5),
    _win("count_nonzero frame>t", (1000, 5000), dtype="float64", density=0.5),
    _win("count_nonzero 300 equalities", 10**6, dtype="int32"),
    _win("count_nonzero 17 rows or a column", (2048, 2048), dtype="int64"),
    _win("asarray x>t", _VECTOR),
    _win("asarray x>t", 10**6),
    _win("where volume", (256, 256, 256), layout="fortran", density=0.01),
    _win("where volume", (256, 256, 256), layout="fortran", density=0.5),
    _win("where", 2**22, dtype="complex128", density=0.001),
    _win("find_first", 10**6),
    _win("find_first", (1000, 1000), axis=1),
    _win("find_first", (3, 333_333), axis=1),
    _win("sqrt with out and where", _VECTOR, density=0.0001),
    _win("argmax with a NaN", _VECTOR, stop_at=1000),
    _win("argmax of bools", _VECTOR, dtype="bool", stop_at=1000),
    _win("isin many values", 2**22, dtype="int32", groups=2_000_000),
    _win("isin many values", 10**5, dtype="float64", groups=10**6),
    _win("isin many values", 10**5, dtype="datetime64[s]", groups=10**6),
    *(
        _win(f"{op} of two rows", (2, 4_000_000), axis=0, dtype=dtype)
        for op in ("max", "sum")
        for dtype in ("uint8", "int16", "float32")
    ),
    _win("evaluate x+y", _IMAGE, dtype="uint8", layout="fortran"),
    _win("evaluate m&(x>t)", 6_500_000, density=0.5),
    _win("sum of some rows", (1200, 14_000), density=1 / 12),
    # These fit the last cache, where the work for each element shows most.
    _win("count_nonzero x>t", 2**21),
    _win("argwhere x>t", 2**21),
    _win("nonzero", 2**22, layout="fortran"),
    _win("tril", (100_000, 4, 4)),
)

LABELS = (
    case("mean by label", _VECTOR, groups=12, target=8),
    case("mean by label", _VECTOR, groups=1000, target=8),
    case("mean by label", _VECTOR, groups=10**6, target=3),
    case("mean by label", _IMAGE, groups=4096, blocky=True, target=12),
    case("describe by label", _VECTOR, groups=1000, target=Target(15, "Polars")),
    case("median by label", _VECTOR, groups=1000, target=Target(3, "Polars")),
    case("std by month", (1024, 128, 128), axis=0, groups=12, target=4),
    case("bincount", _VECTOR, dtype="int32", groups=1000, target=8),
    case("histogram", _VECTOR, groups=256, target=6),
    case("histogram2d", _VECTOR, groups=256, target=Target(2, BEST_PEER)),
    case("unique codes", _VECTOR, dtype="uint8", target=Target(3, BEST_RIVAL)),
    case("unique codes", _VECTOR, dtype="int32", target=Target(3, BEST_RIVAL)),
    case("unique ids", _VECTOR, dtype="int64", groups=5000, target=Target(3, BEST_RIVAL)),
    case("mean of a masked array", _VECTOR, target=10),
    case("std of a masked array", _VECTOR, target=30),
    case("median of a masked array", _VECTOR, target=100),
)
