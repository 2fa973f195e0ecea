"""Element-wise steps, and operators that make them in place."""

import operator
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Literal

import numpy as np

from .._errors import Declined
from .._graph.casts import has_kernel_cast, in_dtype
from .._graph.choices import choose
from .._graph.comparisons import COMPARISONS
from .._graph.deferred import Deferred, Display, Value
from .._graph.folds import scalar_step
from .._graph.layouts import memory_order
from .._graph.loops import cost_of, is_costly
from .._graph.nodes import Node, Primitive
from .._graph.placeholders import (
    Placeholder,
    all_deferred,
    current,
    is_deferred_scalar,
    is_plain,
    is_selection,
)
from .._graph.selections import Selection, selection_of
from .._graph.ufuncs import apply
from .._graph.views import with_trailing_axes
from .._kernels.types import Array, DType
from .._numpy.given import NUMBERS, Given, as_term, check_order, if_allowed
from .._numpy.powers import apply_power_operator
from .._numpy.writes import store
from .._plan.costs import COSTLY, LIGHT, LIGHT_IN_PLACE, Threshold, note_step_on
from .deferring import before_write, defer, keep_within_limits, materialised
from .fidelity import check_infallible, check_same_bits, check_same_loop
from .for_handlers import copy_sparse, for_handler, is_array
from .gate import Fallback, Gate
from .notes import ANSWERS_FOR_ITSELF, NO_KERNEL, TOO_SMALL
from .reports import check_quiet

_UFUNCS: dict[str, np.ufunc] = {
    **{"add": np.add, "sub": np.subtract, "mul": np.multiply, "truediv": np.divide},
    **{"floordiv": np.floor_divide, "mod": np.remainder, "pow": np.power, "xor": np.bitwise_xor},
    **{
        "and": np.bitwise_and,
        "or": np.bitwise_or,
        "lshift": np.left_shift,
        "rshift": np.right_shift,
    },
}
_OPERATORS: dict[object, np.ufunc] = {
    **{getattr(operator, f"__{name}__"): ufunc for name, ufunc in _UFUNCS.items()},
    **{operator.lt: np.less, operator.le: np.less_equal, operator.eq: np.equal},
    **{operator.gt: np.greater, operator.ge: np.greater_equal, operator.ne: np.not_equal},
    **{operator.neg: np.negative, operator.pos: np.positive, operator.invert: np.invert},
}
_IN_PLACE = {getattr(operator, f"__i{name}__"): ufunc for name, ufunc in _UFUNCS.items()}


def _threshold(ufunc: np.ufunc, light: Threshold = LIGHT) -> Threshold:
    return COSTLY if is_costly(ufunc) else light


# Of each operator, and each of NumPy's ufuncs.
UFUNC_THRESHOLDS: dict[object, Threshold] = {
    abs: LIGHT,
    **{each: _threshold(each) for each in vars(np).values() if type(each) is np.ufunc},
    **{function: _threshold(ufunc) for function, ufunc in _OPERATORS.items()},
    **{function: _threshold(ufunc, LIGHT_IN_PLACE) for function, ufunc in _IN_PLACE.items()},
}


def _shared_selection(operands: list[Given]) -> Selection | None:
    """One of the selections, if the step can as well be made before they are picked out."""
    first: Selection = next(each for each in operands if type(each) is Selection)

    def suits(each: object) -> bool:
        if type(each) is Selection:
            return each.cond is first.cond and each.values.ndim == first.values.ndim
        return bool(getattr(as_term(each), "ndim", 0) <= first.values.ndim - first.cond.ndim)

    return first if all(map(suits, operands)) else None


def _cost(ufunc: np.ufunc, values: Sequence[Value]) -> int:
    is_square = ufunc is np.power and len(values) == 2 and type(values[1]) is int and values[1] == 2
    return 1 if is_square else cost_of(ufunc)


