"""lazy and Condition: comparisons that wait for an op to evaluate them."""

from __future__ import annotations

import math
import operator
import sys
from collections.abc import Callable
from itertools import repeat
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
from numpy import generic, ndarray

from .._arrays.foreign import dask_shape, is_dask_array
from .._arrays.intake import as_array, has_units, scalar_operand
from .._arrays.output import allocate
from .._errors import NAMED_ERRORS, name_error
from .._kernels.consume.values import write_values
from .._kernels.produce.operations import Operation as op
from .._kernels.produce.program import Program
from .._ops import fallbacks as _fallbacks
from .._rules.arguments import broadcast
from .._rules.dtypes import BOOL, is_kernel_dtype
from .._rules.spec import WEAK_TYPES, Array, DType, Shape
from . import comparisons as _comparisons
from .comparisons import AND, NOT, OR, XOR, Comparison, Step, against_number, compare

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

# Bounds the memory of a condition that is combined with itself again and again.
MAX_STEPS = 100_000
# Together these bound the memory of the masks that _shrink makes.
_SMALL_MASK_SIZE = 2**16
_MAX_SMALL_MASKS = 64

_new = object.__new__


class _Expression:
    """What lazy arrays and conditions share: the logical operators."""

    __slots__ = ("_over_dask", "_shape")
    _over_dask: bool
    _shape: Shape

    # NumPy, Dask and pandas then leave `array < lazy(x)` and `mask & cond` to this side.
    __array_ufunc__ = None
    __pandas_priority__ = 5000

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "Condition: it has no single truth value; combine conditions with & and |, as in "
            "(0 < lazy(x)) & (lazy(x) < 1), not with `and`, `or` or a chained comparison"
        )

    def __and__(self, other: _Expression | ArrayLike) -> Condition:
        return _join(AND, self, other)

    def __or__(self, other: _Expression | ArrayLike) -> Condition:
        return _join(OR, self, other)

    def __xor__(self, other: _Expression | ArrayLike) -> Condition:
        return _join(XOR, self, other)

    __rand__, __ror__, __rxor__ = __and__, __or__, __xor__

    def __invert__(self) -> Condition:
        cond = _logical_operand(self)
        return condition_of([*cond._steps, NOT], cond._shape, cond._over_dask, cond._depth)


class Condition(_Expression):
    """A mask that is never allocated: the op that receives it evaluates it as it scans.

    Comparing a `lazy` array builds one. Conditions combine with each other and with bool arrays
    through ``&``, ``|``, ``^`` and ``~``. They hold their operands, not copies.

    Examples
    --------
    >>> x = cyops.lazy(np.array([1, 5, 9]))
    >>> cond = (x > 2) & ~(x == 9)
    >>> cond.shape
    (3,)
    >>> np.asarray(cond)
    array([False,  True, False])
    """

    __module__ = "cyops"
    __slots__ = ("_depth", "_steps")
    _steps: list[Step]
    _depth: int  # about how many bitmaps evaluating it keeps at once

    def __init__(self) -> None:
        raise TypeError("Condition: build one by comparing, as in cyops.lazy(x) > 0")

    @property
    def shape(self) -> Shape:
        """The shape that the operands broadcast to."""
        return self._shape

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self._shape)

    @property
    def dtype(self) -> DType:
        """Always bool."""
        return BOOL

    def __eq__(self, other: object) -> NoReturn:
        raise TypeError(
            "Condition: conditions do not compare; use a ^ b for != and ~(a ^ b) for =="
        )

    __hash__ = object.__hash__

    def __repr__(self) -> str:
        return f"<cyops.Condition of shape {self._shape}>"

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("Condition: its mask does not exist yet, so copy=False cannot be met")
        if self._over_dask:
            from .. import _dask

            return np.asarray(_dask.mask_of(self), dtype)
        mask = allocate(self._shape, BOOL)
        write_values(source_of(program_of(self), self._shape), mask)
        return np.asarray(mask, dtype)


def condition_of(steps: list[Step], shape: Shape, over_dask: bool, depth: int = 1) -> Condition:
    if len(steps) > MAX_STEPS:
        raise ValueError(
            f"Condition: it has {len(steps)} tests and operators, and the limit is "
            f"{MAX_STEPS}; evaluate a part of it with np.asarray"
        )
    cond = _new(Condition)
    cond._steps, cond._shape = steps, shape
    cond._over_dask, cond._depth = over_dask, depth
    return cond


