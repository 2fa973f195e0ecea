"""NumPy's cleverer idioms."""

from functools import reduce

from ..harness.sides import Library

_CALLS = {
    "argwhere": "idioms.argwhere_by_divmod(m if m.dtype == bool else m != 0)",
    "argwhere x>t": "idioms.argwhere_by_divmod(x > t)",
    "nonzero": "np.divmod(np.flatnonzero(m), m.shape[1])",
    "count_nonzero x>t": "(x > t).sum({axis}, np.int32)",
    "find_last": "np.flatnonzero(m)[-1]",
    "boolean_mask": "np.compress(m, x, {axis})",
    "boolean_mask columns": "np.compress(m, x, 1)",
    "where in place": "idioms.assign(x, m, 0)",
    "trace": "np.einsum('...ii', x)",
    "matrix_diag": "idioms.stride_diagonal(idioms.zero_matrices(x), x)",
    "matrix_set_diag": "idioms.stride_diagonal(x.copy(), v)",
    "count_nonzero abs(x-y)>t": "np.count_nonzero(np.abs(d := x - y, out=d) > t)",
    "flatnonzero inside a circle": "np.flatnonzero(idioms.squared_distance((x, y), (a, b)) < r)",
    "count_nonzero exp(x-y)>t": "np.count_nonzero(np.exp(d := x - y, out=d) > t)",
    "count_nonzero flags&6==0": "x.size - np.count_nonzero(x & 6)",
    "flatnonzero gaps in times": "np.flatnonzero(np.diff(x.view(np.int64)) > gap.astype(np.int64))",
    "allclose of equal arrays": "(abs(x - y) <= atol + rtol * abs(y)).all()",
    "isin 5 values": [
        "idioms.table_of(values_5).take(x)",
        "idioms.equals_any(x, values_5.tolist())",
    ],
    "isin 200 values": "idioms.table_of(values_200).take(x)",
    "mean": "np.ones(n := x.shape[{axis}], native) @ np.moveaxis(x, {axis}, -2) / n",
    "nanargmax": "np.fmax(x, -np.inf).argmax({axis})",
    "max of short rows": "reduce(np.maximum, x.T)",
    "describe with NaN": "(v := x[x == x]).mean(), v.std(), v.min(), v.max()",
    "sum x>t": ["(x * (x > t)).sum()", "np.einsum('i,i', x, x > t)"],
    "std of y where x>t": "np.compress(x > t, y).std()",
    "sum to pick points in a ball": "np.compress(idioms.squared_distance(x.T, c) < r2, x, 0)",
    "any x>t": "x.max({axis}) > t",
    "median": "idioms.median_by_partition(x)",
    "median x>t": "idioms.median_by_partition(np.compress(x > t, x))",
    "quantile three at once": "idioms.quantiles_by_sort(x, [0.05, 0.5, 0.95])",
    "nanmedian": "idioms.nanmedian_by_sort(x, {axis})",
    "unique codes": "(seen := np.flatnonzero(counts := np.bincount(x))), counts[seen]",
    "mean of a masked array": "x.compressed().mean()",
    "std of a masked array": "x.compressed().std()",
    "median of a masked array": "idioms.median_by_partition(x.compressed())",
}
LIBRARY = Library("NumPy", {"reduce": reduce}, _CALLS)
