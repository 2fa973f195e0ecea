"""The side of an expression that resembles an ndarray: attributes, indexing and conversion."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, NoReturn, Self

import numpy as np
from numpy import ndarray

from .._arrays.checks import check
from .._arrays.facts import Facts, Use, box, index_facts, transpose_facts
from .._errors import NAMED_ERRORS, name_error, naming
from .._rules.spec import Array, DType, Shape
from . import table
from .formulas import formula_of
from .indexing import index, is_basic, rows_of, transpose
from .nodes import Node, leaf, numpy_leaf
from .operands import Wrapper
from .protocols import OnClassOnly, reduction_method, run_function
from .recipes import Recipe, take_apart
from .sources import values_of

if TYPE_CHECKING:
    from numpy.typing import DTypeLike


class ArrayLikeness(Wrapper):
    # How many tests and operators a condition joins to its first test, a shared part at each use.
    __slots__ = ("_length",)
    _length: int

    # pandas then leaves `series < lazy(x)` to this side.
    __pandas_priority__ = 5000
    __array_function__ = OnClassOnly(run_function)

    sum = reduction_method("sum")
    mean = reduction_method("mean")
    var = reduction_method("var")
    std = reduction_method("std")
    min = reduction_method("min")
    max = reduction_method("max")
    argmin = reduction_method("argmin")
    argmax = reduction_method("argmax")
    any = reduction_method("any")
    all = reduction_method("all")

    @classmethod
    def _holding(cls, node: Node, facts: Facts | None, length: int = 0) -> Self:
        result = object.__new__(cls)
        result._node, result._facts, result._length = node, facts, length
        return result

    @classmethod
    def _restore(cls, recipe: Recipe, arrays: list[Any], facts: Facts | None, length: int) -> Self:
        return cls._holding(recipe.follow(arrays), facts, length)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._restore, (*take_apart(self._node), self._facts, self._length)

    @property
    def shape(self) -> Shape:
        """The shape that the operands broadcast to. An extent that Dask does not know is None."""
        return self._node.shape

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self._node.shape)

    @property
    def size(self) -> int:
        """The number of elements."""
        return math.prod(self._known_shape(self.shape))

    @property
    def dtype(self) -> DType:
        """The dtype of the values."""
        return self._node.dtype

    @property
    def T(self) -> Self:
        """The expression with its axes reversed."""
        facts = transpose_facts(self._facts, self.ndim)
        return self._holding(transpose(self._node), facts, self._length)

    @staticmethod
    def _known_shape(shape: Shape) -> Shape:
        if None in shape:
            raise ValueError("lazy: chunk sizes are unknown; call compute_chunk_sizes() first")
        return shape

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("lazy: an expression without axes has no len()")
        return int(self._known_shape(self.shape[:1])[0])

    def __repr__(self) -> str:
        name, formula = type(self).__name__, formula_of(self._node)
        return f"<cyops.{name} of shape {self.shape} and dtype {self.dtype}: {formula}>"

    def __dir__(self) -> list[str]:
        return [name for name in super().__dir__() if hasattr(type(self), name)]

    def __bool__(self) -> NoReturn:
        raise TypeError(
            f"{type(self).__name__}: it has no single truth value; combine conditions with & and "
            "|, as in (0 < lazy(x)) & (lazy(x) < 1), not with `and`, `or` or a chained comparison"
        )

    def _values(self) -> Any:
        """A NumPy or Dask array, whatever the facts."""
        if self._node.form.over_dask and self._node.step:
            return table.OPS["evaluate"](self._holding(self._node, None))
        return values_of(self._node)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        is_bare = self._node.step is None
        if copy is False and not is_bare:
            name = type(self).__name__
            raise ValueError(f"{name}: its values do not exist yet, so copy=False cannot be met")
        try:
            values = box(np.asarray(self._values()), self._facts)
        except NAMED_ERRORS as error:
            name_error("evaluate", error)
            raise
        return np.array(values.view(), dtype, copy=copy) if is_bare else np.asarray(values, dtype)

    def to_dask_array(self) -> Any:
        """The values as a Dask array. This is how ``dask.array.asarray`` asks for them."""
        import dask.array

        values = self._values() if self._node.form.over_dask else np.asarray(self)
        return dask.array.asarray(values)  # type: ignore[no-untyped-call]

    def _part(self, key: tuple[Any, ...]) -> Any:
        is_known = None not in self.shape
        node = index(self._node, key) if is_known else leaf(self._values()[key])
        part = self._holding(node, index_facts(self._facts, key, self.shape), self._length)
        return part if node.shape or ... in key else part._selectable()[()]

    def __getitem__(self, key: Any) -> Any:
        node = self._node
        if type(key) is slice and self._facts is None and node.form.nodes == 1 and node.shape:
            return self._holding(numpy_leaf(node.operands[0][key]), None)  # as in x[1:] - x[:-1]
        parts = key if type(key) is tuple else (key,)
        if is_basic(parts):
            return self._part(parts)
        if len(parts) == 1 and hasattr(parts[0], "dtype"):
            key = parts[0]
        is_mask = getattr(getattr(key, "dtype", None), "kind", "") == "b"
        if is_mask and key.ndim and not hasattr(key, "filled"):
            shape = tuple(extent if extent == extent else None for extent in key.shape)
            if shape == self.shape[: key.ndim]:
                return table.OPS["boolean_mask"](self, key)
        return rows_of(self._selectable(), key)

    def _selectable(self) -> Array:
        """The values, unless handing them out would hide that they were rounded."""
        with naming("lazy"):
            check(Use.COPY, self._facts)
        return np.asarray(self)

    def __contains__(self, value: Any) -> bool:
        return bool(np.any(self == value))

    def __setitem__(self, key: Any, value: Any) -> NoReturn:
        raise TypeError(
            "lazy: an expression cannot be assigned to; write x[cond] = v as "
            "cyops.where(cond, v, x, out=x)"
        )


class _Missing:
    """An attribute that only an ndarray has. A __getattr__ would slow down all the others."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, instance: object, owner: type) -> NoReturn:
        raise AttributeError(
            f"{owner.__name__!r} object has no attribute {self._name!r}; cyops.evaluate(...) gives "
            "an ndarray, which has"
        )


_MISSING = {name for name in dir(ndarray) if name[0] != "_"} - set(vars(ArrayLikeness))
for _name in _MISSING:
    setattr(ArrayLikeness, _name, _Missing(_name))
