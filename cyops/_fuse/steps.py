"""What each operator, attribute and call becomes, once the gate has found that it may matter.

This module is the gate's `rules`. A rule gives the step's result, or leaves the step to the gate.
"""

import math
import operator
import sys
from collections.abc import Callable, Sequence
from functools import partial
from types import FunctionType, SimpleNamespace
from typing import Any

import numpy as np

from .._kernels.graph.gate import Gate, Pending
from .._kernels.graph.nodes import Node
from .._numpy import HANDLERS, answer, elementwise
from .._numpy.arguments import ARRAYS, Declined
from .._numpy.masks import list_hits
from .._ops.catalogue import list_ops
from .._ops.find import NONZERO
from .._ops.reductions import count_nonzero
from .arithmetic import in_place, operate, step_of
from .harmless import Method, is_plain, is_plain_attribute, only_holds, recognise, written_by
from .indexing import assign, item
from .operands import current, for_handler, is_selection, left, waiting_among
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
# These give a memory map for one.
_KEEP_SUBCLASS = frozenset(
    {np.astype, "astype", np.nan_to_num, np.round, np.around, "round", np.unique}
)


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
        return (count_nonzero(pending.cond), *pending.node.shape[pending.cond.ndim :])


_DESCRIBED: dict[str, Callable[[Pending], object]] = {
    "shape": _shape_of,
    "size": lambda pending: math.prod(_shape_of(pending)),
    "ndim": lambda pending: pending.node.ndim - (pending.cond.ndim - 1 if pending.cond else 0),
    "dtype": lambda pending: pending.node.dtype,
}


def owner(value: Any, name: str, is_called: bool) -> object:
    if type(value) is not Pending:
        return value if is_plain_attribute(value, name) else (settle(), value)[1]
    if name in _DESCRIBED:
        return SimpleNamespace(**{name: _DESCRIBED[name](value)})
    if is_called and name in HANDLERS and hasattr(np.ndarray, name):
        return SimpleNamespace(**{name: Method(value, name)})
    return compute(value)


def _without_computing(function: object, args: Sequence[Any]) -> object:
    """The answer of a builtin or a conversion that needs no values; else NotImplemented."""
    first = args[0]
    if function is len:
        return _shape_of(first)[0]
    if function is isinstance:
        return isinstance(np.empty(0), *args[1:])
    return first if function in (np.asarray, np.asanyarray) and len(args) == 1 else NotImplemented


def _argwhere(a: object) -> Any:
    """NumPy's is the transpose of the vectors of `nonzero`."""
    vectors = list_hits(NONZERO, a)
    return vectors[0].base.T


def _on_kernels(
    key: Any, args: Sequence[Any], kwargs: dict[str, Any], targets: list[int | str]
) -> Any:
    if key is abs or (type(key) is np.ufunc and not (kwargs or targets)):
        return wait(*step_of(np.absolute if key is abs else key, args))
    if key in _KEEP_SUBCLASS and args and type(args[0]) is np.memmap:
        raise Declined("its result is a memory map")
    name = getattr(key, "__name__", key)
    if type(key) is np.ufunc:
        out = args[key.nin :] or kwargs.get("out", ())
        kwargs = kwargs | {
            "out": out if type(out) is tuple else tuple(out) if type(out) is list else (out,)
        }
        key, args, targets = "__call__", (key, *args[: key.nin]), ["out"]
    elif key == "reduce" and targets:
        raise Declined("no kernel takes its out=")
    makes_pass = key not in _WAITING or bool(targets) or (key is np.where and len(args) == 1)
    if makes_pass and key in HANDLERS:
        before_pass(waiting_among((*args, *kwargs.values())), 1 + (key in _TWO_PASSES))
    given = dict(enumerate(args)) | kwargs
    given |= dict(zip(given, for_handler(list(given.values())), strict=True)) | {
        at: given[at] for at in targets
    }
    positional = [given.pop(at) for at in range(len(args))]
    run = partial(answer, key, positional, given)  # type: ignore[arg-type]
    if key is np.argwhere and len(args) == 1 and not kwargs:
        run = partial(_argwhere, *positional)
    with on_kernels(name, makes_pass):
        result = run()
    return wait(result) if type(result) is Node else result


def _call_our_op(
    gate: Gate, function: FunctionType, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    """It takes nodes for its arrays, which are all its arguments that can be large but `q`."""
    if is_selection(args[0]) or any(map(is_selection, waiting_among((*args, *kwargs.values())))):
        list(map(compute, filter(is_selection, waiting_among((*args, *kwargs.values())))))
    if function.__name__ == "quantile":
        args = (args[0], *map(real, args[1:]))
    before_pass(waiting_among((*args, *kwargs.values())))

    def converted(value: Any) -> Any:
        return for_handler([value])[0] if waiting_among([value]) else real(value)

    args, kwargs = tuple(map(converted, args)), {key: converted(x) for key, x in kwargs.items()}
    with on_kernels(f"cyops.{function.__name__}"):
        return function(*args, **kwargs)


def call(gate: Gate, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    args, kwargs = tuple(map(current, args)), {key: current(x) for key, x in kwargs.items()}
    recognised = recognise(function, args)
    if type(function) is Method:
        function = partial(_call_method, function)
    are_plain = all(map(is_plain, args)) and all(map(is_plain, kwargs.values()))
    if recognised is None or not (
        are_plain
        and is_plain(
            recognised[1][0] if recognised[1] and type(recognised[1][0]) is not np.ufunc else 0
        )
    ):
        is_ours = type(function) is FunctionType and function in _OUR_OPS
        if is_ours and are_plain and args and "out" not in kwargs:
            return _call_our_op(gate, function, args, kwargs)
        is_fused = hasattr(type(getattr(function, "__func__", function)), "_is_fused")
        reason = "" if is_fused or only_holds(function) else _UNKNOWN
        return left(gate, function, args, kwargs, reason, only_holds(function))
    key, whole = recognised
    if whole and type(whole[0]) is Pending and whole[0].array is None and not kwargs:
        if (result := _without_computing(key, whole)) is not NotImplemented:
            return result
    targets = written_by(key, whole, kwargs)
    whole = tuple(real(x) if at in targets else current(x) for at, x in enumerate(whole))
    kwargs = {name: real(x) if name in targets else x for name, x in kwargs.items()}
    unnamed = [x for x in waiting_among((*whole, *kwargs.values())) if not x.was_named]
    for place in targets:
        target = kwargs[place] if isinstance(place, str) else whole[place]
        for array in target if type(target) is tuple else (target,):
            if type(array) in ARRAYS:
                before_write(array, unnamed)
    reason = ""
    while gate.any_large(map(current, (*whole, *kwargs.values()))):
        try:
            return _on_kernels(key, whole, kwargs, targets)
        except Declined as declined:
            reason = str(declined)
        if not list(map(compute, filter(is_selection, waiting_among((*whole, *kwargs.values()))))):
            break  # or else it may take the selected items themselves
    is_asking = key in (len, isinstance, type, np.shape, np.ndim, np.size)
    return left(gate, function, args, kwargs, "" if is_asking else reason or "it has no kernel")


def _call_method(method: Method, /, *args: Any, **kwargs: Any) -> Any:
    return getattr(compute(method.owner), method.name)(*args, **kwargs)
