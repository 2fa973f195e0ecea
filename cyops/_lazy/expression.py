"""lazy, Lazy and Condition: the operators and methods that build expressions."""

# The class of a result follows from its dtype, which no annotation can say.
# mypy: no-warn-return-any

from __future__ import annotations

import operator
from collections.abc import Callable, Set
from typing import TYPE_CHECKING, Any, NoReturn, Self, TypeVar

import numpy as np
from numpy import ndarray

from .._arrays.checks import check_cast, outlasting
from .._arrays.facts import Facts
from .._arrays.intake import read_members, read_to_keep
from .._errors import NAMED_ERRORS, name_error, naming
from .._graph import composites
from .._graph.bins import bin_of, checked_edges
from .._graph.building import as_node
from .._graph.casts import astype, cast, in_dtype
from .._graph.errstate import error_state, reporting, wants_errors
from .._graph.nodes import Handle, Node, as_value, leaf, plain_operands
from .._graph.ufuncs import apply
from .._graph.views import resolved
from .._numpy.membership import is_in
from .._numpy.powers import apply_power_operator
from .._ops.keeping import as_stored, kept
from .._ops.operands import take
from .._plan.sources import values_of, write
from .._rules.dtypes import BOOL, INT64, native
from .hooks import WithHooks
from .meanings import check_bounds, check_nan_ignored
from .protocols import check_target, run_ufunc
from .terms import (
    BITWISE,
    answers_for_itself,
    check_beside,
    leaves_type_to_us,
    operands_of,
    values_and_edges,
)
from .uses import written

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

    from .._rules.spec import Scalar

    _Self = TypeVar("_Self", bound="Expression")
    _Binary = Callable[[Any, Any], object]  # as `operator.add`
    Arithmetic = Callable[["Expression", object], "Lazy"]
    Test = Callable[["Expression", object], "Condition"]

_PRECEDENCE_HINT = "&, |, ^ and ~ bind tighter than comparisons, so write (x > 0) & (x < 1)"

_new = Handle.__new__


def _reported(node: Node) -> Node:
    """NumPy raises where a step is written. Dask can only do so when it is computed."""
    step = reporting(node)
    return step if step is node or node.over_dask else as_stored(step)


def _wrap(node: Node, facts: Facts | None) -> Any:
    if wants_errors(error_state()):
        node = _reported(node)
    result: Expression = _new(Condition if node.dtype is BOOL else Lazy)
    result._node, result._facts = node, facts
    return result


def _call(ufunc: np.ufunc, *values: object) -> Any:
    return _step(apply, ufunc, values)


def _step(build: Callable[..., Node], ufunc: np.ufunc, values: tuple[object, ...]) -> Any:
    """One of the values is an expression."""
    try:
        operands, facts = plain_operands(values), None
        if operands is None:
            operands, facts = operands_of(ufunc, values)
        try:
            node = build(ufunc, *operands)
        except TypeError as error:
            raise TypeError(f"{error}; {_PRECEDENCE_HINT}") if ufunc in BITWISE else error from None
        if node.dtype is not BOOL and ufunc in BITWISE and Condition in map(type, values):
            raise TypeError(
                f"a condition combines with conditions and bool arrays, not {node.dtype}; "
                f"{_PRECEDENCE_HINT}"
            )
    except NAMED_ERRORS as error:
        name_error("lazy", error)
        raise
    return _wrap(node, facts)


def _on_values(
    ufunc: np.ufunc, function: _Binary, reflected: bool = False
) -> Callable[[Expression, object], Any]:
    """An operator that evaluates the expression, and leaves the rest to NumPy or the operand."""

    def method(self: Expression, other: object) -> object:
        if getattr(other, "__array_ufunc__", True) is None:
            return NotImplemented
        with naming("lazy"):
            check_beside(ufunc, (other, self) if reflected else (self, other))
        values = np.asarray(self)
        other = np.asarray(other) if isinstance(other, Expression) else other
        return function(other, values) if reflected else function(values, other)

    return method


