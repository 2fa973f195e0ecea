"""lazy, Lazy and Condition: the operators and methods that build expressions."""

# The class of a result follows from its dtype, which no annotation can say.
# mypy: no-warn-return-any

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence, Set
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NoReturn, Self, overload

import numpy as np
from numpy import asarray, ndarray

from .._arrays.checks import check, check_cast
from .._arrays.facts import Facts, Use
from .._arrays.foreign import is_dask_array
from .._arrays.intake import read, read_members
from .._errors import NAMED_ERRORS, name_error, naming
from .._rules.dtypes import BOOL
from .._rules.spec import Chunked, Shape
from . import composites
from .arraylike import ArrayLikeness
from .calls import BITWISE, PRECEDENCE_HINT, answers_for_itself, call, use_of
from .casts import astype
from .membership import is_in
from .nodes import Form, Node, Step, leaf, numpy_leaf
from .operands import take
from .protocols import can_stay_lazy, run_ufunc
from .shortcuts import (
    NUMBER_TYPES,
    NUMPY_TIME_TYPES,
    beside_number,
    beside_time,
    between,
    shape_between,
)
from .ufuncs import raise_to

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

    Arithmetic = Callable[["Expression", Any], "Lazy"]
    Test = Callable[["Expression", Any], "Condition"]

# The most tests and logical operators that a condition may join to its first test.
MAX_LENGTH = 100_000

_new = object.__new__


def _wrap(node: Node, facts: Facts | None, length: int = 0) -> Any:
    if length > MAX_LENGTH:
        raise ValueError(
            f"Condition: it joins {length} tests and operators to its first test, and the limit "
            f"is {MAX_LENGTH}; evaluate a part of it with np.asarray"
        )
    kind: type[Expression] = Condition if node.dtype is BOOL else Lazy
    return kind._holding(node, facts, length)


def _extend(
    step: Step,
    form: Form,
    arguments: tuple[Node, ...],
    shape: Shape,
    operands: tuple[Any, ...],
    length: int,
) -> Any:
    """`node_of` and `_wrap` for a step that a shortcut has typed, without their calls."""
    node = _new(Node)
    node.step, node.form, node.arguments = step, form, arguments
    node.shape, node.dtype = shape, step.dtype
    node.operands = operands if form.nodes else ()
    result: Expression = _new(Condition if step.dtype is BOOL else Lazy)
    result._node, result._facts, result._length = node, None, length
    return result


def _call(ufunc: np.ufunc, values: Sequence[Any], build: Callable[..., Node] | None = None) -> Any:
    try:
        node, facts = call(ufunc, values, build)
    except NAMED_ERRORS as error:
        name_error("lazy", error)
        raise
    if ufunc not in BITWISE:
        return _wrap(node, facts)
    lengths = [value._length for value in values if type(value) is Condition]
    if lengths and node.dtype is not BOOL:
        raise TypeError(
            f"lazy: a condition combines with conditions and bool arrays, not {node.dtype}; "
            f"{PRECEDENCE_HINT}"
        )
    return _wrap(node, facts, sum(lengths) + 2 * (len(values) - 1) if node.dtype is BOOL else 0)


def _in_numpy(function: Callable[[Any, Any], Any], use: Use, reflected: bool = False) -> Any:
    """An operator that evaluates the expression, and leaves the rest to NumPy or the operand."""

    def method(self: Expression, other: Any) -> Any:
        with naming("lazy"):
            check(use, self._facts)
        return function(other, asarray(self)) if reflected else function(asarray(self), other)

    return method


@lru_cache(maxsize=256)
def _operator(ufunc: np.ufunc, function: Callable[[Any, Any], Any], reflected: bool = False) -> Any:
    build = raise_to if ufunc is np.power else None
    is_bitwise = ufunc in BITWISE
    in_numpy = _in_numpy(function, use_of(ufunc), reflected)

    def in_full(self: Expression, other: Any) -> Any:
        if answers_for_itself(other, ufunc, type(self) is Condition):
            return in_numpy(self, other)
        return _call(ufunc, (other, self) if reflected else (self, other), build)

    def beside_array(self: Expression, other: Any, second: Node, length: int) -> Any:
        first = self._node
        left, right = (second, first) if reflected else (first, second)
        typed = between(ufunc, left.form, right.form)
        shape = left.shape if left.shape == right.shape else shape_between(left.shape, right.shape)
        length = self._length + length + 2 if is_bitwise and left.dtype is BOOL else 0
        if typed is None or shape is None or length > MAX_LENGTH:
            return in_full(self, other)
        step, form = typed
        return _extend(step, form, (left, right), shape, left.operands + right.operands, length)

    def method(self: Expression, other: Any) -> Any:
        node, kind = self._node, type(other)
        if self._facts is not None:
            return in_full(self, other)
        if kind in NUMBER_TYPES:
            pattern = beside_number(ufunc, node.form, other, reflected, other == 0 and str(other))
        elif (kind is Lazy or kind is Condition) and other._facts is None:
            return beside_array(self, other, other._node, other._length)
        elif kind is ndarray:
            return beside_array(self, other, numpy_leaf(other), 0)
        elif kind in NUMPY_TIME_TYPES:
            pattern = beside_time(ufunc, node.form, other.dtype, other.tobytes(), reflected)
        else:
            pattern = None
        if pattern is None:
            return in_full(self, other)
        step, form, value, comes_first = pattern
        if value is None:
            return _extend(step, form, (node,), node.shape, node.operands, 0)
        if comes_first:
            return _extend(step, form, (value, node), node.shape, value.operands + node.operands, 0)
        return _extend(step, form, (node, value), node.shape, node.operands + value.operands, 0)

    return method


