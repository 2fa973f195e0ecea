"""A function with its seeded inputs."""

import importlib
import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..harness.results import Target

Array = Any
"""An `ndarray`, or what a port or a compiler puts in its place."""
Inputs = dict[str, Any]
Call = Callable[..., Any]


@dataclass(frozen=True)
class Function:
    name: str
    plain: Call
    load: Callable[[float], Inputs]
    """Gives the inputs, at about this share of their full size. This is not timed."""
    target: Target
    ported: Call | None = None
    data: str = "{} {}"
    """The input in words, with fields for the shape and dtype of the largest array."""
    writes: Sequence[str] = ()
    """The inputs that it changes."""
    spare_arrays: int | None = None
    """How many times its largest input it may hold, beyond NumPy's peak."""
    operations: int = 1
    """Times are given for each of these."""
    in_one: Call | None = None
    """The same work without helpers. That is fused too, and is the rival that counts."""
    caller: Callable[[Call], Call] = lambda call: call
    """Puts plain code around the function, and is timed with it."""
    needs: Sequence[str] = ()
    """The optional modules that `load` imports for it."""
    op = None


class Draw:
    """Seeded arrays. Below full scale, every long axis shrinks."""

    def __init__(self, scale: float) -> None:
        self.rng, self.scale = np.random.default_rng(0), scale

    def shape(self, *extents: int) -> tuple[int, ...]:
        return tuple(max(min(n, 16), round(n * math.sqrt(self.scale))) for n in extents)

    def normal(self, *extents: int, mean: float = 0, sd: float = 1, dtype: str = "f4") -> Array:
        return mean + sd * self.rng.standard_normal(self.shape(*extents), dtype)

    def uniform(self, *extents: int, low: float = 0, high: float = 1, dtype: str = "f4") -> Array:
        return low + (high - low) * self.rng.random(self.shape(*extents), dtype)

    def whole(self, *extents: int, low: int = 0, high: int, dtype: str = "i4") -> Array:
        return self.rng.integers(low, high, self.shape(*extents), dtype)

    def spoilt(self, x: Array, value: float = np.nan, share: float = 0.02) -> Array:
        """The array, with some items set to a value."""
        x[self.rng.random(x.shape, "f4") < share] = value
        return x


class Functions(list[Function]):
    """A suite's functions, with what they have in common."""

    def __init__(self, **common: Any) -> None:
        self.common = common

    def on(
        self,
        draw: Callable[[Draw], Sequence[Array]],
        imports: Mapping[str, str] = {},
        **details: Any,
    ) -> Callable[[Call], Call]:
        """Add the decorated function, which takes the arrays that `draw` makes.

        `imports` are optional modules, by the global names that it knows them by. They are bound
        when it is loaded, so that no other case needs them or waits for them.
        """
        details = self.common | details | {"needs": tuple(imports.values())}

        def add(plain: Call) -> Call:
            def load(scale: float) -> Inputs:
                with np.printoptions():  # Importing colour changes them.
                    for name, module in imports.items():
                        plain.__globals__[name] = importlib.import_module(module)
                names = inspect.signature(plain).parameters
                return dict(zip(names, draw(Draw(scale)), strict=True))

            self.append(Function(plain.__name__, plain, load, **details))
            return plain

        return add
