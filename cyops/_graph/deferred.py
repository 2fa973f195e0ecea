"""What a fused function holds in place of a value that is not computed yet."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .placeholders import Placeholder, Remains, deferred_among

# In fused code: what the plain function would have there, or else a `Deferred` or a `Display`.
Value: TypeAlias = object


class StandIn:
    """To code that finds it in the function's frame it is its value, or an error if it has none."""

    __slots__ = ()
    value: Any = None

    def real_value(self) -> Any:
        if self.value is None:
            raise RuntimeError(
                "fuse: this variable has not been computed; pass it as an argument, or name it in "
                "a string in the function's body"
            )
        return self.value

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return np.ndarray if self.value is None else type(self.value)

    def __getattr__(self, name: str) -> object:
        return getattr(self.real_value(), name)

    def __repr__(self) -> str:
        return "<not computed by cyops.fuse>" if self.value is None else repr(self.value)


def _forwarded(name: str) -> Callable[..., object]:
    return lambda self, *args: getattr(self.real_value(), name)(*args)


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
        return type(self.real_value()) if self.is_scalar else np.ndarray


class View(NamedTuple):
    """What a deferred slice was taken from."""

    base: Deferred
    key: object


class Display(Placeholder, StandIn):
    """A new list, tuple or dict, some of whose `items` are deferred."""

    __slots__ = ()

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self.real_value())

    def real_value(self) -> Any:
        if self.items is not None and not deferred_among([self]):
            self._fill_in()
        return super().real_value()

    def _fill_in(self) -> None:
        items = self.items.values() if type(self.items) is dict else self.items
        values = [x.real_value() if type(x) is Deferred or type(x) is Display else x for x in items]
        is_dict = type(self.items) is dict
        self.become(type(self.items)(zip(self.items, values, strict=True) if is_dict else values))


class Released(Remains, StandIn):
    __slots__ = ()