def _both_ways(
    ufunc: np.ufunc, function: Callable[[Any, Any], Any]
) -> tuple[Arithmetic, Arithmetic]:
    return _operator(ufunc, function), _operator(ufunc, function, reflected=True)


def _comparison(ufunc: np.ufunc, function: Callable[[Any, Any], Any]) -> Test:
    method: Test = _operator(ufunc, function)
    return method


def _scalar_or_lazy(value: Any) -> Any:
    is_scalar = value is None or isinstance(value, np.generic | int | float | complex)
    return value if is_scalar else lazy(value)


def _refuse_in_place(self: Expression, other: Any) -> NoReturn:
    raise TypeError(
        "lazy: an in-place operator would not change the array, as it does in NumPy; write "
        "x = x + y to build an expression, or cyops.evaluate(x + y, out=array) to store it"
    )


def _rebinding(function: Callable[[Any, Any], Any]) -> Test:
    def method(self: Expression, other: Any) -> Condition:
        result = function(self, other)
        return result if type(result) is Condition else _refuse_in_place(self, other)

    return method


class Expression(ArrayLikeness):
    """What `Lazy` and `Condition` share."""

    __slots__ = ()

    def __init__(self, *args: NoReturn) -> None:
        name = type(self).__name__
        raise TypeError(f"{name}: build one from cyops.lazy(x), as in cyops.lazy(x) > 0")

    __lt__ = _comparison(np.less, operator.lt)
    __le__ = _comparison(np.less_equal, operator.le)
    __gt__ = _comparison(np.greater, operator.gt)
    __ge__ = _comparison(np.greater_equal, operator.ge)
    if TYPE_CHECKING:  # Pyright would give an assigned one the type of `object`'s

        def __eq__(self, other: object) -> Condition: ...  # type: ignore[override]
        def __ne__(self, other: object) -> Condition: ...  # type: ignore[override]
    else:
        __eq__ = _comparison(np.equal, operator.eq)
        __ne__ = _comparison(np.not_equal, operator.ne)

    __add__, __radd__ = _both_ways(np.add, operator.add)
    __sub__, __rsub__ = _both_ways(np.subtract, operator.sub)
    __mul__, __rmul__ = _both_ways(np.multiply, operator.mul)
    __truediv__, __rtruediv__ = _both_ways(np.divide, operator.truediv)
    __floordiv__, __rfloordiv__ = _both_ways(np.floor_divide, operator.floordiv)
    __mod__, __rmod__ = _both_ways(np.remainder, operator.mod)
    __pow__, __rpow__ = _both_ways(np.power, operator.pow)
    __lshift__, __rlshift__ = _both_ways(np.left_shift, operator.lshift)
    __rshift__, __rrshift__ = _both_ways(np.right_shift, operator.rshift)
    __and__, __rand__ = _both_ways(np.bitwise_and, operator.and_)
    __or__, __ror__ = _both_ways(np.bitwise_or, operator.or_)
    __xor__, __rxor__ = _both_ways(np.bitwise_xor, operator.xor)

    __matmul__ = _in_numpy(operator.matmul, Use.ARITHMETIC)
    __rmatmul__ = _in_numpy(operator.matmul, Use.ARITHMETIC, reflected=True)
    __divmod__ = _in_numpy(divmod, Use.ARITHMETIC)
    __rdivmod__ = _in_numpy(divmod, Use.ARITHMETIC, reflected=True)

    __iadd__ = __isub__ = __imul__ = __itruediv__ = __ifloordiv__ = _refuse_in_place
    __imod__ = __ipow__ = __imatmul__ = __ilshift__ = __irshift__ = _refuse_in_place
    __iand__ = _rebinding(operator.and_)
    __ior__ = _rebinding(operator.or_)
    __ixor__ = _rebinding(operator.xor)

    def _unary(self, ufunc: np.ufunc, length: int = 0) -> Any:
        node = self._node
        typed = between(ufunc, node.form) if self._facts is None else None
        if typed is None:
            return _call(ufunc, (self,))
        return _extend(typed[0], typed[1], (node,), node.shape, node.operands, length)

    def __neg__(self) -> Lazy:
        return self._unary(np.negative)

    def __pos__(self) -> Lazy:
        return self._unary(np.positive)

    def __abs__(self) -> Lazy:
        return self._unary(np.absolute)

    def __invert__(self) -> Self:
        return self._unary(np.invert, self._length)

    def isnan(self) -> Condition:
        """True where the value is NaN or NaT."""
        return self._unary(np.isnan)

    def isinf(self) -> Condition:
        """True where the value is infinite."""
        return self._unary(np.isinf)

    def isfinite(self) -> Condition:
        """True where the value is neither infinite, NaN nor NaT."""
        return self._unary(np.isfinite)

    def astype(self, dtype: DTypeLike) -> Lazy:
        """The values in another dtype. A time beyond its new unit is an OverflowError."""
        with naming("lazy"):
            node = astype(self._node, dtype)
            return _wrap(node, check_cast(self._facts, node.dtype))

    def clip(self, min: ArrayLike | None = None, max: ArrayLike | None = None) -> Lazy:
        """The values limited to an interval, as by np.clip."""
        return composites.clip(self, *map(_scalar_or_lazy, (min, max)))

    def isin(self, values: ArrayLike | Set[Any]) -> Condition:
        """True where the value is one of these, which are read at once.

        Integers match exactly, whatever their dtypes. NaN and NaT match nothing.
        """
        with naming("lazy"):
            values = asarray(values) if isinstance(values, Expression) else values
            members, facts = read_members(values, take(self)[0], self._facts)
            return _wrap(is_in(self._node, asarray(members)), facts)

    def isclose(
        self, other: ArrayLike, rtol: Any = 1e-05, atol: Any = 1e-08, equal_nan: bool = False
    ) -> Condition:
        """True where ``abs(self - other) <= atol + rtol * abs(other)``, as in np.isclose."""
        y, rtol, atol = map(_scalar_or_lazy, (other, rtol, atol))
        return composites.isclose(self, y, rtol, atol, equal_nan)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if options or not can_stay_lazy(ufunc, method, inputs):
            return run_ufunc(ufunc, method, inputs, options)
        if len(inputs) == 1:
            return self._unary(ufunc)
        if len(inputs) > 2 or ufunc is np.power:  # which `**` does not always call
            return _call(ufunc, inputs)
        reflected = inputs[0] is not self
        return _operator(ufunc, ufunc, reflected)(self, inputs[not reflected])


