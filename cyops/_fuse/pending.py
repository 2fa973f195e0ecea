"""What a fused function's variable holds in place of an array."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._kernels.graph.gate import Deferred
from .._kernels.types import Array


class StandIn:
    """To code that finds it in the function's frame it is its array, or an error if it has none."""

    __slots__ = ()
    array: Array | None = None

    def _values(self) -> Array:
        if self.array is None:
            raise RuntimeError(
                "fuse: this variable has not been computed; pass it as an argument, or name it in "
                "a string in the function's body"
            )
        return self.array

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return np.ndarray

    def __getattr__(self, name: str) -> Any:
        return getattr(self._values(), name)

    def __repr__(self) -> str:
        return "<not computed by cyops.fuse>" if self.array is None else repr(self.array)


def _forwarded(name: str) -> Callable[..., Any]:
    return lambda self, *args: getattr(self._values(), name)(*args)


# Python looks these up on the class, and would otherwise answer for the object itself.
_OPERATORS = "add sub mul matmul truediv floordiv mod pow lshift rshift and or xor"
_SPECIAL_METHODS = """
    str format hash bool len iter contains getitem setitem int float complex index reduce_ex
    lt le eq ne gt ge neg pos abs invert divmod rdivmod
""" + " ".join(prefix + name for name in _OPERATORS.split() for prefix in ("", "r", "i"))
for _name in _SPECIAL_METHODS.split():
    setattr(StandIn, f"__{_name}__", _forwarded(f"__{_name}__"))


class Pending(Deferred, StandIn):
    """A result that waits, or did."""

    __slots__ = ()


# What a variable holds after its last read, which lets go of the result.
RELEASED = StandIn()
