"""What each operator, attribute and call becomes, once the gate has found that it may matter.

This module is the gate's `rules`. A rule gives the step's result, or leaves the step to Python.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from types import BuiltinFunctionType, FunctionType, MethodType, SimpleNamespace
from typing import Any

import numpy as np

from .._expr.sources import hits_of
from .._kernels.consume import searches
from .._kernels.graph.gate import Display, Gate, Left, Method, current, is_plain
from .._kernels.graph.nodes import Node
from .._numpy import HANDLERS, answer, counting, elementwise, reductions, statistics
from .._numpy.arguments import ARRAYS, Declined, check_order
from .._numpy.effects import HARMLESS_METHODS, is_harmless, is_plain_ufunc, written_by
from .._numpy.masks import list_hits
from .._ops.catalogue import list_ops
from .._ops.find import NONZERO
from .arithmetic import in_place, operate, step_of
from .fidelity import check_infallible, check_same_loop
from .indexing import assign, item
from .operands import for_handler, is_array, is_selection, waiting_among
from .pending import RELEASED, Pending
from .recording import note_for, on_kernels
from .reports import check_quiet
from .waiting import before_pass, before_write, compute, leave, real, settle, wait

__all__ = ["RELEASED", "assign", "call", "in_place", "item", "leave", "note_for", "operate"]
__all__ += ["owner", "real", "settle"]

_UNKNOWN = "cyops does not know this code, so all that waited was computed first"
_OUR_OPS = frozenset(op.function for op in list_ops())
# These make no pass over data until their result is needed.
_WAITING = frozenset(elementwise.HANDLERS) - {np.allclose, np.array_equal}
# These warn of an empty lane.
_OF_LANES = frozenset({*reductions.HANDLERS, *statistics.HANDLERS, *counting.HANDLERS})
# These read their arrays more than once.
_TWO_PASSES = frozenset(
    {np.bincount, np.histogram, np.histogram2d, np.histogramdd, np.unique, np.cov, np.corrcoef}
)
_CASTS = (np.astype, "astype", np.nan_to_num, np.round, np.around, "round")
# These give a memory map for one.
_KEEP_SUBCLASS = frozenset({*_CASTS, np.unique, np.compress, np.take, "take"})
_POSITIONS = frozenset({"argmin", "argmax", np.argmin, np.argmax, np.nanargmin, np.nanargmax})
_PER_ITEM = frozenset({*_CASTS, np.clip, "clip", np.isin, np.digitize})
_RETURNED_AS_GIVEN = {
    np.histogram: (1, "bins"),
    np.histogramdd: (1, "bins"),
    np.histogram2d: (2, "bins"),
}
_QUESTIONS = frozenset({len, isinstance, type, np.shape, np.ndim, np.size})


def gate_of(function: object) -> Gate | None:
    """That of a fused function or method. Its code holds it, even if it runs unchanged."""
    function = function.__func__ if type(function) is MethodType else function
    last = function.__code__.co_consts[-1:] if type(function) is FunctionType else ()
    return last[0] if last and type(last[0]) is Gate else None


def _shape_of(pending: Pending) -> tuple[int, ...]:
    if pending.cond is None:
        return pending.node.shape
    with on_kernels("count_nonzero"):
        return (searches.count(hits_of(pending.cond)), *pending.node.shape[pending.cond.ndim :])


_DESCRIBED: dict[str, Callable[[Pending], object]] = {
    "shape": _shape_of,
    "size": lambda pending: math.prod(_shape_of(pending)),
    "ndim": lambda pending: pending.node.ndim - (pending.cond.ndim - 1 if pending.cond else 0),
    "dtype": lambda pending: pending.node.dtype,
}


def owner(value: Pending, name: str, is_called: bool) -> object:
    if name in _DESCRIBED:
        return SimpleNamespace(**{name: _DESCRIBED[name](value)})
    if is_called and name in HANDLERS and hasattr(np.ndarray, name):
        return SimpleNamespace(**{name: Method(value, name)})
    return compute(value)


def _without_computing(function: object, args: Sequence[Any]) -> object:
    """The answer of a builtin or a conversion that needs no values; else NotImplemented."""
    first = args[0]
    if function is len and len(args) == 1:
        return _shape_of(first)[0]
    if function is isinstance:
        return isinstance(np.empty(0), *args[1:])
    return first if function in (np.asarray, np.asanyarray) and len(args) == 1 else NotImplemented


def _argwhere(a: object) -> Any:
    """NumPy's is the transpose of the vectors of `nonzero`."""
    vectors = list_hits(NONZERO, a)
    return vectors[0].base.T


def _is_per_item(key: object, args: Sequence[Any], kwargs: dict[str, Any]) -> bool:
    """Whether the call can as well be made before the items of its first argument are selected."""
    others = (*args[1:], *kwargs.values())
    has_axes = any(is_array(x) or type(x) in (list, tuple, range, Display) for x in others)
    are_options = key in (np.isin, np.digitize) or not has_axes
    return key in _PER_ITEM and bool(args) and is_selection(args[0]) and are_options


