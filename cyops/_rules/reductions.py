"""What describes a reduction, and the one rule of them all."""

import math
from collections.abc import Callable
from enum import Enum
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np

from .._kernels.types import Array, Axes, DType, Shape
from .arguments import axes_among, broadcast, check_rank
from .dtypes import BOOL, FLOAT64, INT64, canonical, has_nan, is_float, is_integer
from .reduction_options import ReduceOptions, degrees, group_counts, initial_in, shares
from .spec import WEAK_TYPES, Shaped, Use


class Statistic(Enum):
    """What the routes can tell of a lane. Most values name the NumPy function that does so."""

    COUNT = "count"  # of the selected items
    SUM = "sum"
    MEAN = "mean"
    VARIANCE = "var"
    DEVIATION = "std"
    MIN = "min"
    MAX = "max"
    ARGMIN = "argmin"
    ARGMAX = "argmax"
    # Each of the following stands alone in a reduction.
    HITS = "count_nonzero"
    ANY = "any"
    ALL = "all"
    MEDIAN = "median"
    QUANTILE = "quantile"


POSITIONS = (Statistic.ARGMIN, Statistic.ARGMAX)
EXTREMES = (Statistic.MIN, Statistic.MAX)
SPREADS = (Statistic.VARIANCE, Statistic.DEVIATION)
TRUTHS = (Statistic.HITS, Statistic.ANY, Statistic.ALL)
RANKS = (Statistic.MEDIAN, Statistic.QUANTILE)
# Labels that ask for a larger result than this, and than the input, are likely to be names.
_MOST_UNASKED_ITEMS = 2**24


class Reduction(NamedTuple):
    name: str
    statistics: tuple[Statistic, ...]
    use: Use
    kernel_dtypes: tuple[str, ...]
    # Makes the result of those of the statistics, if they are several.
    combine: Callable[..., Any] | None = None
    # Whether an empty lane is an error where there is neither `initial` nor NaN to give.
    needs_items: bool = False
    is_real_only: bool = False


class Request(NamedTuple):
    """A checked reduction, without its arrays. Every route receives this."""

    reduction: Reduction
    joint_shape: Shape  # of the operands, broadcast together
    values_dtype: DType
    dtypes: tuple[DType, ...]  # of the statistics
    axes: Axes  # the reduced ones
    is_flat: bool  # no axis was named
    keepdims: bool
    omits_nan: bool
    ddof: float
    q: Array | None
    groups: tuple[int | None, ...]  # for each key; None where the labels decide
    order: Axes | None  # the joint axes from slowest to fastest in memory, unless that is C's

    def laid_out(
        self, joint: tuple[object, ...], groups: tuple[object, ...], one: object = 1
    ) -> Shape:
        """A result's axes, but for that of q, in terms of some sizes of the joint ones."""
        first = self.axes[0] if self.axes else len(joint)
        rest = [
            one if axis in self.axes else size
            for axis, size in enumerate(joint[first:], first)
            if axis not in self.axes or (self.keepdims and not (groups and axis == first))
        ]
        return (*joint[:first], *groups, *rest)

    @property
    def shape(self) -> Shape:
        leading = () if self.q is None else self.q.shape
        return (*leading, *self.laid_out(self.joint_shape, self.groups))

    @property
    def dtype(self) -> DType | tuple[DType, ...]:
        if self.reduction.combine is None:
            return self.dtypes[0]
        result = self.reduction.combine(*(np.empty(0, dtype) for dtype in self.dtypes))
        return tuple(each.dtype for each in result) if isinstance(result, tuple) else result.dtype


def dtype_of(statistic: Statistic, dtype: DType) -> DType:
    """That of NumPy's function, for values of this dtype."""
    if statistic in (Statistic.COUNT, *TRUTHS):
        return BOOL if statistic in (Statistic.ANY, Statistic.ALL) else INT64
    if statistic in (*EXTREMES, *POSITIONS) and dtype.kind == "c":
        raise TypeError(f"values of dtype {dtype} have no order")
    if dtype.kind == "O":
        return INT64 if statistic in POSITIONS else canonical(dtype)
    if statistic in (Statistic.MEAN, *SPREADS) and dtype.kind in "biu":
        return FLOAT64
    if statistic is Statistic.MEDIAN and dtype.kind == "M":
        raise TypeError(f"values of dtype {dtype} have no median; use quantile(x, 0.5)")
    if statistic in RANKS and (dtype.kind == "b" or is_integer(dtype)):
        return FLOAT64
    if statistic in RANKS and has_nan(dtype) and dtype.kind != "c":
        return canonical(dtype)
    try:
        if statistic not in RANKS:
            with np.errstate(all="ignore"):
                return canonical(getattr(np, statistic.value)(np.zeros((1, 2), dtype), 1).dtype)
    except (TypeError, ValueError):
        pass
    raise TypeError(f"values of dtype {dtype} have no {statistic.value}")