def _before_selecting(selection: Selection, is_guarded: bool) -> Node:
    """Its values. A costly step is slower still on items outside its domain, so it gets ones."""
    values, cond, _ = selection
    if not is_guarded or values.dtype.kind not in "fc" or not values.dtype.isnative:
        return values
    return choose(values.dtype, with_trailing_axes(cond, values.ndim - cond.ndim), values, 1)


def ready_for(ufunc: np.ufunc, values: Sequence[Value]) -> list[Value]:
    """The operands, with those materialised whose values decide how the step is best made."""
    is_of_integers = any(is_array(x) and _dtype_of(x).kind != "f" for x in values)
    needs_scalars = ufunc is np.power or (is_of_integers and ufunc in COMPARISONS)
    copy_sparse(values, _cost(ufunc, values))
    return [
        materialised(x)
        if type(x) is Display or (needs_scalars and is_deferred_scalar(x))
        else current(x)
        for x in values
    ]


def _dtype_of(array: Deferred | Array) -> DType:
    array = current(array)
    return array.node.dtype if isinstance(array, Placeholder) else array.dtype


def step_of(
    ufunc: np.ufunc,
    values: Sequence[Value],
    is_operator: bool = False,
    temporary: Sequence[bool] | None = (),
) -> Node:
    """A ufunc's node, which is a selection if its operands are.

    `temporary` is as for `check_order`, or None if the result is written to an array at hand.
    """
    check_quiet()
    if len(values) != ufunc.nin or ufunc.nout != 1 or ufunc.signature is not None:
        raise Declined("only an element-wise ufunc with one result has a kernel")
    check_same_loop(ufunc, values)
    operands, selection = for_handler(values), None
    if Selection in map(type, operands) and not (selection := _shared_selection(operands)):
        values = [materialised(x) if is_selection(x) else x for x in values]
        return step_of(ufunc, values, is_operator, temporary)
    is_guarded = selection is not None and is_costly(ufunc) and _cost(ufunc, values) > 1
    terms = [
        _before_selecting(each, is_guarded) if type(each) is Selection else as_term(each)
        for each in operands
    ]
    if not any(type(term) is Node for term in terms):
        raise Declined("its operands are scalars")
    build = apply_power_operator if is_operator and ufunc is np.power else apply
    node = if_allowed(build, ufunc, *terms)
    if selection and node.may_fail:  # at an item that is left out
        values = [materialised(x) if is_selection(x) else x for x in values]
        return step_of(ufunc, values, is_operator, temporary)
    if node.needs_numpy:
        raise Declined(f"no kernel computes {ufunc.__name__} of dtype {node.dtype}")
    check_same_bits(ufunc, node, terms, values, temporary)
    if selection is None:
        if temporary is not None:
            check_order(node, terms, temporary)
        return node
    result, given = selection._replace(values=node).as_node(), next(filter(is_selection, values))
    note_step_on(given.node, _cost(ufunc, values), result)
    return result


def _of_scalars(function: Callable[..., object], values: Sequence[Value]) -> Value:
    """Arithmetic on deferred scalars stays deferred, so that later reductions can share a pass."""
    terms = [each.node if is_deferred_scalar(each) else each for each in map(current, values)]
    kinds = set(map(type, terms))
    is_numpys = function in UFUNC_THRESHOLDS
    if (
        is_numpys
        and Node in kinds
        and all(x is Node or x in NUMBERS or issubclass(x, np.generic) for x in kinds)
    ):
        check_quiet()
        if node := scalar_step(function, *terms):
            return defer(node)
    raise Declined(TOO_SMALL)


def _simple_step(
    gate: Gate, ufunc: np.ufunc, values: Sequence[Value], is_operator: bool
) -> Node | None:
    """The node of the usual step, in a third of the time of `step_of`; or else None."""
    is_power = ufunc is np.power
    if ufunc.nargs != len(values) + 1 or ufunc.nout != 1 or ufunc.signature:
        return None
    if (terms := gate.simple_terms(values, ufunc)) is None or (is_power and type(terms[1]) is Node):
        return None
    try:
        check_quiet()
        node = (apply_power_operator if is_power and is_operator else apply)(ufunc, *terms)
    except (Declined, TypeError, ValueError, OverflowError):
        return None
    return None if node.needs_numpy or node.may_fail else node


