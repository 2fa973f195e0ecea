"""The side of an expression that resembles an ndarray: attributes, indexing and conversion."""

from __future__ import annotations

import math
import weakref
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NoReturn, Self

import numpy as np
from numpy import ndarray

from .._arrays.checks import check, relabelled
from .._arrays.facts import Facts, Habit, box
from .._arrays.labels import indexed, padded, trimmed
from .._arrays.output import is_same_view
from .._errors import naming
from .._graph.building import as_node
from .._graph.nodes import Node
from .._graph.views import is_basic, spelled_out, transposed, view
from .._kernels.types import Array, DType, Shape
from .._ops.keeping import as_stored, is_small
from .._ops.operands import Held, usable
from .._ops.select import boolean_mask, evaluate
from .._plan.run.select import rows_of
from .._plan.sources import values_of
from .._rules.spec import Use
from .meanings import check_items, check_key
from .protocols import OnClassOnly, reduction_method
from .uses import written

if TYPE_CHECKING:
    from numpy.typing import DTypeLike


class ArrayLikeness(Held):
    __slots__ = ("__weakref__", "_whole")
    _whole: weakref.ref[ArrayLikeness]  # of a slice that shares no memory with it

    __array_function__ = OnClassOnly()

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
    def _holding(cls, node: Node, facts: Facts | None) -> Self:
        result = cls.__new__(cls)
        result._node, result._facts = node, facts
        return result

    @classmethod
    def _restore(cls, values: Array, facts: Facts | None) -> Self:
        return cls._holding(as_node(values), facts)

    def __reduce__(self) -> tuple[Callable[..., Self], tuple[Array, Facts | None]]:
        facts = self._facts and self._facts._replace(
            is_detached=False, axes=trimmed(self._facts.axes)
        )
        return self._restore, (self._bare_values(), facts)

    def __copy__(self) -> Self:
        return self._restore(
            self._bare_values(), self._facts and self._facts._replace(is_detached=False)
        )

    def _sliceable(self) -> Node:
        """Its node. A small formula is computed first, so that slices share its memory."""
        node = self._node
        if node.step and not node.borrows and is_small(node) and not self._is_cut_off():
            node = self._node = as_stored(node)
        return node

    def _sliced(self, node: Node, facts: Facts | None) -> Self:
        part = self._holding(node, facts)
        if self._is_cut_off():
            part._whole = self._whole
        elif self._node.step:
            part._whole = weakref.ref(self)
        return part

    def _is_cut_off(self) -> bool:
        """Whether it is a slice of a formula that is still in use, and would miss a write."""
        return hasattr(self, "_whole") and self._whole() is not None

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
        return math.prod(_known(self.shape))

    @property
    def dtype(self) -> DType:
        """The dtype of the values."""
        return self._node.dtype

    @property
    def T(self) -> Self:
        """The expression with its axes reversed."""
        node, facts = self._sliceable(), self._facts
        facts = facts and relabelled(facts, padded(facts.axes, node.ndim)[::-1])
        is_known = None not in node.shape
        order = range(node.ndim)[::-1]
        turned = transposed(node, order) if is_known else as_node(self._chunked().T)
        return written(self._sliced(turned, facts))

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("lazy: an expression without axes has no len()")
        return int(_known(self.shape[:1])[0])

    def __repr__(self) -> str:
        from .._graph.formulas import formula_of

        name, formula = type(self).__name__, formula_of(self._node)
        return f"<cyops.{name} of shape {self.shape} and dtype {self.dtype}: {formula}>"

    def __dir__(self) -> list[str]:
        return [name for name in super().__dir__() if hasattr(type(self), name)]

    def __bool__(self) -> NoReturn:
        raise TypeError(
            f"{type(self).__name__}: it has no single truth value; combine conditions with & and "
            "|, as in (0 < lazy(x)) & (lazy(x) < 1), not with `and`, `or` or a chained comparison"
        )

    def _bare_values(self) -> Any:
        return evaluate(Held(self._node, None))  # type: ignore[arg-type]

    def _chunked(self) -> Any:
        return self._bare_values() if self._node.step else self._node.array

    def _values(self, keeps: bool) -> Array:
        """Its array, whatever the facts. If it `keeps` that, the array is now the expression."""
        with naming("evaluate"):
            node = usable(self)
            if node.over_dask:
                return np.asarray(self._chunked())
            if not (keeps and node.step):
                return values_of(node)
            self._node = as_stored(node)
            return values_of(self._node)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        node, facts = self._node, self._facts
        is_boxed = facts is not None and facts.boxed
        if copy is False and (is_boxed or type(node.array) is not ndarray):
            name = type(self).__name__
            raise ValueError(f"{name}: its values do not exist yet, so copy=False cannot be met")
        is_same = not is_boxed and (dtype is None or np.dtype(dtype) == node.dtype)
        values = self._values(keeps=is_same and not copy)
        if is_boxed or self._node.array is None or self._node.over_dask:
            return np.asarray(box(values, facts), dtype)
        values = values.view()
        if self._is_cut_off():
            values.flags.writeable = False
        return np.array(values, dtype, copy=copy)

    def to_dask_array(self) -> Any:
        """The values as a Dask array. This is how ``dask.array.asarray`` asks for them."""
        import dask.array

        values = self._chunked() if self._node.over_dask else np.array(self)
        return dask.array.asarray(values)  # type: ignore[no-untyped-call]

    def _part(self, key: tuple[object, ...]) -> Self:
        node, facts = self._sliceable(), self._facts
        spelled = spelled_out(key, node.shape)
        facts = facts and relabelled(facts, indexed(facts.axes, spelled, node.ndim))
        is_known = None not in node.shape
        return self._sliced(
            view(node, spelled) if is_known else as_node(self._chunked()[key]), facts
        )

    def __getitem__(self, key: Any) -> Any:
        node, facts = self._node, self._facts
        is_bare = type(node.array) is ndarray and not node.is_result
        if type(key) is slice and facts is None and is_bare and node.shape:
            return self._holding(node.viewed_as(node.array[key]), None)
        parts = key if type(key) is tuple else (key,)
        if len(parts) == 1 and hasattr(parts[0], "dtype"):
            key = parts[0]
        is_mask = getattr(getattr(key, "dtype", None), "kind", "") == "b"
        if is_mask and key.ndim and not hasattr(key, "filled"):
            shape = tuple(extent if extent == extent else None for extent in key.shape)
            if shape == self.shape[: key.ndim]:
                return boolean_mask(self, key)
        is_slice = (
            len(parts) == 1 and is_basic(parts) and not isinstance(parts[0], int | np.integer)
        )
        is_mask = is_mask or (
            type(key) is list and bool(key) and isinstance(key[0], bool | np.bool_)
        )
        if facts is not None and not (is_slice or is_mask):
            with naming("lazy"):
                check_key(facts, node.shape, parts)
        if not is_basic(parts):
            return rows_of(self._selectable(), key)
        part = self._part(parts)
        return written(part) if part.shape or ... in parts else part._selectable()[()]

    def _selectable(self) -> Array:
        """The values, unless giving some of them would hide that they were rounded."""
        with naming("lazy"):
            check(Use.COPY, self._facts)
        return box(self._values(keeps=False), self._facts)

    def __iter__(self) -> Iterator[Any]:
        with naming("lazy"):
            check_items(self._facts, "iteration", Habit.WORKS_BY_COLUMN)
            check(Use.COPY, self._facts)
        # PyTorch takes a key whose rows are arrays for a tuple of keys.
        return map(self.__getitem__, range(len(self))) if self.ndim > 1 else iter(np.asarray(self))

    def __contains__(self, value: object) -> bool:
        with naming("lazy"):
            check_items(self._facts, "`in`", Habit.WORKS_BY_COLUMN | Habit.KEYS_ARE_LABELS)
        return bool(np.count_nonzero(self == value))

    def __setitem__(self, key: object, value: object) -> None:
        if (
            isinstance(value, ArrayLikeness)
            and type(self._node.array) is type(value._node.array) is ndarray
        ):
            parts = key if type(key) is tuple else (key,)
            if is_basic(parts) and is_same_view(self._part(parts)._node.array, value._node.array):
                return  # as after `cond[a:b] &= other`
        raise TypeError(
            "lazy: an expression cannot be assigned to; assign to the array itself, as in "
            "x[cond] = v, or to x = cyops.evaluate(expression)"
        )


def _known(shape: Shape) -> Shape:
    if None in shape:
        raise ValueError("lazy: chunk sizes are unknown; call compute_chunk_sizes() first")
    return shape


class _Missing:
    """An attribute that only an ndarray has. A __getattr__ would slow down all the others."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, instance: object, owner: type) -> NoReturn:
        raise AttributeError(
            f"{owner.__name__!r} object has no attribute {self._name!r}; cyops.evaluate(...) gives "
            "an ndarray, which has"
        )


for _name in {name for name in dir(ndarray) if name[0] != "_"} - set(vars(ArrayLikeness)):
    setattr(ArrayLikeness, _name, _Missing(_name))
