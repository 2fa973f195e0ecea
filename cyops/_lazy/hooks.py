"""What other libraries ask of an unknown object, answered so that none misreads it."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NoReturn

import numpy as np

from .._arrays.checks import refuse_units
from .._kernels.types import Array
from .arraylike import ArrayLikeness

if TYPE_CHECKING:
    from numpy.typing import DTypeLike


def _caller(depth: int = 1) -> tuple[str, str]:
    """The library and the function that called a hook.

    `frame.where(cond)` and `grid[cond]` ask for nothing that NumPy would not, so only this tells.
    """
    try:
        frame = sys._getframe(depth + 1)
    except ValueError:
        return "", ""
    return str(frame.f_globals.get("__name__")).partition(".")[0], frame.f_code.co_name


class WithHooks(ArrayLikeness):
    __slots__ = ()

    def _check_handed_to(self, library: str) -> None:
        for axis in filter(None, self._facts.axes) if self._facts else ():
            own = "pandas" if axis.name is None else "xarray"
            if own == library and type(axis.labels) is not list:
                raise TypeError(
                    f"lazy: {library} would match this expression by position, and overlook its "
                    "labels; pass cyops.evaluate(expression) if position is meant"
                )

    def _check_asked_by(self, library: str, function: str) -> None:
        self._check_handed_to(library)
        if (library, function) == ("pandas", "__init__") and self.shape[:1] == (0,):
            raise TypeError(
                "lazy: pandas would drop the dtype and columns of an empty expression; pass "
                "cyops.evaluate(expression)"
            )

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        if self._facts is not None or 0 in self._node.shape:
            self._check_asked_by(*_caller())
        return super().__array__(dtype, copy)

    def __len__(self) -> int:
        if not (length := super().__len__()):
            self._check_asked_by(*_caller())
        return length

    def __hash__(self) -> NoReturn:
        raise TypeError(
            f"unhashable type: {type(self).__name__!r}; as the key of a frame, pass "
            "cyops.evaluate(expression)"
        )

    @property
    def copy(self) -> Callable[[], Array]:
        """`dask.array.from_array` copies its source, whose slices would else be its blocks."""
        if _caller()[0] == "dask":
            return self.to_numpy
        raise AttributeError("an expression has no 'copy'; cyops.evaluate(...) gives a new array")

    @property
    def __pandas_priority__(self) -> int | None:
        """With one, pandas leaves `series + expression` to this side, which compares the labels."""
        if self._facts is None:
            return None
        # pandas' in-place operators would take the NotImplemented for their result.
        if _caller(2) == ("pandas", "_inplace_method"):
            raise TypeError("lazy: pandas cannot take this expression in place; write s = s + x")
        return 5000

    @property
    def _typ(self) -> str:
        """pandas asks an object of this kind for `to_numpy`, and takes any other for a scalar."""
        self._check_handed_to("pandas")
        # Before version 3, it would take a condition of that kind for the positions 0 and 1, and
        # `isin` would make objects of the items, among which it finds no NaN.
        is_misread = _caller(3) in (("pandas", "is_bool_indexer"), ("pandas", "isin"))
        return "extension" if is_misread and _caller()[1] != "extract_array" else "npy_extension"

    def to_numpy(self, dtype: DTypeLike | None = None, *args: object, **kwargs: object) -> Array:
        """The values in a new array. This is how pandas asks for them."""
        return np.array(self, dtype)

    @property
    def variable(self) -> NoReturn:
        """xarray asks each operand for this, or for `dims`."""
        self._check_handed_to("xarray")
        raise AttributeError("an expression is no xarray object")

    dims = variable

    @property
    def unit(self) -> NoReturn:
        """Astropy asks each operand for this, and Pint for `_units`."""
        if self._facts is not None and self._facts.unit is not None:
            refuse_units(self._facts)
        raise AttributeError("an expression is no quantity")

    _units = unit

    @classmethod
    def __torch_function__(
        cls, function: Callable[..., object], types: object, args: Sequence[object] = (),
        kwargs: dict[str, object] | None = None,
    ) -> object:  # fmt: skip
        def as_tensors(value: object) -> object:
            if type(value) is list or type(value) is tuple:
                return type(value)(map(as_tensors, value))
            is_ours = isinstance(value, ArrayLikeness)
            return sys.modules["torch"].from_numpy(np.array(value)) if is_ours else value

        kwargs = kwargs or {}
        if isinstance(kwargs.get("out"), ArrayLikeness):
            raise TypeError("lazy: PyTorch cannot write to an expression; pass the tensor itself")
        return function(*map(as_tensors, args), **{key: as_tensors(x) for key, x in kwargs.items()})
