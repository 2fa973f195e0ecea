"""Arrays as the rules see them, and what an op may do with one."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple, NoReturn, Protocol, SupportsIndex, TypeAlias

import numpy as np

from .._kernels.types import DType, Shape

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

# Python's own numbers have no dtype: they take that of the array they meet.
WEAK_TYPES = frozenset({int, float, complex})
Scalar: TypeAlias = complex | np.generic


class Shaped(Protocol):
    """An array, a node or an ArraySpec."""

    @property
    def shape(self) -> Shape: ...

    @property
    def dtype(self) -> DType: ...


class Result(NamedTuple):
    """The request of an op without options."""

    shape: Shape
    dtype: DType


class Use(Enum):
    """What is about to be done with an operand's values."""

    TRUTH = auto()  # taken as a condition
    CLASSIFY = auto()  # isnan, isinf, isfinite
    EQUAL = auto()
    ORDER = auto()  # compared or ranked; the result holds none of the values
    EXTREME = auto()  # as ORDER, but the result holds values: max, clip, median
    ARITHMETIC = auto()
    REDUCE = auto()  # summed or averaged
    SELECT = auto()  # some are picked out
    COPY = auto()  # moved, perhaps among zeros
    CHOOSE = auto()  # mixed with another operand's in one result, as by `where`
    STORE = auto()  # written into another operand's matrices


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

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ArraySpec) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash((self.shape, self.dtype))

    def __setattr__(self, name: str, value: object = None) -> NoReturn:
        raise AttributeError(f"ArraySpec: it is immutable, so {name} cannot change")

    __delattr__ = __setattr__
