"""A call of NumPy's that does not stay lazy: its handler answers, or else NumPy, on the values."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy import ndarray

from .._arrays.checks import refuse_units
from .._arrays.facts import Facts, box
from .._errors import Declined
from .._graph.nodes import Handle, Node
from .._numpy import answer, record_of
from .._numpy.effects import targets_of
from .._numpy.given import Keywords
from .._numpy.records import by_place
from .._numpy.reductions import computed
from .._ops.select import evaluate
from .._plan.sources import values_of
from .._rules.spec import Use
from .meanings import check_call, flattened, may_hold_arrays

_REDUCING = ("reduce", "accumulate", "reduceat")
# The function that makes the same use of its array as those methods of a ufunc.
_REDUCTIONS: dict[object, object] = {
    np.add: np.nansum,
    **dict.fromkeys((np.minimum, np.maximum, np.fmin, np.fmax), np.nanmax),
    **dict.fromkeys((np.logical_and, np.logical_or), np.count_nonzero),
}


def check_target(value: object) -> None:
    """A write may go through a wrapper only if it then reaches what was wrapped."""
    if not isinstance(value, Handle):
        return
    facts = value._facts
    if type(value._node.array) is not ndarray or value._node.is_result:
        raise TypeError(
            "lazy: an expression has no memory to write to; pass an array, such as "
            "cyops.evaluate(expression)"
        )
    if facts is not None and (facts.is_detached or facts.boxed):
        raise TypeError(
            f"lazy: this {facts.owner} was copied or is read-only, so a write would be lost; "
            "assign cyops.evaluate(...) to it in its own way"
        )
    if facts is not None and facts.unit is not None:
        refuse_units(facts)


def _targets(callee: object, args: Sequence[object], kwargs: Keywords) -> list[object]:
    given = by_place(args, kwargs)
    return flattened(given.get(place) for place in targets_of(callee))


def _evaluated(value: object) -> object:
    if may_hold_arrays(value):
        return (list if type(value) is list else tuple)(map(_evaluated, value))
    return np.asarray(value) if isinstance(value, Handle) else value


def call_again(
    function: Callable[..., object], args: Sequence[object], kwargs: Keywords, targets: list[object]
) -> object:
    """Let NumPy answer, with each expression among the arguments evaluated."""
    for target in targets:
        check_target(target)
    return function(*map(_evaluated, args), **{key: _evaluated(x) for key, x in kwargs.items()})


def _check_containers(callee: object, args: Sequence[object], kwargs: Keywords) -> Facts | None:
    """Gives the facts of zoned times among the arguments, which come out as objects."""
    given = flattened((*args, *kwargs.values()))
    if not (wrapped := [x._facts for x in given if isinstance(x, Handle) and x._facts]):
        return None
    like = args[0] if callee in ("outer", "at", *_REDUCING) else callee
    like = _REDUCTIONS.get(like, like) if callee in _REDUCING else like
    if callee != "__call__":  # whose inputs have passed the checks of an operator
        check_call(like, args if like is callee else args[1:], kwargs)
    for target in _targets(callee, args, kwargs):
        check_target(target)
    boxed = next((facts for facts in wrapped if facts.boxed), None)
    meaning = record_of(like).meaning
    picks_an_extreme = meaning.use is Use.EXTREME and meaning.is_delegated
    if boxed and (not picks_an_extreme or kwargs.keys() - {"axis"} or len(args) > 2):
        raise Declined("zoned times come out as objects")
    return boxed


def _handled(callee: object, args: Sequence[object], kwargs: Keywords) -> object:
    """The finished result of a handler, once the containers have allowed the call."""
    boxed = None
    for value in (*args, *kwargs.values()):
        if type(value) in (list, tuple) or getattr(value, "_facts", None) is not None:
            boxed = _check_containers(callee, args, kwargs)
            break
    result = answer(callee, args, kwargs)
    if type(result) is Node:
        values = values_of(result)
        return values if values.shape else values[()]
    return result if boxed is None else box(np.asarray(result), boxed)[()]


def _run_function(
    self: Handle, function: Callable[..., object], _: object, args: Sequence[object],
    kwargs: Keywords,
) -> object:  # fmt: skip
    """This is __array_function__."""
    try:
        result = _handled(function, args, kwargs)
    except Declined:
        pass
    else:
        return computed(result) if hasattr(result, "dask") else result
    holds_expression = any(isinstance(x, Handle) for x in flattened((*args, *kwargs.values())))
    if not holds_expression or not (record_of(function).reads_values or None in self._node.shape):
        # An expression in another kind of sequence would only bring the call back here.
        return getattr(function, "_implementation", function)(*args, **kwargs)
    return call_again(function, args, kwargs, _targets(function, args, kwargs))


class OnClassOnly(property):
    """A method that NumPy finds, as it asks the class, and xarray does not, as it asks instances.

    xarray would keep an object with __array_function__ as its data, rather than evaluate it.
    A property without a getter is itself on the class, and missing on an instance.
    """

    __call__ = staticmethod(_run_function)


def run_ufunc(ufunc: np.ufunc, method: str, inputs: Sequence[object], options: Keywords) -> object:
    if method not in ("__call__", "outer"):  # NumPy leaves an input that was named among these too
        options = {key: each for key, each in options.items() if key not in ("array", "indices")}
    try:
        return computed(_handled(method, (ufunc, *inputs), options))
    except Declined:
        targets = _targets(method, (ufunc, *inputs), options)
    return call_again(getattr(ufunc, method), inputs, options, targets)


def reduction_method(name: str) -> Callable[..., Any]:
    def method(self: Handle, /, *args: object, **kwargs: object) -> object:
        try:
            return _handled(name, (self, *args), kwargs)
        except Declined:
            targets = _targets(name, (self, *args), kwargs)
        values = evaluate(self) if self._node.over_dask else np.asarray(self)  # type: ignore[arg-type]
        return call_again(getattr(values, name), args, kwargs, targets)

    method.__name__ = method.__qualname__ = name
    method.__doc__ = f"Give what ``ndarray.{name}`` gives, with its parameters."
    return method
