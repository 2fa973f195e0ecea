"""What all routes of a reduction have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy import empty

from ...._arrays.output import allocate, allocate_in_order
from ...._graph.building import Operand, as_node
from ...._graph.choices import mask_of
from ...._kernels.types import Array
from ...._rules.dtypes import has_nan
from ...._rules.reductions import Request, empty_lane_error
from ...sources import guarded, values_of

# What a route keeps of each lane of a part, in a form of its own. No step changes the states that
# it is given.
States: TypeAlias = Any
Keys: TypeAlias = Sequence[Operand]


def _in_order(request: Request, result: Array) -> Array:
    assert request.order is not None
    kept = [axis for axis in request.order if request.keepdims or axis not in request.axes]
    ordered = allocate_in_order(result.shape, result.dtype, tuple(np.argsort(np.argsort(kept))))
    ordered[...] = result
    return ordered


class Route(ABC):
    def __init__(self, request: Request) -> None:
        self.request, self.shape = request, request.shape
        # What every call reads, since a named tuple's fields are slower to get.
        self.axes, self.ddof, self.dtypes = request.axes, request.ddof, request.dtypes
        self.order, self.combine = request.order, request.reduction.combine

    def answer(self, x: Operand, where: Operand | None, initial: object, *keys: Operand) -> object:
        """What the op returns."""
        results = self.reduce(x, where, initial, keys)
        if self.order is not None and results[0].ndim > 1:
            results = list(map(partial(_in_order, self.request), results))
        if self.combine is None:
            return results[0] if self.shape else results[0][()]
        return self.combine(*[each if each.shape else each[()] for each in results])

    def reduce(
        self, x: Operand, where: Operand | None, initial: object, keys: Keys
    ) -> Sequence[Array]:
        """An array for each statistic."""
        return self.finish(self.fold(x, where, keys), initial)

    @abstractmethod
    def fold(self, x: Operand, where: Operand | None, keys: Keys) -> States: ...

    @abstractmethod
    def merge(self, parts: Sequence[States]) -> States: ...

    @abstractmethod
    def finish(self, states: States, initial: object) -> Sequence[Array]: ...

    def relocated(self, states: States, place: Callable[[Array], Array]) -> States:
        """The states with their positions, if any, turned into those in the whole lane."""
        return states

    def allocate(self) -> tuple[Array, ...]:
        dtypes = self.dtypes
        if len(dtypes) == 1 and not self.shape:  # the usual case of a small call, in half the time
            return (empty((), dtypes[0]),)
        return tuple([allocate(self.shape, dtype) for dtype in dtypes])

    def refuses_empty(self, initial: object) -> bool:
        needs_items = self.request.reduction.needs_items
        return needs_items and initial is None and not has_nan(self.request.dtypes[0])

    def check_counts(self, counts: Array, initial: object) -> None:
        if self.refuses_empty(initial) and not counts.all():
            request, lane = self.request, "a lane"
            if request.groups:
                first = request.axes[0] if request.axes else len(request.joint_shape)
                group = np.argwhere(counts == 0)[0, first : first + len(request.groups)]
                lane = f"group {', '.join(map(str, group))}"
            raise empty_lane_error(request.dtypes[0], lane)

    def selected_arrays(
        self, x: Operand, where: Operand | None, omits_nan: bool
    ) -> tuple[Array, Array | None]:
        """For NumPy: the values, and a mask if anything may be left out, in the joint shape."""
        mask = None if where is None else mask_of(values_of(where))
        values = values_of(x if mask is None else guarded(as_node(x), mask))
        if omits_nan and (has_nan(values.dtype) or values.dtype.kind in "OT"):
            with np.errstate(invalid="ignore"):
                mask = np.asarray(values == values if mask is None else (values == values) & mask)
        shape = self.request.joint_shape
        return np.broadcast_to(values, shape), None if mask is None else np.broadcast_to(
            mask, shape
        )
