"""Arrays as the rules see them."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol, SupportsIndex, TypeAlias

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
DType: TypeAlias = np.dtype[Any]
# Its extents are ints; those of a spec may also be None.
Shape: TypeAlias = tuple[Any, ...]
# Python's own numbers have no dtype: they take that of the array they meet.
WEAK_TYPES = frozenset({int, float, complex})


class Shaped(Protocol):
    """An array, an expression's node or an ArraySpec."""

    @property
    def shape(self) -> Shape: ...

    @property
    def dtype(self) -> DType: ...


class Chunked(Protocol):
    """A Dask array. Dask has few annotations, so what an op gives for one is typed as Any."""

    def __dask_graph__(self) -> Any: ...


@dataclass(frozen=True, init=False, repr=False)
class ArraySpec:
    """The shape and dtype of an array, without its data.

    Parameters
    ----------
    shape : iterable of int or None
        None is an extent that is unknown or depends on data.
    dtype : dtype-like

    Examples
    --------
    >>> cyops.ArraySpec((None, 3), "int8")
    ArraySpec(shape=(None, 3), dtype=int8)
    """

    __module__ = "cyops"

    shape: tuple[int | None, ...]
    dtype: DType

    def __init__(self, shape: Iterable[SupportsIndex | None], dtype: DTypeLike) -> None:
        try:
            extents = tuple(None if extent is None else operator.index(extent) for extent in shape)
        except TypeError:
            message = f"ArraySpec: shape must be a sequence of integers or None, not {shape!r}"
            raise TypeError(message) from None
        if any(extent is not None and extent < 0 for extent in extents):
            raise ValueError(f"ArraySpec: shape {extents} has a negative extent")
        object.__setattr__(self, "shape", extents)
        object.__setattr__(self, "dtype", np.dtype(dtype))

    def __repr__(self) -> str:
        return f"ArraySpec(shape={self.shape}, dtype={self.dtype})"
