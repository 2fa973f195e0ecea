import bottleneck

from ..harness.sides import Library

_OPS = ("sum", "mean", "std", "max", "argmax", "median")
_CALLS = {
    **{name: f"bn.nan{op}(x, axis={{axis}})" for op in _OPS for name in (op, f"nan{op}")},
    "median": "bn.median(x, {axis})",
    "median x>t": "bn.median(np.compress(x > t, x))",
    "max of short rows": "bn.nanmax(x, 1)",
    "describe with NaN": "bn.nanmean(x), bn.nanstd(x), bn.nanmin(x), bn.nanmax(x)",
}
LIBRARY = Library("Bottleneck", {"bn": bottleneck}, _CALLS)