def runs_on_kernels(reduction: Reduction, dtype: DType) -> bool:
    name = "float64" if dtype == FLOAT64 else dtype.name  # which longdouble may equal
    return name.partition("[")[0] in reduction.kernel_dtypes


def empty_lane_error(dtype: DType, lane: str = "a lane") -> ValueError:
    return ValueError(f"{lane} is empty, and {dtype} has no NaN to stand for that; pass initial=")


def within_reason(request: Request) -> Request:
    """Refuse a huge result, of a request that left out `groups`."""
    shape, joint = request.shape, request.joint_shape
    if None in (*shape, *joint):
        return request
    # An empty result may still have an axis that is too long to exist.
    if max((math.prod(shape), *filter(None, request.groups))) <= max(
        _MOST_UNASKED_ITEMS, math.prod(joint)
    ):
        return request
    raise ValueError(
        f"labels are positions, and these ask for a result of shape {shape}; number "
        "them with np.unique(labels, return_inverse=True), or pass groups= if that is meant"
    )


def joint_shape(*operands: Shaped | None) -> Shape:
    shapes = [each.shape for each in operands if each is not None]
    joint = shapes[0]
    for shape in shapes[1:]:
        joint = broadcast(joint, shape)

    def is_joint(shape: Shape) -> bool:
        pairs = zip(shape, joint, strict=False)
        return len(shape) == len(joint) and all(a == b or None in (a, b) for a, b in pairs)

    if len({*map(len, filter(None, shapes))}) > 1 and not any(map(is_joint, shapes)):
        raise ValueError(
            f"shapes {' and '.join(map(str, shapes))} would broadcast to {joint}, which none of "
            "them has; give all the same number of axes, as mask[:, None] does"
        )
    return joint


def _check_keys(reduction: Reduction, x: Shaped, keys: tuple[Shaped, ...]) -> None:
    for key in keys:
        if key.dtype.kind not in "biu":
            raise TypeError(
                f"by must hold integers or bools, not {key.dtype}; make labels with "
                "lazy(values).bin(edges) or np.unique(values, return_inverse=True)"
            )
    if reduction.statistics[0] not in TRUTHS and not runs_on_kernels(reduction, x.dtype):
        raise TypeError(f"by= does not apply to values of dtype {x.dtype}")


def reduce(
    reduction: Reduction,
    x: Shaped,
    where: Shaped | None,
    initial: Shaped | complex | None,
    keys: tuple[Shaped, ...],
    options: ReduceOptions,
) -> Request:
    statistics, axis, nan = reduction.statistics, options.axis, options.nan
    if isinstance(axis, tuple) and any(each in POSITIONS for each in statistics):
        raise TypeError(f"axis must be an integer or None, not {axis!r}")
    if not isinstance(nan, str) or nan not in ("propagate", "omit"):
        raise ValueError(f"nan must be 'propagate' or 'omit', not {nan!r}")
    if where is not None and where.dtype.kind != "b":
        raise TypeError(
            f"where must be bool or a Condition, not {where.dtype}; use lazy(where) != 0"
        )
    joint = joint_shape(x, where, *keys)
    axes = axes_among(axis, len(joint))
    is_real = x.dtype.kind == "b" or is_integer(x.dtype) or is_float(x.dtype)
    if reduction.is_real_only and not is_real:
        raise TypeError(f"x must hold bools, integers or floats, not {x.dtype}")
    dtypes = tuple(dtype_of(statistic, x.dtype) for statistic in statistics)
    if keys:
        _check_keys(reduction, x, keys)
    asked = group_counts(options.groups, len(keys))
    own = [2 if key.dtype.kind == "b" else n for key, n in zip_longest(keys, options.n_bins)]
    request = Request(
        reduction,
        joint,
        canonical(x.dtype),
        dtypes,
        axes,
        axis is None,
        bool(options.keepdims),
        nan == "omit",
        degrees(options.ddof),
        shares(options.q) if statistics[0] is Statistic.QUANTILE else None,
        tuple(n if count is None else count for count, n in zip(asked, own, strict=True)),
        options.order,
    )
    shape = check_rank(request.shape)
    if type(initial) in WEAK_TYPES or isinstance(initial, np.ndarray):
        initial_in(initial, dtypes[0])
    is_empty = initial is None and 0 in joint and None not in shape and math.prod(shape)
    if is_empty and reduction.needs_items and not has_nan(dtypes[0]):
        raise empty_lane_error(dtypes[0], "group 0" if keys else "a lane")
    return within_reason(request) if None in asked else request