def _on_kernels(
    key: Any, args: Sequence[Any], kwargs: dict[str, Any], targets: list[int | str]
) -> Any:
    key = np.absolute if key is abs and len(args) == 1 and not kwargs else key
    if type(key) is np.ufunc and not (kwargs or targets):
        return wait(*step_of(key, args))
    keeps_subclass = key in _KEEP_SUBCLASS or (
        key in _POSITIONS and (len(args) > 1 or bool(kwargs))
    )
    if keeps_subclass and np.memmap in map(type, (*args, *kwargs.values())):
        raise Declined("its result is a memory map")
    name = getattr(key, "__name__", key)
    check_quiet(has_lanes=key in _OF_LANES)
    if type(key) is np.ufunc:
        if args[key.nin :] and "out" in kwargs:
            raise Declined("out is given twice")
        out = args[key.nin :] or kwargs.get("out", ())
        check_infallible(step_of(key, args[: key.nin], temporary=None)[0])
        kwargs = kwargs | {"out": out if type(out) is tuple else (out,)}
        check_same_loop(key, kwargs["out"])
        key, args, targets = "__call__", (key, *args[: key.nin]), ["out"]
    elif key == "reduce" and targets:
        raise Declined("no kernel takes its out=")
    makes_pass = key not in _WAITING or bool(targets) or (key is np.where and len(args) == 1)
    if makes_pass and key in HANDLERS:
        before_pass(waiting_among((*args, *kwargs.values())), 1 + (key in _TWO_PASSES))
    given: dict[Any, Any] = dict(enumerate(args)) | kwargs
    handed = dict(zip(given, for_handler(list(given.values())), strict=True))
    as_given = [*targets, *(at for at in _RETURNED_AS_GIVEN.get(key, ()) if at in given)]
    handed |= {place: real(given[place]) for place in as_given}
    positional, cond = [handed.pop(at) for at in range(len(args))], None
    if _is_per_item(key, args, kwargs):
        positional[0], cond = positional[0]
    try:
        with on_kernels(name, makes_pass):
            is_argwhere = key is np.argwhere and len(args) == 1 and not kwargs
            result = _argwhere(*positional) if is_argwhere else answer(key, positional, handed)
    except np.exceptions.AxisError as error:
        raise Declined(str(error)) from None
    if type(result) is not Node:
        return result
    if cond is None and key not in (np.diff, np.isin, np.digitize):
        check_order(result, [*positional, *handed.values()])
    return wait(result, cond)


def _store_selections(values: Iterable[object]) -> bool:
    """Returns whether there were any."""
    return bool([compute(each) for each in waiting_among(values) if is_selection(each)])


def _call_our_op(function: FunctionType, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """It takes nodes for its arrays, which are all its arguments that can be large but `q`."""
    if function.__name__ == "quantile":
        args = (args[0], *map(real, args[1:]))
        real(kwargs.get("q"))
    _store_selections((*args, *kwargs.values()))
    before_pass(waiting_among((*args, *kwargs.values())))

    def converted(value: Any) -> Any:
        return value.node if type(current(value)) is Pending else real(value)

    if type(by := kwargs.get("by")) is Display and type(by.items) is tuple:
        kwargs = kwargs | {"by": tuple(map(converted, by.items))}
    args, kwargs = tuple(map(converted, args)), {key: converted(x) for key, x in kwargs.items()}
    with on_kernels(f"cyops.{function.__name__}"):
        return function(*args, **kwargs)


def _call_harmless(gate: Gate, key: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if args and type(args[0]) is Pending and args[0].array is None and not kwargs:
        result = _without_computing(key, args)
        if result is not NotImplemented:
            return result
    given: dict[Any, Any] = dict(enumerate(args)) | kwargs
    holders = (Pending, Display, tuple, *ARRAYS)
    targets = [at for at in written_by(key, len(args), kwargs) if type(given[at]) in holders]
    args = tuple(real(x) if at in targets else current(x) for at, x in enumerate(args))
    kwargs = {name: real(x) if name in targets else x for name, x in kwargs.items()}
    values = (*args, *kwargs.values())
    for place in targets:
        target = real(given[place])
        for array in target if type(target) is tuple else (target,):
            if type(array) in ARRAYS:
                before_write(array, [x for x in waiting_among(values) if not x.was_named])
    if key is np.diag and args and type(args[0]) in ARRAYS:  # its result is as large as this pair's
        values += (args[0][..., None],)
    if key in _QUESTIONS or not gate.any_large(tuple(map(current, values))):
        return Left("" if key in _QUESTIONS else "it has no kernel", is_harmless=not targets)
    try:
        return _on_kernels(key, args, kwargs, targets)
    except Declined as reason:
        if not _store_selections(values):
            return Left(str(reason), is_harmless=not targets)
    return _call_harmless(gate, key, args, kwargs)  # which may take the selected items themselves


def _recognise(function: Any, args: tuple[Any, ...]) -> tuple[object, tuple[Any, ...]] | None:
    """A harmless function, or the name of such a method; and the arguments, after any owner."""
    if type(function) is Method:
        return function.name, (function.owner, *args)
    if is_harmless(function):
        return function, args
    owner = function.__self__ if type(function) is BuiltinFunctionType else None
    if is_plain_ufunc(owner):
        is_known = function.__name__ in ("reduce", "outer", "accumulate")
    else:
        is_known = is_plain(owner) and is_array(owner) and function.__name__ in HARMLESS_METHODS
    return (function.__name__, (owner, *args)) if is_known else None


def call(gate: Gate, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if is_plain((*args, *kwargs.values())):
        if recognised := _recognise(function, args):
            return _call_harmless(gate, *recognised, kwargs)
        if type(function) is FunctionType and function in _OUR_OPS and args and "out" not in kwargs:
            return _call_our_op(function, args, kwargs)
    # The steps of a fused function tell of themselves.
    return Left("" if gate_of(function) else _UNKNOWN, is_harmless=False)
