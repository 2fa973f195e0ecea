"""`**`, which for some exponents is square, sqrt or their like. NumPy's version decides which."""

from typing import Any

import numpy as np

from .._graph.building import Term, node_of
from .._graph.casts import cast, in_dtype
from .._graph.nodes import Node, typed
from .._graph.ufuncs import apply
from .._graph.views import resolved
from .._plan.sources import values_of
from .._rules.dtypes import canonical, is_kernel_dtype


class _Spy(np.ndarray[Any, Any]):
    """Answers an operator with the ufunc that NumPy calls for it, and the dtype that it passes."""

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: object) -> Any:
        return ufunc, inputs[0].dtype


def _build(power: np.ufunc, base: Any, exponent: Term) -> Node:
    if isinstance(exponent, Node) or not is_kernel_dtype(base.dtype):
        return apply(power, base, exponent)
    shortcut: Any = np.empty(0, base.dtype).view(_Spy) ** exponent
    ufunc, dtype = shortcut[0], canonical(shortcut[1])
    if ufunc is power:
        return apply(power, base, exponent)
    base = in_dtype(base, dtype)
    if ufunc.__name__ == "_ones_like":  # the power of the base itself may keep a signalling NaN
        return apply(power, cast(apply(np.isnan, base), dtype), 0)
    return apply(ufunc, base)


def apply_power_operator(power: np.ufunc, base: Term, exponent: Any) -> Node:
    """As `apply`. Before NumPy 2.3, the value of an exponent without axes can choose the dtype."""
    is_single = isinstance(exponent, Node) and not (exponent.shape or exponent.over_dask)
    if is_single and isinstance(base, Node) and exponent.dtype.kind in "iuf":
        exponent = values_of(resolved(exponent))[()]
    return typed(_build, node_of, power, base, exponent)
