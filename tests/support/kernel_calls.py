"""Calls that between them reach every kernel, as the arguments of `differential.check`."""

import numpy as np

import cyops
from tests.support import arrays


def calls_with_out(x, other, mask, diagonal):
    """`x`, `other` and `mask` are stacks of matrices of one shape."""
    yield "where", mask, x, other
    yield "where", lambda lazy: lazy(x) != other, x, other.flat[0]
    yield "trace", x
    yield "trace", x, x.shape[-1] - 1
    yield "trace", x, 1 - x.shape[-2]
    yield "diag", diagonal[-1]
    yield "matrix_diag", diagonal
    yield "matrix_diag_part", x
    yield "matrix_set_diag", x, diagonal
    yield "matrix_band_part", x, 1, 2
    yield "triu", x
    yield "tril", x
    if x.shape[-1] == x.shape[-2]:
        yield "diag_part", x[-1]


def _calls_on_numbers(counts, ones, mask, rows):
    """`counts` are small whole numbers, so that NumPy's answers are exact too."""
    yield "evaluate", lambda lazy: np.sqrt(lazy(counts) * 2 + ones)
    yield "evaluate", lambda lazy: np.isin(lazy(counts).astype(np.int32), range(0, 40, 3))
    yield "evaluate", lambda lazy: lazy(counts)[rows]
    for axis in (None, 0, 2):
        yield "sum", lambda lazy: lazy(counts) * mask, axis
        yield "max", counts, axis
        yield "var", ones, axis
        yield "median", counts, axis


def every_call(rng, shape, dtype, place=np.asarray):
    """Yield calls on stacks of matrices, each operand having gone through `place`."""
    x, other, mask = (place(arrays.hits(rng, shape, t)) for t in (dtype, dtype, bool))
    # Searches must find nothing, or they would stop short of the far end.
    zeros = place(np.zeros(shape, dtype))
    diagonal = place(arrays.draw(rng, (shape[0], min(shape[1:])), dtype))
    for name in ("argwhere", "nonzero", "flatnonzero", "bounding_box"):
        yield name, x
    yield "bounding_box", zeros
    yield "flatnonzero", lambda lazy: (lazy(x) == other) ^ mask | lazy(x).isnan()
    yield "boolean_mask", x, mask
    yield "boolean_mask", x, place(np.ones(shape, bool))
    yield "boolean_mask", x, place(np.ones(shape[:2], bool))
    yield "boolean_mask", x, mask[-1, -1], 2
    for axis in (None, 0, 2):
        yield "count_nonzero", x, axis
        yield "find_first", zeros, axis
        yield "find_last", zeros, axis
        yield "find_runs", x, axis
        yield "longest_run", x, axis
        if dtype in arrays.ORDERED:
            yield "is_non_decreasing", zeros, axis
            yield "first_unsorted", x, axis
            yield "argmax", x, axis
    yield from calls_with_out(x, other, mask, diagonal)
    if dtype in (np.float32, np.float64):
        counts, ones = (place(rng.integers(1, top, shape).astype(dtype)) for top in (9, 2))
        yield from _calls_on_numbers(counts, ones, mask, place(np.arange(-shape[0], shape[0])))


def threaded_results():
    """Make a call of each family, large enough for a team if the process allows one."""
    x = np.arange(2**21, dtype=np.int64)
    return (
        cyops.flatnonzero(cyops.lazy(x) >= x.size - 2).tolist(),
        cyops.is_strictly_increasing(x),
        int(cyops.triu(x.reshape(-1, 64, 64))[-1, -1].sum()),
        float(cyops.median(x)),
    )


THREADED_RESULTS = ([2**21 - 2, 2**21 - 1], True, 2**21 - 1, 2**20 - 0.5)


def repeated(value, *shape):
    return np.broadcast_to(value, shape)
