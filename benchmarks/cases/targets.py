"""The large cases that are timed beside every rival, each with the speed-up that it must reach."""

from collections.abc import Iterable

from .case import Case
from .catalogue import case

_VECTOR = 2**24
_IMAGE = (4096, 4096)


def masks_and_matrices() -> Iterable[Case]:
    tiny_matrices = (1_000_000, 3, 3)
    return (
        case("argwhere", _IMAGE, density=0.001, target=50, floor_target=2),
        case("argwhere", _IMAGE, density=0.1, target=15, floor_target=2),
        case("argwhere", _IMAGE, density=0.5, target=10),
        case("argwhere", (256, 256, 256), density=0.1, target=12),
        case("argwhere", _IMAGE, dtype="float32", density=0.01, target=20),
        case("argwhere", _IMAGE, density=0.1, layout="fortran", target=8),
        case("argwhere x>t", _IMAGE, density=0.01, target=10),
        case("nonzero", _IMAGE, floor_target=2),
        case("flatnonzero", _VECTOR, density=0.5, target=2),
        case("count_nonzero x>t", _VECTOR, target=1.5),
        case("count_nonzero x>t", _IMAGE, axis=0, target=3),
        case("count_nonzero x>t", _IMAGE, axis=1, target=3),
        case("find_first x>t", _VECTOR, stop_at=_VECTOR // 100, target=50),
        case("find_last", _VECTOR),
        case("bounding_box", _IMAGE, floor_target=2),
        case("boolean_mask", _VECTOR, density=0.5, target=18),
        case("where", _VECTOR, density=0.5, target=8),
        case("is_strictly_increasing", _VECTOR, target=1.7),
        case("is_strictly_increasing", _VECTOR, stop_at=1000, target=500),
        case("is_non_decreasing", _VECTOR, dtype="float16", target=15),
        case("is_sorted", (2_000_000, 8), axis=1, target=10),
        case("first_unsorted", _VECTOR),
        case("trace", tiny_matrices, target=8),
        case("trace", (20_000, 32, 32), target=2.5),
        case("diag", (4096,), target=1.2),
        case("diag_part", _IMAGE),
        case("matrix_diag", (1_000_000, 3), target=1.5),
        case("matrix_diag_part", tiny_matrices, target=2),
        case("matrix_set_diag", tiny_matrices),
        case("matrix_band_part", (64, 512, 512)),
        case("triu", tiny_matrices, target=2.5),
        case("triu", (64, 512, 512), target=3),
        case("tril", (64, 512, 512)),
    )


def corners() -> Iterable[Case]:
    """Inputs that suit a rival's method, on which cyops must win all the same."""
    return (
        case("where in place", _VECTOR, density=0.001, target=1),
        case("where in place", _VECTOR, dtype="float64", density=0.0001, target=1),
        case("where in place by row", _IMAGE, density=0.01, target=1),
        case("boolean_mask columns", (10**6, 3), axis=1, density=1 / 3, layout="fortran", target=1),
        case("boolean_mask columns", (10**5, 17), axis=1, density=8 / 17, dtype="uint8", target=1),
        case("boolean_mask", _VECTOR, density=0.3, target=1),
        case("boolean_mask", _VECTOR, density=0.5, target=1),
        case("count_nonzero frame>t", (1000, 5000), target=1),
        case("count_nonzero 300 equalities", 10**6, target=1),
        case("count_nonzero 17 rows or a column", (2048, 2048), target=1),
        case("asarray x>t", _VECTOR, target=1),
        case("asarray x>t", 10**6, target=1),
        case("where volume", (256, 256, 256), layout="fortran", density=0.01, target=1),
        case("where volume", (256, 256, 256), layout="fortran", density=0.5, target=1),
        case("where", 2**22, dtype="complex128", density=0.001, target=1),
        case("find_first", 10**6, target=1),
        case("find_first", (1000, 1000), axis=1, target=1),
        case("find_first", (3, 333_333), axis=1, target=1),
    )


def expressions() -> Iterable[Case]:
    return (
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


def reductions() -> Iterable[Case]:
    points = (_VECTOR // 3, 3)
    return (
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
        case("mean", points, axis=0, target=20),
        case("max of short rows", points, target=30),
        case("sum to pick points in a ball", points, target=9),
        case("any x>t", _VECTOR),
        case("find_runs x>t", _VECTOR, target=6),
        case("longest_run x>t", (1024, 128, 128), axis=0, target=2.5),
    )


def quantiles() -> Iterable[Case]:
    return (
        case("median", _VECTOR, target=25),
        case("median x>t", _VECTOR, target=25),
        case("quantile three at once", _VECTOR, target=25),
        case("nanmedian", (16, 1024, 1024), axis=0, target=20),
        case("nanmedian", _IMAGE, axis=1, target=8),
    )
