"""Element-wise steps, and operators that make them in place."""

import operator
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from .._expr.casts import has_kernel_cast, in_dtype
from .._expr.loops import cost_of
from .._expr.powers import apply_power_operator
from .._expr.sources import memory_order
from .._expr.ufuncs import apply
from .._kernels.graph.gate import Gate, Left, current, is_plain
from .._kernels.graph.nodes import Node
from .._kernels.types import DType
from .._numpy.arguments import Declined, Selection, as_term, check_order, if_allowed
from .._numpy.writes import store
from .fidelity import check_infallible, check_same_bits, check_same_loop
from .operands import ANSWERS_FOR_ITSELF, for_handler, is_array, is_selection, waiting_among
from .pending import Pending
from .recording import on_kernels
from .reports import check_quiet
from .waiting import before_pass, before_write, compute, is_overgrown, real, wait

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


def _shared_condition(operands: list[Any]) -> Node | None:
    """That of the selections, if the step can as well be made before they are picked out."""
    values, cond = next(each for each in operands if type(each) is Selection)

    def suits(each: Any) -> bool:
        if type(each) is Selection:
            return each.cond is cond and each.values.ndim == values.ndim
        return bool(getattr(as_term(each), "ndim", 0) <= values.ndim - cond.ndim)

    return cond if all(map(suits, operands)) else None


def step_of(
    ufunc: np.ufunc,
    values: Sequence[object],
    is_operator: bool = False,
    temporary: Sequence[bool] | None = (),
) -> tuple[Node, Node | None]:
    """A ufunc's node, and the condition that selects from it if its operands are selections.

    `temporary` is as for `check_order`, or None if the result is written to an array at hand.
    """
    check_quiet()
    if len(values) != ufunc.nin or ufunc.nout != 1 or ufunc.signature is not None:
        raise Declined("only an element-wise ufunc with one result has a kernel")
    check_same_loop(ufunc, values)
    operands, cond = for_handler(values), None
    if Selection in map(type, operands):
        is_square = is_operator and ufunc is np.power and type(values[1]) is int and values[1] == 2
        # A costly step is made only on the selected items.
        cond = _shared_condition(operands) if is_square or cost_of(ufunc) < 10 else None
        if cond is None:
            values = [real(x) if is_selection(x) else x for x in values]
            return step_of(ufunc, values, is_operator, temporary)
    terms = [each.values if type(each) is Selection else as_term(each) for each in operands]
    if not any(type(term) is Node for term in terms):
        raise Declined("its operands are scalars")
    node = if_allowed(
        apply_power_operator if is_operator and ufunc is np.power else apply, ufunc, *terms
    )
    if node.needs_numpy:
        raise Declined(f"no kernel computes {ufunc.__name__} of dtype {node.dtype}")
    check_same_bits(ufunc, node, terms, values, temporary)
    if temporary is not None and cond is None:
        check_order(node, terms, temporary)
    return node, cond


def operate(
    gate: Gate, function: Callable[..., Any], operands: tuple[Any, ...], temporary: Sequence[bool]
) -> Any:
    if not is_plain(operands):
        return ANSWERS_FOR_ITSELF
    try:
        if function not in _OPERATORS or not gate.any_large(operands):
            raise Declined("it has no kernel")
        return wait(*step_of(_OPERATORS[function], operands, True, temporary))
    except Declined as reason:
        return Left(str(reason), is_harmless=True)


def can_hold(dtype: DType, node: Node, casting: Any) -> bool:
    """Whether a result of this dtype can take on the node's values, and go on waiting."""
    is_real = node.dtype.kind not in "cmM" or node.dtype == dtype
    is_castable = np.can_cast(node.dtype, dtype, casting) and has_kernel_cast(node.dtype, dtype)
    return is_real and is_castable and dtype.isnative and not node.may_fail


def replace(pending: Pending, node: Node) -> bool:
    """No view of a result exists while it waits, so a write to it can wait too.

    It is not made if it would change the result's shape, or its order in memory.
    """
    if node.shape != pending.node.shape or memory_order(node) != memory_order(pending.node):
        return False
    pending.node, pending.spent = in_dtype(node, pending.node.dtype), 0
    if is_overgrown(pending):
        compute(pending)
    return True


def in_place(gate: Gate, function: Callable[..., Any], target: Any, value: object) -> Any:
    if not is_plain((target, value)) or type(target) is list:
        return ANSWERS_FOR_ITSELF
    if not is_array(target) and function in _IN_PLACE:  # a number, which cannot change
        return operate(gate, getattr(operator, f"__{function.__name__[1:]}__"), (target, value), ())
    try:
        if function not in _IN_PLACE or not gate.any_large((target, value)):
            raise Declined("it has no kernel")
        if type(target) is Pending:
            with suppress(Declined):
                node, cond = step_of(_IN_PLACE[function], (target, value), True, None)
                is_alike = target.array is None and (cond is None) == (target.cond is None)
                is_alike = is_alike and can_hold(target.node.dtype, node, "same_kind")
                if is_alike and replace(target, node):
                    return target
        target, value = real(target), real(value) if is_selection(value) else value
        before_write(target, [value])
        before_pass(waiting_among([value]))
        node, _ = step_of(_IN_PLACE[function], (target, current(value)), True, None)
        with on_kernels(function.__name__):
            return store(check_infallible(node), target)
    except Declined as reason:
        return Left(str(reason), is_harmless=False)