def _compare(comparison: Comparison, left: Lazy, other: Any) -> Condition:
    shape, over_dask, with_units = left._shape, left._over_dask, left._has_units
    if type(other) in WEAK_TYPES or isinstance(other, generic):
        pass
    elif type(other) is not ndarray and (scalar := scalar_operand(other)) is not None:
        other = scalar
    else:
        wrapped = lazy(other)
        other = wrapped._array
        if shape != wrapped._shape:
            shape = _common_shape(shape, wrapped._shape)
        over_dask |= wrapped._over_dask
        with_units |= wrapped._has_units
    if with_units:
        raise TypeError(
            "lazy: a comparison would ignore physical units; convert both sides to one unit "
            "and pass their magnitudes (.to_value(unit), .m_as(unit))"
        )
    return condition_of(compare(comparison, left._array, other), shape, over_dask)


def _operator(comparison: Comparison) -> Callable[[Lazy, Any], Condition]:
    def method(self: Lazy, other: Any) -> Condition:
        other_type: type = type(other)
        if other_type not in WEAK_TYPES or self._has_units:
            return _compare(comparison, self, other)
        array = self._array
        steps = against_number(comparison, array.dtype, other_type)(array, other)
        return condition_of(steps, self._shape, self._over_dask)

    return method


class Lazy(_Expression):
    """An array whose comparisons are conditions. `lazy` makes one."""

    __slots__ = ("_array", "_has_units")
    _array: Any  # a NumPy or Dask array
    _has_units: bool

    __lt__ = _operator(operator.lt)
    __le__ = _operator(operator.le)
    __gt__ = _operator(operator.gt)
    __ge__ = _operator(operator.ge)
    __eq__ = _operator(operator.eq)  # type: ignore[assignment]
    __ne__ = _operator(operator.ne)  # type: ignore[assignment]

    def _classify(self, ufunc: np.ufunc) -> Condition:
        return condition_of(_comparisons.classify(ufunc, self._array), self._shape, self._over_dask)

    def isnan(self) -> Condition:
        """True where the array is NaN or NaT."""
        return self._classify(np.isnan)

    def isinf(self) -> Condition:
        """True where the array is infinite."""
        return self._classify(np.isinf)

    def isfinite(self) -> Condition:
        """True where the array is neither infinite, NaN nor NaT."""
        return self._classify(np.isfinite)

    def __repr__(self) -> str:
        return f"<cyops.lazy of shape {self._shape} and dtype {self._array.dtype}>"

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        array: Array = np.array(self._array, dtype, copy=copy)
        return array.view()


def lazy(x: Any) -> Lazy:
    """Wrap an array so that comparing it builds a `Condition` instead of a mask.

    Parameters
    ----------
    x : array_like
        Held, not copied, and read each time a condition on it is used.

    Returns
    -------
    Lazy
        It has ``<  <=  >  >=  ==  !=`` against a scalar, an array or another lazy array, and
        ``isnan()``, ``isinf()`` and ``isfinite()``. The truth of each is NumPy's.

    Examples
    --------
    >>> image = np.array([[10, 250], [201, 30]], np.uint8)
    >>> cyops.argwhere(cyops.lazy(image) > 200)
    array([[0, 1],
           [1, 0]])
    """
    if type(x) is not ndarray:
        return _lazy_array_like(x)
    wrapped = Lazy()
    # A view of its own, whose shape and dtype nobody can reassign.
    wrapped._array, wrapped._shape = x.view(), x.shape
    wrapped._over_dask = wrapped._has_units = False
    return wrapped


def _lazy_array_like(x: Any) -> Lazy:
    if type(x) is Lazy:
        return x
    if type(x) is Condition:
        raise TypeError("lazy: a Condition cannot be compared; combine it with &, |, ^ or ~")
    if is_dask_array(x):
        wrapped = Lazy()
        wrapped._array, wrapped._shape = x.copy(), dask_shape(x)
        wrapped._over_dask, wrapped._has_units = True, has_units(x._meta)
        return wrapped
    try:
        wrapped = lazy(as_array(x))
    except NAMED_ERRORS as error:
        name_error("lazy", error)
        raise
    wrapped._has_units = has_units(x)
    return wrapped


