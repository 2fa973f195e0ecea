"""Every workload, by name."""

from typing import Any

from .case import Case
from .corners import CORNERS
from .expressions import EXPRESSIONS
from .inputs import Spec
from .masks import MASKS
from .matrices import MATRICES
from .order import ORDER
from .quantiles import QUANTILES
from .reductions import REDUCTIONS
from .shapes import Shape

WORKLOADS = {
    workload.name: workload
    for workload in (*MASKS, *ORDER, *MATRICES, *CORNERS, *EXPRESSIONS, *REDUCTIONS, *QUANTILES)
}


def case(
    name: str,
    size: int | Shape,
    *,
    target: float | None = None,
    floor_target: float | None = None,
    **details: Any,
) -> Case:
    """The named workload on a shape, or on its usual shape of this size. See `Spec` for details."""
    workload = WORKLOADS[name]
    shape = workload.shape(size) if isinstance(size, int) else size
    usual: dict[str, Any] = {"dtype": workload.dtype, "density": workload.density}
    return Case(workload, Spec(shape, **usual | details), target, floor_target)