def apply_ufunc(
    gate: Gate, function: Callable[..., object], ufunc: np.ufunc, values: Sequence[Value],
    temporary: Sequence[bool] = (),
) -> Value:  # fmt: skip
    """A step without options. The function is the ufunc itself, `abs` or an operator."""
    is_operator = function in _OPERATORS
    if node := _simple_step(gate, ufunc, values, is_operator):
        return defer(node)
    if not gate.any_large(values, function):
        return _of_scalars(function, values)
    values = ready_for(ufunc, values)
    if not gate.any_large(values, function):
        raise Declined(TOO_SMALL)
    return defer(step_of(ufunc, values, is_operator, temporary))


def operate(
    gate: Gate, function: Callable[..., object], values: Sequence[Value], temporary: Sequence[bool]
) -> Value:
    if not is_plain(values):
        return ANSWERS_FOR_ITSELF
    if function not in _OPERATORS:
        return Fallback(NO_KERNEL, is_harmless=True)
    try:
        return apply_ufunc(gate, function, _OPERATORS[function], values, temporary)
    except Declined as reason:
        return Fallback(str(reason), is_harmless=True)


def _values_of(node: Node) -> Node:
    return selection_of(node).values if node.primitive == Primitive.SELECT else node


def can_hold(dtype: DType, node: Node, casting: Literal["same_kind", "unsafe"]) -> bool:
    """Whether a result of this dtype can take on the node's values, and stay deferred."""
    is_real = node.dtype.kind not in "cmM" or node.dtype == dtype
    is_castable = np.can_cast(node.dtype, dtype, casting) and has_kernel_cast(node.dtype, dtype)
    return is_real and is_castable and dtype.isnative and not node.may_fail


def replace(result: Deferred, node: Node) -> bool:
    """Defer a write to a deferred result, unless that is a view or has one.

    Nor if it would change the result's shape or its order in memory, or make it read lent memory.
    """
    old, new = _values_of(result.node), _values_of(node)
    has_view = any(each.view_of and each.view_of.base is result for each in all_deferred())
    if result.view_of or has_view or (node.is_lent and not result.node.is_lent):
        return False
    if node.shape != result.node.shape or memory_order(new) != memory_order(old):
        return False
    new = in_dtype(new, old.dtype)
    if node.primitive == Primitive.SELECT:
        new = selection_of(node)._replace(values=new).as_node()
        note_step_on(node, 0, new)
    result.node = new
    keep_within_limits(result)
    return True


def _update_deferred(ufunc: np.ufunc, target: Deferred, value: Value) -> bool:
    with suppress(Declined):
        node = step_of(ufunc, (target, value), True, None)
        if target.node is not None and can_hold(target.node.dtype, node, "same_kind"):
            return replace(target, node)
    return False


def in_place(gate: Gate, function: Callable[..., object], target: Value, value: Value) -> Value:
    if not is_plain((target, value)) or type(target) in (list, Display):
        return ANSWERS_FOR_ITSELF
    if not is_array(target) and function in _IN_PLACE:  # a number, which cannot change
        return operate(gate, getattr(operator, f"__{function.__name__[1:]}__"), (target, value), ())
    try:
        if function not in _IN_PLACE:
            raise Declined(NO_KERNEL)
        return _in_place(gate, function, target, value)
    except Declined as reason:
        return Fallback(str(reason), is_harmless=False)


def _in_place(gate: Gate, function: Callable[..., object], target: Value, value: Value) -> Value:
    ufunc = _IN_PLACE[function]
    target, value = ready_for(ufunc, (target, value))
    if not gate.any_large((target, value), function):
        raise Declined(TOO_SMALL)
    if type(target) is Deferred and _update_deferred(ufunc, target, value):
        return target
    target, value = materialised(target), materialised(value) if is_selection(value) else value
    before_write(target, [value])
    return store(check_infallible(step_of(ufunc, (target, current(value)), True, None)), target)
