"""Which dtypes the kernels take."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any, TypeVar

import numpy as np

from .._kernels.types import DType

_Result = TypeVar("_Result")

BOOL = np.dtype(np.bool_)
INT32 = np.dtype(np.int32)
INT64 = np.dtype(np.int64)
UINT64 = np.dtype(np.uint64)
FLOAT16 = np.dtype(np.float16)
FLOAT32 = np.dtype(np.float32)
FLOAT64 = np.dtype(np.float64)
_USUAL = {type(dtype): np.dtype(dtype.str) for dtype in map(np.dtype, "?bhilqBHILQefdFD")}
_TIME_CLASSES = frozenset({np.dtypes.DateTime64DType, np.dtypes.TimeDelta64DType})

KERNEL_DTYPES = (
    "bool",
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
    *("float16", "bfloat16", "float32", "float64", "complex64", "complex128"),
    *("datetime64", "timedelta64"),
)
# On Windows and on Apple's processors they equal float64 and complex128, also as a cache's keys.
_LONG_DOUBLES = "gG" if np.dtype(np.longdouble) == FLOAT64 else ""
KERNEL_TYPES = frozenset(np.dtype(code).type for code in "?bhilqBHILQefdFDMm" + _LONG_DOUBLES)
_INTEGER_RANGES: dict[type, tuple[int, int]] = {
    np.bool_: (0, 1),
    np.timedelta64: (-(2**63), 2**63 - 1),
    **{np.dtype(code).type: (np.iinfo(code).min, np.iinfo(code).max) for code in "bhilqBHILQ"},
}
# The integers of ml_dtypes, which NumPy does not know to be integers.
_NARROW_RANGES = {
    **{f"int{bits}": (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) for bits in (1, 2, 4)},
    **{f"uint{bits}": (0, 2**bits - 1) for bits in (1, 2, 4)},
}


def kernel_dtypes_except(*prefixes: str) -> tuple[str, ...]:
    return tuple(name for name in KERNEL_DTYPES if not name.startswith(prefixes))


def is_bfloat16(dtype: DType) -> bool:
    """Tell it by name, so that ml_dtypes need not be imported."""
    return dtype.itemsize == 2 and dtype.type.__name__ == "bfloat16"


def is_integer(dtype: DType) -> bool:
    return dtype.kind in "iu" or dtype.type.__name__ in _NARROW_RANGES


def has_integer_range(dtype: DType) -> bool:
    return dtype.kind in "bm" or is_integer(dtype)


def is_kernel_dtype(dtype: DType) -> bool:
    return dtype.type in KERNEL_TYPES or is_bfloat16(dtype)


def is_half(dtype: DType) -> bool:
    return dtype.type is np.float16 or is_bfloat16(dtype)


def is_float(dtype: DType) -> bool:
    """NumPy gives most of those of ml_dtypes no kind."""
    return dtype.kind == "f" or (dtype.kind == "V" and "float" in dtype.type.__name__)


def has_nan(dtype: DType) -> bool:
    """Whether NaN or NaT is among its values."""
    if dtype.type.__module__ == "numpy" or not is_float(dtype):
        return dtype.kind in "fcmM"
    with np.errstate(all="ignore"):
        return bool(np.isnan(np.array(np.nan).astype(dtype)))


def native(dtype: DType) -> DType:
    return dtype if dtype.isnative else dtype.newbyteorder("=")


def canonical(dtype: DType) -> DType:
    """The native dtype without metadata, and one choice among equal C types.

    A cache takes dtypes that differ in their metadata for one key, so it may hand out only these.
    """
    if (usual := _USUAL.get(type(dtype))) is not None:
        return usual
    if is_bfloat16(dtype):
        return np.dtype(dtype.type)
    return np.dtype(native(dtype).str) if dtype.kind in "biufcmMOSU" else native(dtype)


def cached_by_dtypes(function: Callable[..., _Result]) -> Callable[..., _Result]:
    """For results that hold a dtype, since `==` takes a unit of 1000ms for one of seconds."""
    cached = lru_cache(maxsize=2048)(lambda units, *arguments: function(*arguments))

    @wraps(function)
    def look_up(*arguments: Any) -> _Result:
        units = [np.datetime_data(each) for each in arguments if type(each) in _TIME_CLASSES]
        return cached(tuple(units), *arguments)

    return look_up


def integer_range(dtype: DType) -> tuple[int, int]:
    """The least and greatest value of an integer, bool or timedelta dtype."""
    return _INTEGER_RANGES.get(dtype.type) or _NARROW_RANGES[dtype.type.__name__]


def check_holds(dtype: DType, value: int) -> None:
    """Refuse an integer that an integer, bool or timedelta dtype would wrap."""
    if has_integer_range(dtype):
        least, greatest = integer_range(dtype)
        if not least <= value <= greatest:
            raise OverflowError(f"{value} does not fit {dtype}")