def _operator(
    ufunc: np.ufunc, function: _Binary, reflected: bool = False
) -> Callable[[Expression, object], Any]:
    build = apply_power_operator if ufunc is np.power else apply
    on_values = _on_values(ufunc, function, reflected)

    def method(self: Expression, other: object) -> object:
        if type(other) not in _USUAL and answers_for_itself(
            other, ufunc, type(self) is Condition, reflected
        ):
            return on_values(self, other)
        return written(_step(build, ufunc, (other, self) if reflected else (self, other)))

    return method


def _in_place(ufunc: np.ufunc) -> Callable[[_Self, object], _Self]:
    def method(self: _Self, other: object) -> _Self:
        if self._node.step is None and not self._node.is_result:
            check_target(self)
            ufunc(self, other, out=(self,))
            return self
        if self._is_cut_off():
            raise TypeError(
                "lazy: a write to this slice would not reach the whole; write a = a & b"
            )
        is_ours = not answers_for_itself(other, ufunc, type(self) is Condition, False)
        result = _call(ufunc, self, other) if is_ours else None
        if result is None or result.shape != self.shape:
            raise TypeError("lazy: the result does not fit this expression; write a = a & b")
        if not np.can_cast(result.dtype, self.dtype, "same_kind"):
            raise TypeError(f"lazy: {result.dtype} does not fit {self.dtype}; write a = a & b")
        node = resolved(in_dtype(result._node, native(self.dtype)))
        if self._node.is_result and not node.over_dask:  # so that its slices see the write
            write(values_of(node) if node.may_fail else node, self._node.array)
        else:
            self._node = kept(node)
        self._facts = result._facts
        return self

    return method


def _comparison(ufunc: np.ufunc, function: _Binary) -> Test:
    """It tells type checkers that the result is a `Condition`."""
    return _operator(ufunc, function)


def _both_ways(ufunc: np.ufunc, function: _Binary) -> tuple[Arithmetic, Arithmetic]:
    return _operator(ufunc, function), _operator(ufunc, function, reflected=True)


def _scalar_or_lazy(value: ArrayLike | None) -> Expression | Scalar | None:
    if value is None or isinstance(value, np.generic | int | float | complex):
        return value
    return lazy(value)


def _refuse_in_place(self: Expression, other: object) -> NoReturn:
    raise TypeError(
        "lazy: this in-place operator would not change the array, as it does in NumPy; write "
        "x = x + y to build an expression, or cyops.evaluate(x + y, out=array) to store it"
    )