class Lazy(Expression):
    """An array, or arithmetic on arrays, that an op computes as it scans. `lazy` makes one.

    Operators, NumPy's ufuncs and slicing build further expressions, with NumPy's shapes, dtypes
    and values. An expression holds its arrays, not copies, and reads them afresh at each use.

    Examples
    --------
    >>> x = cyops.lazy(np.array([1.0, 2.0, 9.0]))
    >>> steps = abs(x[1:] - x[:-1])
    >>> steps
    <cyops.Lazy of shape (2,) and dtype float64: abs(a - b)>
    >>> cyops.flatnonzero(steps > 5)
    array([1])
    """

    __module__ = "cyops"
    __slots__ = ()

    def __iter__(self) -> Iterator[Any]:
        # pandas takes an object without this for a scalar, and would store it in every row.
        return iter(asarray(self))


class Condition(Expression):
    """A mask that is never allocated: the op that receives it evaluates it as it scans.

    Comparing a `lazy` array builds one. Conditions combine with each other and with bool arrays
    through ``&``, ``|``, ``^`` and ``~``. They hold their arrays, not copies, and read them afresh
    at each use: once ``x`` has changed, so has ``lazy(x) > 0``. `evaluate` keeps the mask.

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
    __slots__ = ()
    __hash__ = object.__hash__

    if TYPE_CHECKING:

        def __and__(self, other: ArrayLike) -> Condition: ...  # type: ignore[override]

        __rand__ = __or__ = __ror__ = __xor__ = __rxor__ = __and__  # type: ignore[assignment]


def _has_masked_blocks(x: Any) -> bool:
    """Such a Dask array is refused by the op, as that is what would lose the mask."""
    return is_dask_array(x) and hasattr(x._meta, "filled")


@overload
def lazy(x: Chunked) -> Any: ...
@overload
def lazy(x: Condition) -> Condition: ...  # type: ignore[overload-overlap]
@overload
def lazy(x: ArrayLike) -> Lazy: ...
def lazy(x: Any) -> Any:
    """Wrap an array so that arithmetic and comparisons on it build expressions, not arrays.

    Parameters
    ----------
    x : array_like
        Held, not copied, and read each time an expression on it is used.

    Returns
    -------
    Lazy
        An expression is returned as it is.

    Examples
    --------
    >>> image = np.array([[10, 250], [201, 30]], np.uint8)
    >>> cyops.argwhere(cyops.lazy(image) > 200)
    array([[0, 1],
           [1, 0]])
    """
    if type(x) is ndarray:  # `_holding`, without its call
        result = _new(Lazy)
        result._node, result._facts, result._length = numpy_leaf(x), None, 0
        return result
    if isinstance(x, Expression):
        return x
    with naming("lazy"):
        array, facts = (x, None) if _has_masked_blocks(x) else read(x)
    return Lazy._holding(leaf(array), facts)
