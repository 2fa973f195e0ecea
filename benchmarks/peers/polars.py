import os

import numpy as np

from ..harness.sides import Library, Namespace

os.environ.setdefault("POLARS_THP", "1")  # Huge pages, since its allocator is not glibc's.
import polars as pl


def _series(array: np.ndarray) -> pl.Series:
    """Null is its mark of a missing value."""
    return pl.Series(np.ma.filled(array, np.nan).ravel(), nan_to_null=True)


def _helpers(data: Namespace) -> Namespace:
    frame = pl.LazyFrame({name: x for name, x in data.items() if isinstance(x, pl.Series)})

    def by(key: str, *wanted: pl.Expr) -> list[pl.Series]:
        return frame.group_by(key).agg(*wanted).sort(key).collect(engine="streaming").get_columns()

    return {
        "query": lambda wanted: frame.select(wanted).collect(engine="streaming")[:, 0],
        "by": by,
    }


_METHODS = {"sum": "sum()", "mean": "mean()", "std": "std(0)", "max": "max()"}
_METHODS |= {"argmax": "arg_max()", "median": "median()"}
_CALLS = {
    **{
        name: [f"x.{method}", f"query(X.{method})[0]"]
        for op, method in _METHODS.items()
        for name in (op, f"nan{op}", f"{op} of a masked array")
    },
    "flatnonzero": "m.arg_true()",
    "count_nonzero x>t": ["(x > t).sum()", "query((X > t).sum())[0]"],
    "find_first x>t": "(x > t).arg_max()",
    "find_last": "m.arg_true()[-1]",
    "boolean_mask": "x.filter(m)",
    "where": "x.zip_with(m, y)",
    "is_strictly_increasing": "(x[1:] > x[:-1]).all()",
    "is_non_decreasing": ["x.is_sorted()", "(x[1:] >= x[:-1]).all()"],
    "first_unsorted": "(x[1:] < x[:-1]).arg_max() + 1",
    "count_nonzero abs(x-y)>t": "query(((X - Y).abs() > t).sum())[0]",
    "flatnonzero inside a circle": "query(((X - a)**2 + (Y - b)**2 < r).arg_true())",
    "count_nonzero exp(x-y)>t": "query(((X - Y).exp() > t).sum())[0]",
    "count_nonzero flags&6==0": "query(((X & 6) == 0).sum())[0]",
    "flatnonzero gaps in times": "query((X.diff() > gap.item()).arg_true() - 1)",
    "evaluate 2x+3y": ["2 * x + 3 * y", "query(2 * X + 3 * Y)"],
    "allclose of equal arrays": "query(((X - Y).abs() <= atol + rtol * Y.abs()).all())[0]",
    **{
        f"isin {n} values": [f"x.is_in(values_{n})", f"query(X.is_in(values_{n}))"]
        for n in (5, 200)
    },
    "describe with NaN": "x.mean(), x.std(0), x.min(), x.max()",
    "sum x>t": "query(X.filter(X > t).sum())[0]",
    "std of y where x>t": "query(Y.filter(X > t).std(0))[0]",
    "any x>t": "query((X > t).any())[0]",
    "find_runs x>t": "idioms.runs_from_lengths(*(x > t).rle().struct.unnest().to_numpy().T)",
    "median x>t": "query(X.filter(X > t).median())[0]",
    "quantile three at once": "np.array(x.quantile([0.05, 0.5, 0.95], 'linear'))",
    "mean by label": "by('k', X.mean())[1]",
    "median by label": "by('k', X.median())[1]",
    "describe by label": "by('k', X.mean(), X.std(0).alias('std'), "
    "X.min().alias('min'), X.max().alias('max'))[1:]",
    "bincount": "by('k', pl.len())[1]",
    **dict.fromkeys(["unique codes", "unique ids"], "by('x', pl.len())"),
}
_NAMES = {"pl": pl, "X": pl.col("x"), "Y": pl.col("y")}
LIBRARY = Library("Polars", _NAMES, _CALLS, _series, _helpers, has_axes=False)
