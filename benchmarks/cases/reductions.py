"""Sums, moments and extremes, plain and under a condition, and runs."""

from functools import partial

import numpy as np

from . import noise
from .case import Swept, Workload

_exact = partial(Workload, threshold=noise.cut, scratch_per_result=4, kinds="biuf")
# Some rivals add millions of float32 in float32. They are timed all the same.
rounded = partial(_exact, rounds=True, rivals_tolerance=0.1)
X, X_WITH_NAN = {"x": noise.uniform}, {"x": noise.with_nan}


def nan_peers(name: str, polars: str) -> dict[str, list[str]]:
    """The libraries that have this reduction. Their forms that skip NaN are their only ones."""
    return {
        "Bottleneck": [f"bn.nan{name}(x, axis={{axis}})"],
        "numbagg": [f"numbagg.nan{name}(x, axis={{axis}})"],
        "Polars": [f"x.{polars}", f"query(col('x').{polars}).item()"],
    }


def _plain(name: str, polars: str, swept: Swept, kinds: str, **more: list[str]) -> Workload:
    make = _exact if "min" in name or "max" in name else rounded
    return make(
        name,
        X,
        cyops=f"cyops.{name}(x, {{axis}})",
        numpy=f"x.{name}({{axis}})",
        peers=nan_peers(name, polars) | more,
        kinds=kinds,
        swept=swept,
    )


def _skipping_nan(name: str, polars: str, swept: Swept, **more: list[str]) -> Workload:
    return (_exact if name == "argmax" else rounded)(
        f"nan{name}",
        X_WITH_NAN,
        cyops=f"cyops.{name}(x, nan='omit', axis={{axis}})",
        numpy=f"np.nan{name}(x, {{axis}})",
        peers=nan_peers(name, polars) | more,
        kinds="f",
        swept=swept,
    )