def _common_shape(first: Shape, second: Shape) -> Shape:
    try:
        shape = broadcast(first, second)
    except ValueError as error:
        name_error("lazy", error)
        raise
    if math.prod(filter(None, shape)) > sys.maxsize:
        raise ValueError(f"lazy: shapes {first} and {second} broadcast to too many elements")
    return shape


def _logical_operand(value: Any) -> Condition:
    if type(value) is Condition:
        return value
    wrapped = lazy(value)
    if wrapped._array.dtype != BOOL:
        raise TypeError(
            f"lazy: &, |, ^ and ~ take conditions and bool arrays, not {wrapped._array.dtype}; "
            "they bind tighter than comparisons, so write (x > 0) & (x < 1)"
        )
    return condition_of([_comparisons.nonzero(wrapped._array)], wrapped._shape, wrapped._over_dask)


def _join(step: Step, left: Any, right: Any) -> Condition:
    first = left if type(left) is Condition else _logical_operand(left)
    second = right if type(right) is Condition else _logical_operand(right)
    shape = first._shape
    if shape != second._shape:
        shape = _common_shape(shape, second._shape)
    # The deeper side goes first, which keeps the stack logarithmic in the number of tests.
    if second._depth > first._depth:
        first, second = second, first
    depth = first._depth + (first._depth == second._depth)
    over_dask = first._over_dask or second._over_dask
    return condition_of([*first._steps, *second._steps, step], shape, over_dask, depth)


def as_condition(cond: Any) -> Condition | Array:
    if type(cond) is ndarray or (type(cond) is Condition and not cond._over_dask):
        return cond
    return as_array(cond)


def _shrink(step: Step, size: int) -> Step:
    """Replace a test of small operands, which broadcasting would repeat, by its small mask."""
    code, left, right, _ = step
    if (
        code in (op.NONZERO, op.NEVER)
        or left is None
        or size in (left.size, getattr(right, "size", 0))
    ):
        return step
    shape = left.shape if right is None else broadcast(left.shape, right.shape)
    if math.prod(shape) > min(size // 16, _SMALL_MASK_SIZE):
        return step
    return _comparisons.nonzero(np.asarray(condition_of([step], shape, False)))


def program_of(cond: Any) -> list[Step] | Array:
    """An array or a Condition as a kernel takes it: an array of a kernel dtype, or steps."""
    if type(cond) is ndarray:
        return cond if is_kernel_dtype(cond.dtype) else _fallbacks.mask_of(cond)
    steps: list[Step] = cond._steps
    for step in steps:
        if type(step[0]) is not op:
            steps = list(map(_comparisons.through_numpy, steps))
            break
    if 2 < len(steps) <= _MAX_SMALL_MASKS and (size := math.prod(cond._shape)) > _SMALL_MASK_SIZE:
        return list(map(_shrink, steps, repeat(size)))
    return steps


def source_of(program: Any, shape: Shape, choices: Any = None) -> Any:
    if type(program) is ndarray:
        if choices is None:
            return program
        program = [_comparisons.nonzero(program)]
    steps: list[Any] = []
    operands: list[Any] = []
    stack: list[int] = []

    def add(*step: Any) -> int:
        steps.append(step)
        return len(steps) - 1

    def load(array: Any, dtype: Any) -> int:
        operands.append(array)
        step = add(op.LOAD, array.dtype.newbyteorder("="), (), len(operands) - 1)
        return step if dtype is None else add(op.CAST, dtype, (step,), None)

    for code, left, right, dtype in program:
        if code is op.NEVER:
            arguments = []
        elif left is None:
            arguments = [stack.pop() for _ in range(1 if code is op.NOT else 2)]
        else:
            arguments = [load(each, dtype) for each in (left, right) if each is not None]
        stack.append(add(code, BOOL, tuple(arguments), None))
    if choices is None:
        return Program(steps, stack[0], None), tuple(operands), shape
    x, y, dtype = choices
    root = add(op.WHERE, dtype, (stack[0], load(x, dtype), load(y, dtype)), None)
    return Program(steps, None, root), tuple(operands), shape
