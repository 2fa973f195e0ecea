"""A workload is one call and NumPy's usual idiom for it. A case is a workload on one input.

Calls are source text, as `timeit` takes them, so what a report prints is exactly what ran. They can
use the workload's operands, `_CONSTANTS`, the scalar `t`, the number of `groups`, the input's dtype
in native byte order as `native`, the names that their library gives, and these fields:

    {axis}, {axis_or_0}  the case's axis; None, or 0, if it has none
    {before_axis}        a `:, ` for each axis before it
    {later}, {earlier}   `x` without the first, and without the last, element of each lane
    {native_x}           `x`, converted if it is byte-swapped
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from ..harness.results import Target
from . import inputs, shapes, traffic
from .inputs import Spec
from .traffic import Operands

_CONSTANTS = {
    **{"a": 0.5, "b": 0.25, "r": 0.03 / np.pi, "rtol": 1e-5, "atol": 1e-8},
    **{"c": np.float32([0.5, 0.25, 0.75]), "r2": np.float32(0.04), "gap": np.timedelta64(10, "ms")},
    **{f"values_{n}": np.random.default_rng(0).permutation(1000)[:n] for n in (5, 200)},
}


@dataclass(frozen=True, eq=False)
class Workload:
    name: str
    """The function, then whatever sets this use of it apart."""
    call: str
    """It starts with a function of cyops, unless it starts with `np.`."""
    usual: str = ""
    """NumPy's usual idiom, if that is not the same call in NumPy. It gives the expected result."""
    operands: Mapping[str, inputs.Maker] = field(default_factory=dict)
    threshold: Callable[[Spec], object] = inputs.threshold
    """Gives `t`."""
    shape: Callable[..., shapes.Shape] = shapes.line
    dtype: str = "float32"
    density: float | None = None
    kinds: str = ""
    """The kinds of dtype to sweep. Without any, the sweeps vary only its size."""
    rounds: bool = False
    """Whether the result is rounded, and so is checked against NumPy's in float64."""
    rivals_tolerance: float = 0
    """How far a rival may be off, as a share of the result, and still be timed."""
    in_place: bool = False
    any_order: bool = False
    """Whether NumPy is spared putting its result in C order, as for columns of indices."""
    bytes_read: traffic.ReadRule | None = traffic.everything
    """None if the workload has no floor."""

    @property
    def cyops(self) -> str:
        return self.call if self.call.startswith("np.") else f"cyops.{self.call}"

    @property
    def numpy(self) -> str:
        plain = re.sub(r"lazy\(([^()]+)\)", r"\1", self.cyops).removeprefix("cyops.evaluate")
        return self.usual or plain.replace("cyops.", "np.")


@dataclass(frozen=True)
class Case:
    workload: Workload
    spec: Spec
    target: Target | None = None

    @property
    def op(self) -> str:
        """What `--op` selects. The `nan` form of a reduction counts as that reduction."""
        return self.workload.name.split()[0].removeprefix("nan")

    @property
    def name(self) -> str:
        """What `-k` searches, and what pairs the rows of two saved runs."""
        extents = "x".join(map(str, self.spec.shape))
        density = [] if self.spec.density is None else [f"{100 * self.spec.density:.3g}%"]
        return " ".join([self.workload.name, self.spec.dtype, extents, *density, *self._traits()])

    @property
    def data(self) -> str:
        """The input, in words."""
        density = [f"{100 * self.spec.density:.3g}% hits"] if self.spec.density else []
        traits = [trait.replace("=", " ") for trait in self._traits()]
        return ", ".join(
            [f"{shapes.in_words(self.spec.shape)} {self.spec.dtype}", *density, *traits]
        )

    def _traits(self) -> list[str]:
        spec = self.spec
        traits = ["blocky"] * spec.blocky + [spec.layout] * (spec.layout != "contiguous")
        options = {"axis": spec.axis, "stop": spec.stop_at, "groups": spec.groups}
        return traits + [f"{key}={value}" for key, value in options.items() if value is not None]

    @property
    def elements(self) -> int:
        """The size of the input or, where the op builds matrices around it, of the result."""
        builds_matrices = self.workload.shape in (shapes.diagonal, shapes.diagonals)
        return self.spec.size * (self.spec.shape[-1] if builds_matrices else 1)

    def operands(self) -> Operands:
        return {name: make(self.spec) for name, make in self.workload.operands.items()}

    def constants(self) -> dict[str, object]:
        spec = self.spec
        own = {"t": self.workload.threshold(spec), "native": np.dtype(spec.dtype)}
        return _CONSTANTS | own | {"groups": spec.groups}

    def fill(self, template: str) -> str:
        """Complete the fields of one of the workload's calls."""
        axis = self.spec.axis
        before_axis = ":, " * (axis or 0)
        later, earlier = f"x[{before_axis}1:]", f"x[{before_axis}:-1]"
        if axis is None and len(self.spec.shape) > 1:
            later, earlier = "(flat := x.ravel())[1:]", "flat[:-1]"
        if axis is None:  # Nobody writes the default out.
            template = re.sub(r"(, )?(axis=)?\{axis(_or_0)?\}\)", ")", template)
        return template.format(
            axis=axis,
            axis_or_0=axis or 0,
            before_axis=before_axis,
            later=later,
            earlier=earlier,
            native_x="x.astype(native)" if self.spec.layout == "swapped" else "x",
        )