REDUCTIONS = (
    _plain("sum", "sum()", Swept.FULLY, "biufcm", Numba=["numbers.sum_above(x, native.type(-1))"]),
    _plain(
        "mean", "mean()", Swept.BY_SIZE, "biufc", NumPy=["np.ones(len(x), native) @ x / len(x)"]
    ),
    _plain("var", "var(0)", Swept.BY_SIZE, "biuf"),
    _plain("std", "std(0)", Swept.FULLY, "biuf"),
    _plain("min", "min()", Swept.BY_SIZE, "biufmM"),
    _plain("max", "max()", Swept.FULLY, "biufmM"),
    _plain("argmin", "arg_min()", Swept.BY_SIZE, "biufmM"),
    _plain("argmax", "arg_max()", Swept.FULLY, "biufmM"),
    _skipping_nan("mean", "mean()", Swept.FULLY, Numba=["numbers.nanmean(x, axis={axis})"]),
    _skipping_nan("std", "std(0)", Swept.BY_SIZE, Numba=["numbers.nanstd(x)"]),
    _skipping_nan(
        "argmax", "arg_max()", Swept.BY_SIZE, NumPy=["np.fmax(x, -np.inf).argmax({axis})"]
    ),
    _exact(
        "max of short rows",
        X,
        cyops="cyops.max(x, 1)",
        numpy="x.max(1)",
        peers={
            "NumPy": ["idioms.max_of_columns(x)"],
            "Bottleneck": ["bn.nanmax(x, 1)"],
            "numbagg": ["numbagg.nanmax(x, axis=1)"],
            "Numba": ["numbers.row_maxima(x, np.empty(len(x), native))"],
        },
        swept=Swept.NEVER,
    ),
    rounded(
        "describe with NaN",
        X_WITH_NAN,
        cyops="cyops.describe(x, nan='omit')[2:]",
        in_words="`describe(x, nan='omit')`, against four `nan` functions",
        numpy="np.nanmean(x), np.nanstd(x), np.nanmin(x), np.nanmax(x)",
        peers={
            "NumPy": ["(v := x[x == x]).mean(), v.std(), v.min(), v.max()"],
            "Bottleneck": ["bn.nanmean(x), bn.nanstd(x), bn.nanmin(x), bn.nanmax(x)"],
            "numbagg": [
                "numbagg.nanmean(x), numbagg.nanstd(x), numbagg.nanmin(x), numbagg.nanmax(x)"
            ],
            "Polars": ["x.mean(), x.std(0), x.min(), x.max()"],
            "Numba": ["numbers.describe(x)"],
        },
        swept=Swept.BY_SIZE,
    ),
    rounded(
        "sum x>t",
        X,
        cyops="cyops.sum(x, where=cyops.lazy(x) > t)",
        numpy="x[x > t].sum()",
        peers={
            "NumPy": ["(x * (x > t)).sum()", "np.einsum('i,i', x, x > t)"],
            "numexpr": ["ne('sum(where(x > t, x, 0))')"],
            "Polars": ["query(col('x').filter(col('x') > t).sum()).item()"],
            "Numba": ["numbers.sum_above(x, native.type(t))"],
        },
        density=0.5,
        lazy_operators=1,
    ),
    rounded(
        "mean where x>t",
        X,
        cyops="cyops.mean(x, where=cyops.lazy(x) > t, axis={axis})",
        numpy="x.mean(where=x > t, axis={axis})",
        density=0.5,
        lazy_operators=1,
    ),
    rounded(
        "std of y where x>t",
        {"x": noise.uniform, "y": noise.other_uniform},
        cyops="cyops.std(y, where=cyops.lazy(x) > t)",
        numpy="y[x > t].std()",
        peers={
            "NumPy": ["np.compress(x > t, y).std()"],
            "Polars": ["query(col('y').filter(col('x') > t).std(0)).item()"],
            "Numba": ["numbers.std_where_above(y, x, native.type(t))"],
        },
        density=0.5,
        lazy_operators=1,
        swept=Swept.BY_SIZE,
    ),
    _exact(
        "sum to pick points in a ball",
        {"p": noise.uniform},
        cyops="cyops.boolean_mask(p, cyops.sum((cyops.lazy(p) - c)**2, 1) < r)",
        numpy="p[((p - c)**2).sum(1) < r]",
        peers={
            "NumPy": ["np.compress(idioms.squared_distance(p.T, c) < r, p, 0)"],
            "Numba": ["np.compress(numbers.in_ball(p, c, r, np.empty(len(p), bool)), p, 0)"],
        },
        constants={"c": np.float32([0.5, 0.25, 0.75]), "r": np.float32(0.04)},
        scratch_per_input=0.5,  # The distances and their mask are results of steps on the way.
        swept=Swept.NEVER,
    ),
    _exact(
        "any x>t",
        X,
        cyops="cyops.any(cyops.lazy(x) > t, {axis})",
        numpy="(x > t).any({axis})",
        peers={"NumPy": ["x.max({axis}) > t"], "Polars": ["query((col('x') > t).any()).item()"]},
        density=0.0,
        kinds="biufmM",
        lazy_operators=1,
    ),
    _exact(
        "all finite",
        X,
        cyops="cyops.all(np.isfinite(cyops.lazy(x)), {axis})",
        numpy="np.isfinite(x).all({axis})",
        peers={"Polars": ["query(col('x').is_finite().all()).item()"]},
        lazy_operators=1,
        swept=Swept.BY_SIZE,
    ),
    _exact(
        "find_runs x>t",
        {"x": noise.spells},
        cyops="cyops.find_runs(cyops.lazy(x) > t, {axis})",
        numpy="idioms.find_runs(x > t, {axis})",
        peers={
            "Polars": ["idioms.runs_from_lengths(*(x > t).rle().struct.unnest().to_numpy().T)"],
            "Numba": ["numbers.runs_above(x, native.type(t), np.empty(len(x) + 2, np.int64))"],
        },
        density=0.5,
        unknown_size=True,
        any_order=True,
        scratch_per_result=0,
        lazy_operators=1,
    ),
    _exact(
        "longest_run x>t",
        X,
        cyops="cyops.longest_run(cyops.lazy(x) > t, {axis})",
        numpy="idioms.longest_run(x > t, {axis})",
        peers={"Numba": ["numbers.longest_runs_down(x, native.type(t))"]},
        density=0.5,
        lazy_operators=1,
    ),
)
