import numbagg as na

from ..harness.sides import Library

_OPS = ("sum", "mean", "std", "max", "argmax", "median")
_CALLS = {
    **{name: f"na.nan{op}(x, axis={{axis}})" for op in _OPS for name in (op, f"nan{op}")},
    "max of short rows": "na.nanmax(x, axis=1)",
    "describe with NaN": "na.nanmean(x), na.nanstd(x), na.nanmin(x), na.nanmax(x)",
    "quantile three at once": "na.nanquantile(x, [0.05, 0.5, 0.95])",
    "mean by label": "na.group_nanmean(x, k, num_labels=groups)",
    "std by month": "np.moveaxis(na.group_nanstd(x, k, axis=0, num_labels=12, ddof=0), -1, 0)",
}
LIBRARY = Library("numbagg", {"na": na}, _CALLS)
