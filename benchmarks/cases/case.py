"""A workload is one call and its rivals. A case is a workload on one input.

Calls are source text, as `timeit` takes them, so what a report prints is exactly what ran. They can
use the workload's operands and constants, the scalar `t`, the input's dtype in native byte order as
`native`, the names that `harness/sides.py` gives each library, and these fields:

    {axis}, {axis_or_0}  the case's axis; None, or 0, if it has none
    {before_axis}        a `:, ` for each axis before it
    {later}, {earlier}   `x` without the first, and without the last, element of each lane
    {native_x}           `x`, converted if it is byte-swapped
"""

import enum
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from . import inputs, shapes, traffic
from .inputs import Spec

_SCRATCH_BYTES = 4 * 2**20


class Swept(enum.Enum):
    NEVER = enum.auto()
    BY_SIZE = enum.auto()
    """Enough for a workload that differs from another by an argument alone."""
    FULLY = enum.auto()


@dataclass(frozen=True, eq=False)
class Workload:
    name: str
    """The function, then whatever sets this use of it apart."""
    operands: Mapping[str, inputs.Maker]
    cyops: str
    numpy: str
    """NumPy's usual idiom, which also gives the expected result."""
    peers: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Further idioms by library, NumPy's cleverer ones among them."""
    constants: Mapping[str, object] = field(default_factory=dict)
    threshold: Callable[[Spec], object] = inputs.threshold
    """Gives `t`."""
    in_words: str = ""
    """What the page of results shows, if the call is hard to read."""

    shape: Callable[..., shapes.Shape] = shapes.line
    dtype: str = "float32"
    density: float | None = None
    swept: Swept = Swept.FULLY
    kinds: str = "biufcmM"
    """The kinds of dtype to sweep."""

    rounds: bool = False
    """Whether the result is rounded, and so is checked against NumPy's in float64."""
    rivals_tolerance: float = 0
    """How far a rival may be off, as a share of the result, and still be timed."""
    in_place: bool = False
    unknown_size: bool = False
    """Whether the size of the result depends on the data."""
    any_order: bool = False
    """Whether NumPy is spared putting its result in C order, as for columns of indices."""
    lazy_operators: int = 0
    bytes_read: traffic.ReadRule | None = traffic.everything
    """None if the workload has no floor."""
    scratch_per_input: float = 0
    scratch_per_result: float = 0

    @property
    def op(self) -> str:
        """What `--op` selects. The `nan` form of a reduction counts as that reduction."""
        return self.name.split()[0].removeprefix("nan")


@dataclass(frozen=True)
class Case:
    workload: Workload
    spec: Spec
    target: float | None = None
    """The speed-up over NumPy to reach. A target of 1 is to beat every rival."""
    floor_target: float | None = None
    """How many times its floor the case may take."""
    threads: int | None = None
    simd: str | None = None

    @property
    def op(self) -> str:
        return self.workload.op

    @property
    def name(self) -> str:
        """What `-k` searches, and what pairs the rows of two saved runs."""
        spec = self.spec
        words = [self.workload.name, spec.dtype, "x".join(map(str, spec.shape))]
        if spec.density is not None:
            words.append(f"{100 * spec.density:.3g}%")
        options = {"axis": spec.axis, "stop": spec.stop_at}
        settings = {"threads": self.threads, "simd": self.simd}
        given = [f"{key}={item}" for key, item in (options | settings).items() if item is not None]
        return " ".join([*words, *self._traits(), *given])

    @property
    def data(self) -> str:
        """The input, in words."""
        spec = self.spec
        words = [" x ".join(f"{extent:,}" for extent in spec.shape) + f" {spec.dtype}"]
        if spec.density:
            words.append(f"{100 * spec.density:.3g}% hits")
        if spec.axis is not None:
            words.append(f"axis {spec.axis}")
        if spec.stop_at is not None:
            words.append(f"answer at {spec.stop_at:,}")
        return ", ".join(words + self._traits())

    def _traits(self) -> list[str]:
        spec = self.spec
        traits = ["blocky" if spec.blocky else None, spec.pattern, spec.layout]
        return [trait for trait in traits if trait and trait != "contiguous"]

    @property
    def elements(self) -> int:
        """The size of the input or, where the op builds matrices around it, of the result."""
        builds_matrices = self.workload.shape in (shapes.diagonal, shapes.diagonals)
        return self.spec.size * (self.spec.shape[-1] if builds_matrices else 1)

    def operands(self) -> dict[str, np.ndarray]:
        return {name: make(self.spec) for name, make in self.workload.operands.items()}

    def constants(self) -> dict[str, object]:
        usual = {"t": self.workload.threshold(self.spec), "native": np.dtype(self.spec.dtype)}
        return usual | dict(self.workload.constants)

    def memory_limit(self, result_bytes: int) -> int:
        """What cyops may allocate beyond the result."""
        workload = self.workload
        input_bytes = self.elements * np.dtype(self.spec.dtype).itemsize
        return _SCRATCH_BYTES + int(
            (self.elements / 8 if workload.unknown_size else 0)
            + workload.scratch_per_input * input_bytes
            + workload.scratch_per_result * result_bytes
        )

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
