import flox
import numpy as np
import pandas as pd

from ..harness.sides import Library


def _by(x: np.ndarray, labels: np.ndarray, op: str, groups: int) -> np.ndarray:
    return flox.groupby_reduce(
        x, labels, func=op, expected_groups=pd.RangeIndex(groups), fill_value=np.nan
    )[0]


_CALLS = {
    "mean by label": "by(x, k, 'mean', groups)",
    "describe by label": "[by(x, k, op, groups) for op in ('mean', 'std', 'min', 'max')]",
    "std by month": "by(x.T, k, 'std', groups).T",
}
LIBRARY = Library("flox", {"by": _by}, _CALLS)
