"""What a call becomes: a node, the result of a kernel, or a step that is left to Python."""

from collections.abc import Iterable, Sequence
from types import BuiltinFunctionType, FunctionType
from typing import Any, TypeGuard

import numpy as np

from .._errors import Declined
from .._graph.deferred import Deferred, Display, Value
from .._graph.nodes import Node
from .._graph.placeholders import (
    Method,
    current,
    deferred_among,
    is_deferred_scalar,
    is_plain,
    is_selection,
    selections_among,
)
from .._graph.selections import Selection
from .._numpy import answer, has_handler, record_of
from .._numpy.effects import is_harmless, is_harmless_method, is_plain_ufunc, written_by
from .._numpy.given import ARRAYS, Keywords, check_order
from .._numpy.records import Place, Record, by_place
from .._plan.costs import Measure
from .._plan.executor import materialise, run_now
from .._process import imported
from .arithmetic import (
    apply_ufunc,
    ready_for,
    step_of,
)
from .attributes import without_computing
from .deferring import before_write, defer, materialise_overholding, materialised
from .fidelity import check_infallible, check_same_loop
from .following import gate_of, package_of
from .for_handlers import copy_sparse, finish_reductions, for_handler, is_array
from .gate import Fallback, Gate
from .notes import NO_KERNEL, NOT_SHOWN, TOO_SMALL
from .reports import check_quiet

_CACHE_LINE = 64  # bytes, which are fetched for each item of a diagonal
_UNKNOWN = "cyops does not know this code, so all that was deferred was computed first"


def _is_per_item(record: Record, args: Sequence[Value], kwargs: Keywords) -> bool:
    """Whether the call can as well be made before the items of its first argument are selected."""
    if not (record.is_per_item and args and is_selection(args[0])):
        return False
    others = (*args[1:], *kwargs.values())
    has_axes = any(is_array(x) or type(x) in (list, tuple, range, Display) for x in others)
    return record.takes_tables or not has_axes


def _deferred(result: object, selection: Selection | None) -> Value:
    """A handler's result. A tuple may hold nodes too."""
    if type(result) is Node:
        return defer(selection._replace(values=result).as_node() if selection else result)
    if type(result) is tuple and Node in map(type, result):
        return Display(items=tuple(_deferred(each, None) for each in result))
    return result


def _handled(
    callee: object, args: Sequence[Value], kwargs: Keywords, targets: list[Place]
) -> Value:
    """The result of the call's handler."""
    record = record_of(callee)
    given = by_place(args, kwargs)
    is_mapped = record.keeps_subclass or (record.keeps_subclass_along_axis and len(given) > 1)
    if is_mapped and np.memmap in map(type, given.values()):
        raise Declined("its result is a memory map")
    check_quiet(has_lanes=record.warns_of_empty_lanes)
    # NumPy's order of addition, and of a copy's axes, would follow a view's memory.
    if views := [each for each in deferred_among(given.values()) if each.view_of]:
        materialise(views)
    finish_reductions([*args[0 if targets else record.n_deferrable :], *kwargs.values()])
    as_given = {at: materialised(given[at]) for at in (*targets, *record.returns) if at in given}
    handed = dict(zip(given, for_handler(list(given.values())), strict=True)) | as_given
    positional, selection = [handed[at] for at in range(len(args))], None
    if not targets and _is_per_item(record, args, kwargs):
        selection = positional[0]
        positional[0] = selection.values
    try:
        result = answer(callee, positional, {name: handed[name] for name in kwargs})
    except np.exceptions.AxisError as error:
        raise Declined(str(error)) from None
    if type(result) is Node and selection is None and record.follows_order:
        check_order(result, handed.values())
    return _deferred(result, selection)


def _ufunc_with_options(ufunc: np.ufunc, args: Sequence[Value], kwargs: Keywords) -> Value:
    inputs, out = args[: ufunc.nin], args[ufunc.nin :]
    if out and "out" in kwargs:
        raise Declined("out is given twice")
    check_infallible(step_of(ufunc, inputs, temporary=None))
    given = tuple(out) or kwargs.get("out", ())
    outs = given if type(given) is tuple else (given,)
    check_same_loop(ufunc, outs)
    return _handled("__call__", (ufunc, *inputs), kwargs | {"out": outs}, ["out"])


def _copy_selections(values: Iterable[Value]) -> bool:
    """Returns whether there were any."""
    if selections := selections_among(values):
        materialise(selections)
    return bool(selections)


def _is_our_op(function: object) -> TypeGuard[FunctionType]:
    if type(function) is not FunctionType or package_of(function) != "cyops":
        return False
    return any(function is op.function for op in imported("cyops._ops.catalogue").list_ops())


def _call_our_op(function: FunctionType, args: tuple[Value, ...], kwargs: Keywords) -> Value:
    """It takes nodes for its arrays, which are all its arguments that can be large but `q`."""
    if function.__name__ == "quantile":
        args = (args[0], *map(materialised, args[1:]))
        materialised(kwargs.get("q"))
    _copy_selections((*args, *kwargs.values()))
    finish_reductions((*args, *kwargs.values()))

    def converted(value: Value) -> Value:
        value = current(value)
        return value.node if type(value) is Deferred else materialised(value)

    if type(by := current(kwargs.get("by"))) is Display and type(by.items) is tuple:
        kwargs = kwargs | {"by": tuple(map(converted, by.items))}

    def call_op(*ready: object) -> object:
        return function(*ready[: len(args)], **dict(zip(kwargs, ready[len(args) :], strict=True)))

    operands = map(converted, (*args, *kwargs.values()))
    return run_now(f"cyops.{function.__name__}", call_op, *operands)


