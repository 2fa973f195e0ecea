"""What each operator, attribute and call becomes, once the gate has found that it may matter.

This module is the gate's `rules`. A rule gives the step's result, or leaves the step to the gate.
"""

import math
import sys
from collections.abc import Callable, Iterable, Sequence
from types import FunctionType, SimpleNamespace
from typing import Any

import numpy as np

from .._expr.sources import hits_of
from .._kernels.consume import searches
from .._kernels.graph.gate import Display, Gate, Pending
from .._kernels.graph.nodes import Node
from .._numpy import HANDLERS, answer, elementwise
from .._numpy.arguments import ARRAYS, Declined
from .._numpy.masks import list_hits
from .._ops.catalogue import list_ops
from .._ops.find import NONZERO
from .arithmetic import in_place, operate, step_of
from .harmless import Method, is_plain, is_plain_attribute, only_holds, recognise, written_by
from .indexing import assign, item
from .operands import current, for_handler, is_array, is_selection, left, waiting_among
from .recording import on_kernels
from .waiting import before_pass, before_write, compute, leave, real, settle, wait

__all__ = ["assign", "call", "in_place", "item", "leave", "operate", "owner", "real", "settle"]

_UNKNOWN = "cyops does not know this code, so all that waited was computed first"
_OUR_OPS = frozenset(op.function for op in list_ops())
# These make no pass over data until their result is needed.
_WAITING = frozenset(elementwise.HANDLERS) - {np.allclose, np.array_equal}
# These read their arrays more than once.
_TWO_PASSES = frozenset(
    {np.bincount, np.histogram, np.histogram2d, np.histogramdd, np.unique, np.cov, np.corrcoef}
)
_CASTS = (np.astype, "astype", np.nan_to_num, np.round, np.around, "round")
# These give a memory map for one.
_KEEP_SUBCLASS = frozenset({*_CASTS, np.unique, np.compress, np.take, "take"})
_POSITIONS = frozenset({"argmin", "argmax", np.argmin, np.argmax, np.nanargmin, np.nanargmax})
_PER_ITEM = frozenset({*_CASTS, np.clip, "clip", np.isin, np.digitize})
_QUESTIONS = frozenset({len, isinstance, type, np.shape, np.ndim, np.size})


def tidy_traceback() -> None:
    """Take this package's entries out of the traceback of the error that is on its way out."""
    entry = getattr(sys.exception(), "__traceback__", None)
    while entry is not None and (following := entry.tb_next) is not None:
        if following.tb_frame.f_code.co_filename.endswith("gate.pyx"):
            entry.tb_next = following.tb_next
        else:
            entry = following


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


def owner(value: Any, name: str, is_called: bool) -> object:
    if type(value) is not Pending:
        if not is_plain_attribute(value, name):
            settle()
        return value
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
    if type(key) is np.ufunc:
        if args[key.nin :] and "out" in kwargs:
            raise Declined("out is given twice")
        out = args[key.nin :] or kwargs.get("out", ())
        kwargs = kwargs | {"out": out if type(out) is tuple else (out,)}
        key, args, targets = "__call__", (key, *args[: key.nin]), ["out"]
    elif key == "reduce" and targets:
        raise Declined("no kernel takes its out=")
    makes_pass = key not in _WAITING or bool(targets) or (key is np.where and len(args) == 1)
    if makes_pass and key in HANDLERS:
        before_pass(waiting_among((*args, *kwargs.values())), 1 + (key in _TWO_PASSES))
    given: dict[Any, Any] = dict(enumerate(args)) | kwargs
    handed = dict(zip(given, for_handler(list(given.values())), strict=True))
    handed |= {place: given[place] for place in targets}
    positional, cond = [handed.pop(at) for at in range(len(args))], None
    if _is_per_item(key, args, kwargs):
        positional[0], cond = positional[0]
    with on_kernels(name, makes_pass):
        is_argwhere = key is np.argwhere and len(args) == 1 and not kwargs
        result = _argwhere(*positional) if is_argwhere else answer(key, positional, handed)
    return wait(result, cond) if type(result) is Node else result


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
    """Raises `Declined` once the call is safe to make in NumPy."""
    if args and type(args[0]) is Pending and args[0].array is None and not kwargs:
        result = _without_computing(key, args)
        if result is not NotImplemented:
            return result
    targets = written_by(key, args, kwargs)
    args = tuple(real(x) if at in targets else current(x) for at, x in enumerate(args))
    kwargs = {name: real(x) if name in targets else x for name, x in kwargs.items()}
    values = (*args, *kwargs.values())
    for place in targets:
        target = kwargs[place] if isinstance(place, str) else args[place]
        for array in target if type(target) is tuple else (target,):
            if type(array) in ARRAYS:
                before_write(array, [x for x in waiting_among(values) if not x.was_named])
    if key is np.diag and args and type(args[0]) in ARRAYS:  # its result is as large as this pair's
        values += (args[0][..., None],)
    if key in _QUESTIONS or not gate.any_large(tuple(map(current, values))):
        raise Declined("" if key in _QUESTIONS else "it has no kernel")
    try:
        return _on_kernels(key, args, kwargs, targets)
    except Declined:
        if not _store_selections(values):
            raise
    return _call_harmless(gate, key, args, kwargs)  # which may take the selected items themselves


def call(gate: Gate, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    args, kwargs = tuple(map(current, args)), {key: current(x) for key, x in kwargs.items()}
    are_plain = all(map(is_plain, args)) and all(map(is_plain, kwargs.values()))
    recognised = recognise(function, args) if are_plain else None
    reason = _UNKNOWN
    if recognised is not None:
        try:
            return _call_harmless(gate, *recognised, kwargs)
        except Declined as declined:
            reason = str(declined)
    elif are_plain and type(function) is FunctionType and function in _OUR_OPS:
        if args and "out" not in kwargs:
            return _call_our_op(function, args, kwargs)
    elif hasattr(type(getattr(function, "__func__", function)), "_is_fused"):
        reason = ""  # its steps tell of themselves
    if type(function) is Method:
        function = getattr(compute(function.owner), function.name)
    if only_holds(function):
        return left(gate, function, args, kwargs, "")
    return left(gate, function, args, kwargs, reason, recognised is not None)
