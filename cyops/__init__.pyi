"""What a type checker sees: the result of an op depends on its arguments."""

from typing import (
    Any,
    Literal,
    Protocol,
    SupportsIndex,
    TypeAlias,
    TypedDict,
    TypeVar,
    Unpack,
    overload,
)

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._fuse.comparison import Comparison as Comparison
from ._fuse.comparison import compare as compare
from ._fuse.decorator import fuse as fuse
from ._fuse.decorator import unfused as unfused
from ._fuse.explanation import Explanation as Explanation
from ._fuse.explanation import explain as explain
from ._kernels.types import Array
from ._lazy.expression import Condition as Condition
from ._lazy.expression import Lazy as Lazy
from ._ops.catalogue import Op as Op
from ._ops.catalogue import get_op as get_op
from ._ops.catalogue import infer as infer
from ._ops.catalogue import list_ops as list_ops
from ._ops.order import NanRule
from ._ops.reductions import AxisLike, Groups, NanOption
from ._ops.reductions import Summary as Summary
from ._rules.spec import ArraySpec as ArraySpec
from ._runtime import get_config as get_config
from ._runtime import get_num_threads as get_num_threads
from ._runtime import set_num_threads as set_num_threads

__version__: str

class _Chunked(Protocol):
    """A Dask array. Dask has few annotations, so what an op gives for one is typed as Any."""

    def __dask_graph__(self) -> object: ...

_Input: TypeAlias = ArrayLike | _Chunked
_Keys: TypeAlias = _Input | tuple[_Input, ...] | None

class _InMemory(TypedDict, total=False):
    """The options with which the result of a reduction is a NumPy scalar."""

    where: NDArray[np.bool_] | Condition | None
    nan: NanOption

class _Options(TypedDict, total=False):
    where: _Input | None
    nan: NanOption
    keepdims: bool
    by: _Keys
    groups: Groups

_Float = TypeVar("_Float", bound=np.floating[Any])
_Item = TypeVar("_Item", bound=np.generic)
_Whole: TypeAlias = NDArray[np.integer[Any] | np.bool_]

