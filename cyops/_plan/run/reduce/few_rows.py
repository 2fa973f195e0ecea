"""A sum or an extreme of a few long rows, which is quicker as an element-wise expression."""

import functools
import math
from collections.abc import Sequence

import numpy as np

from ...._graph.building import Operand, as_node
from ...._graph.casts import in_dtype
from ...._graph.ufuncs import apply
from ...._kernels.types import Array
from ...._rules.reductions import Request, Statistic
from ...sources import write
from .kernels import OnKernels
from .route import Keys

_UFUNCS = {Statistic.SUM: np.add, Statistic.MIN: np.minimum, Statistic.MAX: np.maximum}


def has_few_rows(request: Request) -> bool:
    """Of integers. The reducers are about as quick on floats."""
    shape, (first, *others) = request.joint_shape, request.reduction.statistics
    if request.axes != (0,) or request.groups or others or None in shape:
        return False
    is_long = 2 <= shape[0] <= 4 and math.prod(shape[1:]) >= 2**17
    return is_long and first in _UFUNCS and request.values_dtype.kind in "iu"


class OfFewRows(OnKernels):
    def reduce(
        self, x: Operand, where: Operand | None, initial: object, keys: Keys
    ) -> Sequence[Array]:
        if where is not None or initial is not None or type(x) is not np.ndarray:
            return super().reduce(x, where, initial, keys)
        (out,), ufunc = self.allocate(), _UFUNCS[self.request.reduction.statistics[0]]
        rows = [in_dtype(as_node(row), out.dtype) for row in x]
        write(functools.reduce(functools.partial(apply, ufunc), rows), out)
        return (out,)
