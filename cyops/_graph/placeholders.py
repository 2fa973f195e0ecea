"""What a fused function holds in place of a value that is not computed yet."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .values import Placeholder, current


class StandIn:
    """To code that finds it in the function's frame it is its value, or an error if it has none."""

    __slots__ = ()
    value: Any = None

    def _values(self) -> Any:
        if self.value is None:
            raise RuntimeError(
                "fuse: this variable has not been computed; pass it as an argument, or name it in "
                "a string in the function's body"
            )
        return self.value

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return np.ndarray if self.value is None else type(self.value)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._values(), name)

    def __repr__(self) -> str:
        return "<not computed by cyops.fuse>" if self.value is None else repr(self.value)


def _forwarded(name: str) -> Callable[..., Any]:
    return lambda self, *args: getattr(self._values(), name)(*args)


# Python looks these up on the class, and would otherwise answer for the object itself.
_OPERATORS = "add sub mul matmul truediv floordiv mod pow lshift rshift and or xor"
_SPECIAL_METHODS = """
    str format hash bool len iter contains getitem setitem int float complex index reduce_ex
    lt le eq ne gt ge neg pos abs invert divmod rdivmod round
""" + " ".join(prefix + name for name in _OPERATORS.split() for prefix in ("", "r", "i"))
for _name in _SPECIAL_METHODS.split():
    setattr(StandIn, f"__{_name}__", _forwarded(f"__{_name}__"))


class Deferred(Placeholder, StandIn):
    """A result: its `node` until it is materialised, and then its `value`."""

    __slots__ = ()

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self._values()) if self.is_scalar else np.ndarray


class Display(Placeholder, StandIn):
    """A new list, tuple or dict, some of whose `items` are deferred."""

    __slots__ = ()

    def results(self) -> list[Deferred]:
        """All that it holds, at any depth."""
        items = self.items.values() if type(self.items) is dict else self.items or ()
        nested = [each for item in items if type(item) is Display for each in item.results()]
        return [item for item in items if type(item) is Deferred] + nested

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self._values())

    def _values(self) -> Any:
        if self.items is not None and all(each.value is not None for each in self.results()):
            self.fill_in()
        return super()._values()

    def fill_in(self) -> Any:
        """Become the real thing, once all its results are materialised."""
        if self.items is None:
            return self.value
        items = self.items.values() if type(self.items) is dict else self.items
        values = [item.fill_in() if type(item) is Display else current(item) for item in items]
        is_dict = type(self.items) is dict
        self.become(type(self.items)(zip(self.items, values, strict=True) if is_dict else values))
        return self.value


# What a variable holds after its last read, which lets go of the result.
RELEASED = StandIn()