@overload
def lazy(x: _Chunked) -> Any: ...
@overload
def lazy(x: Condition) -> Condition: ...  # type: ignore[overload-overlap]
@overload
def lazy(x: ArrayLike) -> Lazy: ...
def describe(
    x: _Input,
    /,
    axis: AxisLike | None = ...,
    *,
    ddof: float = ...,
    **options: Unpack[_Options],
) -> Summary: ...
@overload
def all(cond: _Chunked, /, axis: AxisLike | None = ..., *, keepdims: bool = ...) -> Any: ...
@overload
def all(cond: ArrayLike, /, axis: None = None, *, keepdims: Literal[False] = False) -> np.bool_: ...
@overload
def all(cond: ArrayLike, /, axis: AxisLike | None = ..., *, keepdims: bool = ...) -> Any: ...
@overload
def any(cond: _Chunked, /, axis: AxisLike | None = ..., *, keepdims: bool = ...) -> Any: ...
@overload
def any(cond: ArrayLike, /, axis: None = None, *, keepdims: Literal[False] = False) -> np.bool_: ...
@overload
def any(cond: ArrayLike, /, axis: AxisLike | None = ..., *, keepdims: bool = ...) -> Any: ...
@overload
def argmax(
    x: _Chunked, /, axis: SupportsIndex | None = ..., **options: Unpack[_Options]
) -> Any: ...
@overload
def argmax(x: ArrayLike, /, axis: None = None, **options: Unpack[_InMemory]) -> np.int64: ...
@overload
def argmax(x: _Input, /, axis: SupportsIndex | None = ..., **options: Unpack[_Options]) -> Any: ...
@overload
def argmin(
    x: _Chunked, /, axis: SupportsIndex | None = ..., **options: Unpack[_Options]
) -> Any: ...
@overload
def argmin(x: ArrayLike, /, axis: None = None, **options: Unpack[_InMemory]) -> np.int64: ...
@overload
def argmin(x: _Input, /, axis: SupportsIndex | None = ..., **options: Unpack[_Options]) -> Any: ...
@overload
def argwhere(
    cond: _Chunked, /, *, dtype: DTypeLike = ..., limit: SupportsIndex | None = ...
) -> Any: ...
@overload
def argwhere(
    cond: ArrayLike, /, *, dtype: DTypeLike = ..., limit: SupportsIndex | None = ...
) -> Array: ...
@overload
def boolean_mask(x: _Chunked, cond: ArrayLike, /, axis: SupportsIndex = ...) -> Any: ...
@overload
def boolean_mask(x: ArrayLike, cond: _Chunked, /, axis: SupportsIndex = ...) -> Any: ...
@overload
def boolean_mask(x: ArrayLike, cond: ArrayLike, /, axis: SupportsIndex = ...) -> Array: ...
@overload
def bounding_box(cond: _Chunked, /) -> Any: ...
@overload
def bounding_box(cond: ArrayLike, /) -> tuple[slice, ...]: ...
@overload
def count_nonzero(
    cond: _Chunked,
    /,
    axis: AxisLike | None = ...,
    *,
    keepdims: bool = ...,
    by: _Keys = ...,
    groups: Groups = ...,
) -> Any: ...
@overload
def count_nonzero(
    cond: ArrayLike, /, axis: None = None, *, keepdims: Literal[False] = False
) -> int: ...
@overload
def count_nonzero(
    cond: ArrayLike, /, axis: AxisLike, *, keepdims: bool = ...
) -> NDArray[np.int64]: ...
@overload
def count_nonzero(
    cond: ArrayLike,
    /,
    axis: AxisLike | None = ...,
    *,
    keepdims: bool = ...,
    by: _Keys = ...,
    groups: Groups = ...,
) -> Any: ...
@overload
def diag(x: _Chunked, /) -> Any: ...
@overload
def diag(x: ArrayLike, /, *, out: Array | None = None) -> Array: ...
@overload
def diag_part(x: _Chunked, /) -> Any: ...
@overload
def diag_part(x: ArrayLike, /, *, out: Array | None = None) -> Array: ...
@overload
def evaluate(expr: _Chunked, /) -> Any: ...
@overload
def evaluate(expr: ArrayLike, /, *, out: Array | None = ...) -> NDArray[Any]: ...
@overload
def find_first(cond: _Chunked, /, axis: SupportsIndex | None = ...) -> Any: ...
@overload
def find_first(cond: ArrayLike, /, axis: None = None) -> int: ...
@overload
def find_first(cond: ArrayLike, /, axis: SupportsIndex) -> NDArray[np.int64]: ...
@overload
def find_last(cond: _Chunked, /, axis: SupportsIndex | None = ...) -> Any: ...
@overload
def find_last(cond: ArrayLike, /, axis: None = None) -> int: ...
@overload
def find_last(cond: ArrayLike, /, axis: SupportsIndex) -> NDArray[np.int64]: ...
@overload
def find_runs(
    cond: _Chunked, /, axis: SupportsIndex | None = ..., *, min_length: SupportsIndex = ...
) -> tuple[Any, ...]: ...
@overload
def find_runs(
    cond: ArrayLike, /, axis: SupportsIndex | None = ..., *, min_length: SupportsIndex = ...
) -> tuple[NDArray[np.int64], ...]: ...
@overload
def first_unsorted(
    x: _Chunked,
    /,
    axis: SupportsIndex | None = ...,
    *,
    strict: bool = ...,
    descending: bool = ...,
    nan: NanRule = ...,
) -> Any: ...
@overload
def first_unsorted(
    x: ArrayLike,
    /,
    axis: None = None,
    *,
    strict: bool = ...,
    descending: bool = ...,
    nan: NanRule = ...,
) -> int: ...
@overload
def first_unsorted(
    x: ArrayLike,
    /,
    axis: SupportsIndex,
    *,
    strict: bool = ...,
    descending: bool = ...,
    nan: NanRule = ...,
) -> NDArray[np.int64]: ...
@overload
def flatnonzero(
    cond: _Chunked, /, *, dtype: DTypeLike = ..., limit: SupportsIndex | None = ...
) -> Any: ...
@overload
def flatnonzero(
    cond: ArrayLike, /, *, dtype: DTypeLike = ..., limit: SupportsIndex | None = ...
) -> Array: ...
@overload
def is_non_decreasing(
    x: _Chunked, /, axis: SupportsIndex | None = ..., *, nan: NanRule = ...
) -> Any: ...
@overload
def is_non_decreasing(x: ArrayLike, /, axis: None = None, *, nan: NanRule = ...) -> bool: ...
@overload
def is_non_decreasing(
    x: ArrayLike, /, axis: SupportsIndex, *, nan: NanRule = ...
) -> NDArray[np.bool_]: ...
@overload
def is_sorted(
    x: _Chunked,
    /,
    axis: SupportsIndex | None = ...,
    *,
    strict: bool = ...,
    descending: bool = ...,
    nan: NanRule = ...,
) -> Any: ...
@overload
def is_sorted(
    x: ArrayLike,
    /,
    axis: None = None,
    *,
    strict: bool = ...,
    descending: bool = ...,
    nan: NanRule = ...,
) -> bool: ...
@overload
def is_sorted(
    x: ArrayLike,
    /,
    axis: SupportsIndex,
    *,
    strict: bool = ...,
    descending: bool = ...,
    nan: NanRule = ...,
) -> NDArray[np.bool_]: ...
@overload
def is_strictly_increasing(
    x: _Chunked, /, axis: SupportsIndex | None = ..., *, nan: NanRule = ...
) -> Any: ...
@overload
def is_strictly_increasing(x: ArrayLike, /, axis: None = None, *, nan: NanRule = ...) -> bool: ...
@overload
def is_strictly_increasing(
    x: ArrayLike, /, axis: SupportsIndex, *, nan: NanRule = ...
) -> NDArray[np.bool_]: ...
@overload
def longest_run(cond: _Chunked, /, axis: SupportsIndex | None = ...) -> Any: ...
@overload
def longest_run(cond: ArrayLike, /, axis: None = None) -> int: ...
@overload
def longest_run(cond: ArrayLike, /, axis: SupportsIndex) -> NDArray[np.int64]: ...
@overload
def matrix_band_part(
    x: _Chunked, /, num_lower: SupportsIndex, num_upper: SupportsIndex, *, fill: object = None
) -> Any: ...
@overload
def matrix_band_part(
    x: ArrayLike,
    /,
    num_lower: SupportsIndex,
    num_upper: SupportsIndex,
    *,
    out: Array | None = None,
    fill: object = None,
) -> Array: ...
@overload
def matrix_diag(v: _Chunked, /, offset: SupportsIndex = 0) -> Any: ...
@overload
def matrix_diag(
    v: ArrayLike, /, offset: SupportsIndex = 0, *, out: Array | None = None
) -> Array: ...
@overload
def matrix_diag_part(x: _Chunked, /, offset: SupportsIndex = 0) -> Any: ...
@overload
def matrix_diag_part(
    x: ArrayLike, /, offset: SupportsIndex = 0, *, out: Array | None = None
) -> Array: ...
@overload
def matrix_set_diag(x: _Chunked, v: ArrayLike, /, offset: SupportsIndex = 0) -> Any: ...
@overload
def matrix_set_diag(x: ArrayLike, v: _Chunked, /, offset: SupportsIndex = ...) -> Any: ...
@overload
def matrix_set_diag(
    x: ArrayLike, v: ArrayLike, /, offset: SupportsIndex = 0, *, out: Array | None = None
) -> Array: ...
@overload
def max(
    x: NDArray[_Item], /, axis: None = None, *, initial: object = ..., **options: Unpack[_InMemory]
) -> _Item: ...
@overload
def max(
    x: _Input,
    /,
    axis: AxisLike | None = ...,
    *,
    initial: object = ...,
    **options: Unpack[_Options],
) -> Any: ...
@overload
def mean(x: NDArray[_Float], /, axis: None = None, **options: Unpack[_InMemory]) -> _Float: ...
@overload
def mean(x: _Whole, /, axis: None = None, **options: Unpack[_InMemory]) -> np.float64: ...
@overload
def mean(x: _Input, /, axis: AxisLike | None = ..., **options: Unpack[_Options]) -> Any: ...
@overload
def median(x: NDArray[_Float], /, axis: None = None, **options: Unpack[_InMemory]) -> _Float: ...
@overload
def median(x: _Input, /, axis: AxisLike | None = ..., **options: Unpack[_Options]) -> Any: ...
@overload
def min(
    x: NDArray[_Item], /, axis: None = None, *, initial: object = ..., **options: Unpack[_InMemory]
) -> _Item: ...
@overload
def min(
    x: _Input,
    /,
    axis: AxisLike | None = ...,
    *,
    initial: object = ...,
    **options: Unpack[_Options],
) -> Any: ...
@overload
def nonzero(
    cond: _Chunked, /, *, dtype: DTypeLike = ..., limit: SupportsIndex | None = ...
) -> Any: ...
@overload
def nonzero(
    cond: ArrayLike, /, *, dtype: DTypeLike = ..., limit: SupportsIndex | None = ...
) -> tuple[Array, ...]: ...
@overload
def quantile(
    x: NDArray[_Float], q: float, /, axis: None = None, **options: Unpack[_InMemory]
) -> _Float: ...
@overload
def quantile(
    x: _Input,
    q: ArrayLike,
    /,
    axis: AxisLike | None = ...,
    **options: Unpack[_Options],
) -> Any: ...
@overload
def std(
    x: NDArray[_Float], /, axis: None = None, *, ddof: float = ..., **options: Unpack[_InMemory]
) -> _Float: ...
@overload
def std(
    x: _Whole, /, axis: None = None, *, ddof: float = ..., **options: Unpack[_InMemory]
) -> np.float64: ...
@overload
def std(
    x: _Input,
    /,
    axis: AxisLike | None = ...,
    *,
    ddof: float = ...,
    **options: Unpack[_Options],
) -> Any: ...
@overload
def sum(x: NDArray[_Float], /, axis: None = None, **options: Unpack[_InMemory]) -> _Float: ...
@overload
def sum(x: _Whole, /, axis: None = None, **options: Unpack[_InMemory]) -> np.integer[Any]: ...
@overload
def sum(x: _Input, /, axis: AxisLike | None = ..., **options: Unpack[_Options]) -> Any: ...
@overload
def trace(
    x: _Chunked,
    /,
    offset: SupportsIndex = 0,
    *,
    axis1: SupportsIndex = -2,
    axis2: SupportsIndex = -1,
) -> Any: ...
@overload
def trace(
    x: ArrayLike,
    /,
    offset: SupportsIndex = 0,
    *,
    axis1: SupportsIndex = -2,
    axis2: SupportsIndex = -1,
    out: Array | None = None,
) -> Array: ...
@overload
def tril(x: _Chunked, /, k: SupportsIndex = 0, *, fill: object = None) -> Any: ...
@overload
def tril(
    x: ArrayLike, /, k: SupportsIndex = 0, *, out: Array | None = None, fill: object = None
) -> Array: ...
@overload
def triu(x: _Chunked, /, k: SupportsIndex = 0, *, fill: object = None) -> Any: ...
@overload
def triu(
    x: ArrayLike, /, k: SupportsIndex = 0, *, out: Array | None = None, fill: object = None
) -> Array: ...
@overload
def var(
    x: NDArray[_Float], /, axis: None = None, *, ddof: float = ..., **options: Unpack[_InMemory]
) -> _Float: ...
@overload
def var(
    x: _Whole, /, axis: None = None, *, ddof: float = ..., **options: Unpack[_InMemory]
) -> np.float64: ...
@overload
def var(
    x: _Input,
    /,
    axis: AxisLike | None = ...,
    *,
    ddof: float = ...,
    **options: Unpack[_Options],
) -> Any: ...
@overload
def where(cond: _Chunked, x: object = ..., y: object = ..., /) -> Any: ...
@overload
def where(cond: ArrayLike, x: _Chunked, y: object, /) -> Any: ...
@overload
def where(cond: ArrayLike, x: ArrayLike, y: _Chunked, /) -> Any: ...
@overload
def where(
    cond: ArrayLike, x: ArrayLike = ..., y: ArrayLike = ..., /, *, out: Array | None = ...
) -> Array: ...
