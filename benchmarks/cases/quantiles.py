"""Medians and quantiles."""

from functools import partial

from .case import Swept
from .reductions import X_WITH_NAN, X, nan_peers, rounded

_quantile = partial(rounded, scratch_per_input=1 / 8, rivals_tolerance=1e-5)

QUANTILES = (
    _quantile(
        "median",
        X,
        cyops="cyops.median(x, {axis})",
        numpy="np.median(x, {axis})",
        peers=nan_peers("median", "median()")
        | {"NumPy": ["idioms.median_by_partition(x)"], "Bottleneck": ["bn.median(x, {axis})"]},
    ),
    _quantile(
        "median x>t",
        X,
        cyops="cyops.median(x, where=cyops.lazy(x) > t)",
        numpy="np.median(x[x > t])",
        peers={
            "NumPy": ["idioms.median_by_partition(np.compress(x > t, x))"],
            "Bottleneck": ["bn.median(np.compress(x > t, x))"],
            "Polars": ["query(col('x').filter(col('x') > t).median()).item()"],
        },
        density=0.5,
        lazy_operators=1,
    ),
    _quantile(
        "quantile three at once",
        X,
        cyops="cyops.quantile(x, [0.05, 0.5, 0.95])",
        numpy="np.quantile(x, [0.05, 0.5, 0.95])",
        peers={
            "NumPy": ["idioms.quantiles_by_sort(x, [0.05, 0.5, 0.95])"],
            "numbagg": ["numbagg.nanquantile(x, [0.05, 0.5, 0.95])"],
            "Polars": ["np.array(x.quantile([0.05, 0.5, 0.95], 'linear'))"],
        },
        swept=Swept.BY_SIZE,
    ),
    _quantile(
        "nanmedian",
        X_WITH_NAN,
        cyops="cyops.median(x, nan='omit', axis={axis})",
        numpy="np.nanmedian(x, {axis})",
        peers=nan_peers("median", "median()") | {"NumPy": ["idioms.nanmedian_by_sort(x, {axis})"]},
        swept=Swept.BY_SIZE,
    ),
)
