import numpy as np

from ..harness.sides import Library
from . import numba_loops

_CALLS = {
    "argwhere": "loops.argwhere_above(m, 0)",
    "argwhere x>t": "loops.argwhere_above(x, t)",
    "nonzero": "tuple(loops.argwhere_above(m, 0).T)",
    "flatnonzero": "loops.flatnonzero(m, np.empty(len(m), np.int64))",
    "count_nonzero x>t": "loops.count_above(x, t, axis={axis})",
    "find_first x>t": "loops.first_above(x, t)",
    "bounding_box": "loops.bounding_box(m)",
    "where": "loops.where(m, x, y, np.empty_like(x))",
    "is_strictly_increasing": "loops.first_unsorted(x, True) < 0",
    "is_sorted": "loops.rows_sorted(x, bools(x))",
    "first_unsorted": "loops.first_unsorted(x, False)",
    "trace": "loops.trace(x, np.empty(len(x), native))",
    "diag": "loops.set_diagonals(idioms.zero_matrices(x[None]), x[None])[0]",
    "diag_part": "loops.get_diagonals(x[None], np.empty((1, len(x)), native))[0]",
    "matrix_diag": "loops.set_diagonals(idioms.zero_matrices(x), x)",
    "matrix_diag_part": "loops.get_diagonals(x, np.empty(x.shape[:-1], native))",
    "matrix_set_diag": "loops.set_diagonals(x.copy(), v)",
    "matrix_band_part": "loops.band_part(x, 1, 2, np.empty_like(x))",
    "triu": "loops.band_part(x, 0, x.shape[-1], np.empty_like(x))",
    "tril": "loops.band_part(x, x.shape[-1], 0, np.empty_like(x))",
    "count_nonzero abs(x-y)>t": "loops.apart(x, y, f4(t))",
    "flatnonzero inside a circle": "hits(loops.in_circle(x, y, *f4([a, b, r]), out=bools(x)))",
    "count_nonzero exp(x-y)>t": "loops.exp_above(x, y, f4(t))",
    "count_nonzero flags&6==0": "loops.clear(x, x, native.type(6))",
    "flatnonzero gaps in times": "hits(loops.gaps(x[1:], x, gap, out=bools(x)[1:]))",
    "evaluate 2x+3y": "loops.weighted_sum(x, y, f4(2), f4(3), out=np.empty_like(x))",
    "allclose of equal arrays": "loops.not_close(x, y, f4(rtol), f4(atol)) == 0",
    "isin 5 values": "loops.look_up(x, idioms.table_of(values_5), bools(x))",
    "isin 200 values": "loops.look_up(x, idioms.table_of(values_200), bools(x))",
    "sum": "loops.sum_above(x, native.type(-1))",
    "sum x>t": "loops.sum_above(x, f4(t))",
    "nanmean": "loops.nanmean(x, axis={axis})",
    "nanstd": "loops.std_where_above(x, x, f4(-1))",
    "describe with NaN": "loops.describe(x)",
    "std of y where x>t": "loops.std_where_above(y, x, f4(t))",
    "max of short rows": "loops.row_maxima(x, np.empty(len(x), native))",
    "sum to pick points in a ball": "np.compress(loops.in_ball(x, c, r2, bools(x)), x, 0)",
    "find_runs x>t": "loops.runs_above(x, f4(t), np.empty(len(x) + 2, np.int64))",
    "longest_run x>t": "loops.longest_runs_down(x, f4(t))",
}
_NAMES = {"f4": np.float32, "hits": np.flatnonzero, "bools": lambda x: np.empty(len(x), bool)}
LIBRARY = Library("Numba", _NAMES | {"loops": numba_loops}, _CALLS)
