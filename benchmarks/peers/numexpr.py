import functools

import numexpr
import numpy as np

from ..harness.sides import Library, Namespace


def _helpers(data: Namespace) -> Namespace:
    # A Python float would make it compute in float64.
    floats = {name: np.float32(x) for name, x in data.items() if isinstance(x, float)}
    return {"ne": functools.partial(numexpr.evaluate, local_dict=data | floats)}


_CALLS = {
    "count_nonzero abs(x-y)>t": "np.count_nonzero(ne('abs(x - y) > t'))",
    "flatnonzero inside a circle": "np.flatnonzero(ne('(x - a)**2 + (y - b)**2 < r'))",
    "count_nonzero exp(x-y)>t": "np.count_nonzero(ne('exp(x - y) > t'))",
    "count_nonzero flags&6==0": "np.count_nonzero(ne('(x & 6) == 0'))",
    "evaluate 2x+3y": "ne('2*x + 3*y')",
    "allclose of equal arrays": "ne('abs(x - y) <= atol + rtol * abs(y)').all()",
    "sum x>t": "ne('sum(where(x > t, x, 0))')",
}
LIBRARY = Library("numexpr", {}, _CALLS, helpers=_helpers)