class Expression(WithHooks):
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
        __eq__ = _operator(np.equal, operator.eq)
        __ne__ = _operator(np.not_equal, operator.ne)
        __hash__ = WithHooks.__hash__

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

    __matmul__ = _on_values(np.matmul, operator.matmul)
    __rmatmul__ = _on_values(np.matmul, operator.matmul, reflected=True)
    __divmod__ = _on_values(np.divmod, divmod)
    __rdivmod__ = _on_values(np.divmod, divmod, reflected=True)

    __iadd__ = __isub__ = __imul__ = __itruediv__ = __ifloordiv__ = _refuse_in_place
    __imod__ = __ipow__ = __imatmul__ = __ilshift__ = __irshift__ = _refuse_in_place
    __iand__ = _in_place(np.bitwise_and)
    __ior__ = _in_place(np.bitwise_or)
    __ixor__ = _in_place(np.bitwise_xor)

    def __neg__(self) -> Lazy:
        return written(_call(np.negative, self))

    def __pos__(self) -> Lazy:
        return written(_call(np.positive, self))

    def __abs__(self) -> Lazy:
        return written(_call(np.absolute, self))

    def __invert__(self) -> Self:
        return written(_call(np.invert, self))

    def isnan(self) -> Condition:
        """True where the value is NaN or NaT."""
        return written(_call(np.isnan, self))

    def isinf(self) -> Condition:
        """True where the value is infinite."""
        return written(_call(np.isinf, self))

    def isfinite(self) -> Condition:
        """True where the value is neither infinite, NaN nor NaT."""
        return written(_call(np.isfinite, self))

    def astype(self, dtype: DTypeLike) -> Lazy:
        """The values in another dtype. A time beyond its new unit is an OverflowError."""
        with naming("lazy"):
            node = astype(as_value(self._node), dtype)
            if node.dtype.kind in "iuSUT":
                check_nan_ignored(self._facts, "astype", self)
            return written(_wrap(node, check_cast(self._facts, node.dtype)))

    def clip(self, min: ArrayLike | None = None, max: ArrayLike | None = None) -> Lazy:
        """The values limited to an interval, as by np.clip."""
        bounds = list(map(_scalar_or_lazy, (min, max)))
        with naming("lazy"):
            check_bounds(self._facts, bounds)
        return written(composites.clip(_call, self, *bounds))

    def isin(self, values: ArrayLike | Set[object]) -> Condition:
        """True where the value is one of these, which are read at once.

        Integers match exactly, whatever their dtypes. NaN and NaT match nothing.
        """
        with naming("lazy"):
            node = self._node
            given, own = take(list(values) if isinstance(values, Set) else values)
            x = node.array if type(node.array) is ndarray else node
            members, facts = read_members(values_of(given), own, x, self._facts)
            check_nan_ignored(self._facts, "isin", given)
            return written(_wrap(is_in(as_value(node), members), facts))

    def isclose(
        self,
        other: ArrayLike,
        rtol: ArrayLike = 1e-05,
        atol: ArrayLike = 1e-08,
        equal_nan: bool = False,
    ) -> Condition:
        """True where ``abs(self - other) <= atol + rtol * abs(other)``, as in np.isclose."""
        y, relative, absolute = map(_scalar_or_lazy, (other, rtol, atol))
        return written(composites.isclose(_call, self, y, relative, absolute, equal_nan))

    def bin(self, edges: ArrayLike) -> Lazy:
        """The int64 bin of each value, or -1 for NaN and for what lies outside. It suits `by=`.

        `edges` are at least two numbers or times in order, which are read at once. A bin includes
        its left edge, and the last one its right edge too, as in np.histogram.
        """
        with naming("lazy"):
            x, given, facts = values_and_edges(self, edges)
            bounds = checked_edges(values_of(take(given)[0]), x.dtype)
            facts = (outlasting(facts) or Facts("Lazy"))._replace(n_bins=len(bounds) - 1)
            return written(_wrap(cast(bin_of(x, bounds), INT64), facts))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: object, **options: Any) -> Any:
        is_element_wise = method == "__call__" and ufunc.nout == 1 and ufunc.signature is None
        if is_element_wise and not options and all(map(leaves_type_to_us, inputs)):
            return written(_call(ufunc, *inputs))
        if method == "__call__":
            with naming("lazy"):
                check_beside(ufunc, inputs, *options.get("out", ()), options.get("where"))
        return run_ufunc(ufunc, method, inputs, options)


class Lazy(Expression):
    """An array, or arithmetic on arrays, that an op computes as it scans. `lazy` makes one.

    Operators, NumPy's ufuncs and slicing build further expressions, with NumPy's shapes, dtypes
    and values. An expression keeps the values that it had when it was written, so one that is
    not written inside the call that uses it may be computed at once.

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


class Condition(Expression):
    """A mask that need not be allocated: the op that receives it evaluates it as it scans.

    Comparing a `lazy` array builds one. Conditions combine with each other and with bool arrays
    through ``&``, ``|``, ``^`` and ``~``.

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

    if TYPE_CHECKING:

        def __and__(self, other: ArrayLike) -> Condition: ...  # type: ignore[override]

        __rand__ = __or__ = __ror__ = __xor__ = __rxor__ = __and__  # type: ignore[assignment]


# Operands that never answer for themselves.
_USUAL = frozenset({int, float, ndarray, Lazy, Condition, *np.sctypeDict.values()})


def lazy(x: ArrayLike) -> Any:
    """Wrap an array so that arithmetic and comparisons on it build expressions, not arrays.

    Parameters
    ----------
    x : array_like
        Held, not copied. The wrapper is a view of it, and what is built on the wrapper means the
        values that `x` has then.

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
    if type(x) is ndarray:
        result = _new(Lazy)
        result._node, result._facts = leaf(x), None
        return result
    if isinstance(x, Expression):
        return x
    with naming("lazy"):
        array, facts = read_to_keep(x)
    return Lazy._holding(as_node(array), facts)
