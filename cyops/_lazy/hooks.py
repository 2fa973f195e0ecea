"""What other libraries ask of an object that they do not know, answered so that none misreads it."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from .._arrays.checks import refuse_units
from .._kernels.types import Array
from .arraylike import ArrayLikeness


def _refuse_labelled(library: str) -> NoReturn:
    raise TypeError(
        f"lazy: {library} would match this expression by position, and overlook its labels; "
        "pass cyops.evaluate(expression) if position is meant"
    )


class WithHooks(ArrayLikeness):
    __slots__ = ()

    def _has_labels(self, of_xarray: bool) -> bool:
        axes = filter(None, self._facts.axes) if self._facts else ()
        return any(
            (axis.name is not None) == of_xarray and type(axis.labels) is not list for axis in axes
        )

    @property
    def __pandas_priority__(self) -> int | None:
        """With one, pandas leaves `series + expression` to this side, which compares the labels."""
        return 5000 if self._facts is not None else None

    @property
    def _typ(self) -> str:
        """pandas asks an object of this kind for `to_numpy`, and takes any other for a scalar."""
        return _refuse_labelled("pandas") if self._has_labels(of_xarray=False) else "npy_extension"

    def to_numpy(self, dtype: Any = None, *args: object, **kwargs: object) -> Array:
        """The values in a new array. This is how pandas asks for them."""
        return np.array(self, dtype)

    @property
    def variable(self) -> NoReturn:
        """xarray asks each operand for this."""
        if self._has_labels(of_xarray=True):
            _refuse_labelled("xarray")
        raise AttributeError("variable")

    @property
    def unit(self) -> NoReturn:
        """Astropy asks each operand for this."""
        if self._facts is not None and self._facts.unit is not None:
            refuse_units(self._facts)
        raise AttributeError("unit")

    @classmethod
    def __torch_function__(
        cls, function: Callable[..., Any], types: object, args: Any = (), kwargs: Any = None
    ) -> Any:
        def as_tensors(value: Any) -> Any:
            if type(value) in (list, tuple):
                return type(value)(map(as_tensors, value))
            is_ours = isinstance(value, ArrayLikeness)
            return sys.modules["torch"].from_numpy(np.array(value)) if is_ours else value

        kwargs = kwargs or {}
        if isinstance(kwargs.get("out"), ArrayLikeness):
            raise TypeError("lazy: PyTorch cannot write to an expression; pass the tensor itself")
        return function(*as_tensors(args), **{key: as_tensors(x) for key, x in kwargs.items()})
