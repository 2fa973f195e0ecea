"""Element-wise steps, and operators that make them in place."""

import operator
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from .._expr.casts import has_kernel_cast, in_dtype
from .._expr.loops import cost_of
from .._expr.ufuncs import apply, apply_power_operator
from .._kernels.graph.gate import Gate, Pending
from .._kernels.graph.nodes import Node
from .._numpy.arguments import ARRAYS, Declined, Selection, as_term, check_quiet, if_allowed
from .._numpy.writes import store
from .harmless import is_plain
from .operands import answering, current, for_handler, is_selection, left, waiting_among
from .recording import on_kernels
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
    ufunc: np.ufunc, values: Sequence[object], is_operator: bool = False
) -> tuple[Node, Node | None]:
    """A ufunc's node, and the condition that selects from it if its operands are selections."""
    check_quiet()
    if len(values) != ufunc.nin or ufunc.nout != 1 or ufunc.signature is not None:
        raise Declined("only an element-wise ufunc with one result has a kernel")
    operands, cond = for_handler(values), None
    if Selection in map(type, operands):
        is_square = is_operator and ufunc is np.power and type(values[1]) is int and values[1] == 2
        # A costly step is made only on the selected items.
        cond = _shared_condition(operands) if is_square or cost_of(ufunc) < 10 else None
        if cond is None:
            return step_of(ufunc, [real(x) if is_selection(x) else x for x in values], is_operator)
    terms = [each.values if type(each) is Selection else as_term(each) for each in operands]
    if not any(type(term) is Node for term in terms):
        raise Declined("its operands are scalars")
    node = if_allowed(
        apply_power_operator if is_operator and ufunc is np.power else apply, ufunc, *terms
    )
    if node.needs_numpy:
        raise Declined(f"no kernel computes {ufunc.__name__} of dtype {node.dtype}")
    return node, cond


def operate(gate: Gate, function: Callable[..., Any], operands: tuple[Any, ...]) -> Any:
    if not all(map(is_plain, operands)):
        return answering(gate, function, operands)
    try:
        if function not in _OPERATORS or not gate.any_large(operands):
            raise Declined("it has no kernel")
        return wait(*step_of(_OPERATORS[function], operands, is_operator=True))
    except Declined as reason:
        return left(gate, function, operands, {}, str(reason))


def fits(node: Node, dtype: np.dtype[Any], casting: Any) -> bool:
    """Whether a result that waits can take on these values, and go on waiting."""
    is_real = node.dtype.kind not in "cmM" or node.dtype == dtype
    is_castable = np.can_cast(node.dtype, dtype, casting) and has_kernel_cast(node.dtype, dtype)
    return is_real and is_castable and dtype.isnative and not node.may_fail


def replace(pending: Pending, node: Node) -> None:
    """No view of a result exists while it waits, so a write to it can wait too."""
    pending.node, pending.spent = in_dtype(node, pending.node.dtype), 0
    if is_overgrown(pending):
        compute(pending)


def in_place(gate: Gate, function: Callable[..., Any], target: Any, value: object) -> Any:
    if not (is_plain(target) and is_plain(value)):
        return answering(gate, function, (target, value))
    if type(target) is Pending and function in _IN_PLACE:
        with suppress(Declined):
            node, cond = step_of(_IN_PLACE[function], (target, value), is_operator=True)
            is_alike = target.array is None and (cond is None) == (target.cond is None)
            if (
                is_alike
                and node.shape == target.node.shape
                and fits(node, target.node.dtype, "same_kind")
            ):
                replace(target, node)
                return target
    reason = "it has no kernel"
    target = real(target)
    if type(target) in ARRAYS:
        value = real(value) if is_selection(value) else value
        before_write(target, [value])
        try:
            if function in _IN_PLACE and gate.any_large((target, value)):
                before_pass(waiting_among([value]))
                node, _ = step_of(_IN_PLACE[function], (target, current(value)), is_operator=True)
                with on_kernels(function.__name__):
                    return store(node, target)
        except Declined as declined:
            reason = str(declined)
    elif type(target) is not list and function in _IN_PLACE:  # a number, which cannot change
        return operate(gate, getattr(operator, f"__{function.__name__[1:]}__"), (target, value))
    return left(gate, function, (target, value), {}, reason)
