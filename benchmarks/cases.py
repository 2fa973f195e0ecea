"""A case: one workload on one input, under one set of runtime settings."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

import cyops

from . import inputs, shapes
from .inputs import Spec
from .workloads import WORKLOADS, Workload


@dataclass(frozen=True)
class Case:
    workload: Workload
    spec: Spec
    target: float | None = None
    """The speed-up over NumPy to reach."""
    threads: int | None = None
    simd: str | None = None

    @property
    def name(self) -> str:
        spec = self.spec
        words = [self.workload.name, spec.dtype, "x".join(map(str, spec.shape))]
        if spec.density is not None:
            words.append(f"{100 * spec.density:g}%")
        if spec.blocky:
            words.append("blocky")
        if spec.layout != "contiguous":
            words.append(spec.layout)
        options = {
            "axis": spec.axis,
            "stop": spec.stop_at,
            "threads": self.threads,
            "simd": self.simd,
        }
        words += [f"{option}={value}" for option, value in options.items() if value is not None]
        return " ".join(words)

    @property
    def elements(self) -> int:
        """The size of the input or, where the op builds matrices around it, of the result."""
        builds_matrices = self.workload.shape in (shapes.diagonal, shapes.diagonals)
        return self.spec.size * (self.spec.shape[-1] if builds_matrices else 1)

    def operands(self) -> dict[str, np.ndarray]:
        return {name: make(self.spec) for name, make in self.workload.operands.items()}

    def constants(self) -> dict[str, object]:
        return {"t": inputs.threshold(self.spec.dtype), "native": np.dtype(self.spec.dtype)}

    def fill(self, template: str) -> str:
        """Complete the fields of one of the workload's calls."""
        axis = self.spec.axis
        before_axis = ":, " * (axis or 0)
        later, earlier = f"x[{before_axis}1:]", f"x[{before_axis}:-1]"
        if axis is None and len(self.spec.shape) > 1:
            later, earlier = "(flat := x.ravel())[1:]", "flat[:-1]"
        return template.format(
            axis=axis,
            axis_or_0=axis or 0,
            before_axis=before_axis,
            later=later,
            earlier=earlier,
            native_x="x.astype(native)" if self.spec.layout == "swapped" else "x",
        )

    @contextlib.contextmanager
    def settings(self) -> Iterator[None]:
        """Put cyops on this case's thread count and SIMD tier."""
        with contextlib.ExitStack() as stack:
            if self.threads is not None:
                cyops.set_num_threads(self.threads)
                stack.callback(cyops.set_num_threads, None)
            if self.simd is not None:
                stack.enter_context(cyops._runtime.forced(simd=self.simd))
            yield


def case(
    name: str, size: int | shapes.Shape, *, target: float | None = None, **details: Any
) -> Case:
    """The named workload on a shape, or on its usual shape of this size. See `Spec` for details."""
    workload = WORKLOADS[name]
    shape = workload.shape(size) if isinstance(size, int) else size
    usual: dict[str, Any] = {"dtype": workload.dtype, "density": workload.density}
    return Case(workload, Spec(shape, **usual | details), target)