def _is_large(gate: Gate, callee: object, args: Sequence[Value], kwargs: Keywords) -> bool:
    """Whether an argument is; or the work, of a function that does far more or less than that."""
    first, measure = args[0] if args else None, record_of(callee).pays_from.measures
    if type(first) is np.ndarray and first.size and gate.min_size is None:
        if measure is Measure.DIAGONAL:
            return gate.is_enough(first.size / min(first.shape, default=1), _CACHE_LINE)
        if measure is Measure.INDICES and args[1:] and type(args[1]) is not Deferred:
            n_bytes = first.nbytes // len(first) if first.ndim else 0
            return type(args[1]) is np.ndarray and gate.is_enough(args[1].size, n_bytes)
    is_made_large = bool(args) and gate.makes_large(callee, args[0])
    return is_made_large or gate.any_large((*args, *kwargs.values()), callee)


def _ready_targets(callee: object, args: Sequence[Value], kwargs: Keywords) -> list[Place]:
    """The places of the arrays that a call may write to. What reads them is materialised first."""
    if not (places := written_by(callee, len(args), tuple(kwargs))):
        return []
    given = by_place(args, kwargs)
    holders = (Deferred, Display, tuple, *ARRAYS)
    targets = [
        at for at in places if type(given[at]) in holders and not is_deferred_scalar(given[at])
    ]
    for target in [materialised(given[place]) for place in targets]:
        for array in target if type(target) is tuple else (target,):
            if type(array) in ARRAYS:
                before_write(array, [x for x in deferred_among(given.values()) if not x.was_named])
    return targets


def _if_large(
    gate: Gate, callee: object, args: Sequence[Value], kwargs: Keywords, targets: list[Place]
) -> Value:
    if type(callee) is np.ufunc:
        if len(args) == callee.nin and not kwargs:
            return apply_ufunc(gate, callee, callee, args)
        args = ready_for(callee, args)
    elif callee is abs and len(args) == 1 and not kwargs:
        return apply_ufunc(gate, abs, np.absolute, args)
    elif not has_handler(callee) or (callee == "reduce" and targets):
        if _is_large(gate, callee, args, kwargs):
            materialise_overholding()
        return Fallback(NO_KERNEL, is_harmless=not targets)
    else:
        copy_sparse((*args, *kwargs.values()))
    args, kwargs = list(map(current, args)), {name: current(x) for name, x in kwargs.items()}
    if not _is_large(gate, callee, args, kwargs):
        return Fallback(TOO_SMALL, is_harmless=not targets)
    if type(callee) is np.ufunc:
        return _ufunc_with_options(callee, args, kwargs)
    return _handled(callee, args, kwargs, targets)


def _call_known(gate: Gate, callee: object, args: Sequence[Value], kwargs: Keywords) -> Value:
    """A ufunc, or a function or method that has a record."""
    first = current(args[0]) if args else None
    if type(first) is Deferred and not (first.is_scalar or kwargs):
        result = without_computing(callee, first, *args[1:])
        if result is not NotImplemented:
            return result
    if type(callee) is np.ufunc:
        if kwargs and gate.looks_sparse(kwargs.get("where")):
            return Fallback("its where= has so few hits that NumPy is quicker", is_harmless=False)
    elif not record_of(callee).reads_values:
        return Fallback(NOT_SHOWN, is_harmless=True)
    targets = _ready_targets(callee, args, kwargs)
    try:
        return _if_large(gate, callee, args, kwargs, targets)
    except Declined as reason:
        if not _copy_selections((*args, *kwargs.values())):
            return Fallback(str(reason), is_harmless=not targets)
    return _call_known(gate, callee, args, kwargs)  # which may take the selected items


def _recognise(function: Any, args: tuple[Value, ...]) -> tuple[object, tuple[Value, ...]] | None:
    """A harmless function, or the name of such a method; and the arguments, after any owner."""
    if type(function) is Method:
        return function.name, (function.owner, *args)
    if is_harmless(function):
        return function, args
    owner = function.__self__ if type(function) is BuiltinFunctionType else None
    is_numpys = is_plain_ufunc(owner) or (is_plain(owner) and is_array(owner))
    is_known = is_numpys and is_harmless_method(function.__name__)
    return (function.__name__, (owner, *args)) if is_known else None


def call(gate: Gate, function: object, args: tuple[Value, ...], kwargs: Keywords) -> Value:
    if is_plain((*args, *kwargs.values())):
        if recognised := _recognise(function, args):
            return _call_known(gate, *recognised, kwargs)
        if _is_our_op(function) and args and "out" not in kwargs:
            return _call_our_op(function, args, kwargs)
    if reason := gate.why_not_followed(function):
        return Fallback(f"it is not followed, since {reason}", is_harmless=False)
    # The steps of a fused function tell of themselves.
    return Fallback(NOT_SHOWN if gate_of(function) else _UNKNOWN, is_harmless=False)
