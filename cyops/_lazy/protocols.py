"""A call of NumPy's that does not stay lazy: its handler answers, or else NumPy, on the values."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy import ndarray

from .._arrays.checks import refuse_units
from .._arrays.facts import box
from .._errors import Declined
from .._graph.nodes import Handle, Node
from .._numpy import answer, record_of
from .._numpy.effects import targets_of
from .._numpy.reductions import computed
from .._ops.select import evaluate
from .._plan.sources import values_of
from .meanings import check_call, flattened

# The kernels answer these for zoned times too.
_PICK_TIMES = ("min", "max", "amin", "amax", "argmin", "argmax")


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


def _targets(callee: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> list[Any]:
    function = getattr(np, callee, None) if isinstance(callee, str) else callee
    given: dict[Any, Any] = dict(enumerate(args)) | kwargs
    found = [given.get(place) for place in (targets_of(function) if function else ())]
    if callee in ("any", "all"):  # the methods may take `dtype` before it
        found = list(args[2:4])
    return flattened([*found, kwargs.get("out"), *args[1:2] * (callee == "at")])


def _evaluated(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_evaluated, value))
    return np.asarray(value) if isinstance(value, Handle) else value


def call_again(
    function: Callable[..., Any], args: Sequence[Any], kwargs: dict[str, Any], targets: list[Any]
) -> Any:
    """Let NumPy answer, with each expression among the arguments evaluated."""
    for target in targets:
        check_target(target)
    args, kwargs = _evaluated(args), {key: _evaluated(each) for key, each in kwargs.items()}
    return function(*args, **kwargs)


def _on_kernels(callee: Any, name: str, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    """The finished result of a handler, once the containers have allowed the call."""
    boxed = None
    for value in (*args, *kwargs.values()):
        if type(value) in (list, tuple) or getattr(value, "_facts", None) is not None:
            wrapped = [
                x._facts
                for x in flattened((*args, *kwargs.values()))
                if isinstance(x, Handle) and x._facts
            ]
            if wrapped and name:
                check_call(name, tuple(args), kwargs, callee is name)
            for target in _targets(callee, args, kwargs) if wrapped else ():
                check_target(target)
            boxed = next((facts for facts in wrapped if facts.boxed), None)
            if boxed and (name not in _PICK_TIMES or kwargs.keys() - {"axis"} or len(args) > 2):
                raise Declined("zoned times come out as objects")
            break
    result = answer(callee, args, kwargs)
    if type(result) is Node:
        result = values_of(result)
        return result if result.shape else result[()]
    return result if boxed is None else box(np.asarray(result), boxed)[()]


def _run_function(self: Handle, function: Any, types: object, args: Any, kwargs: Any) -> Any:
    """This is __array_function__."""
    try:
        result = _on_kernels(function, function.__name__, args, kwargs)
    except Declined:
        pass
    else:
        return computed(result) if hasattr(result, "dask") else result
    holds_expression = any(isinstance(x, Handle) for x in flattened((*args, *kwargs.values())))
    if not holds_expression or not (record_of(function).reads_values or None in self._node.shape):
        # An expression in another kind of sequence would only bring the call back here.
        return getattr(function, "_implementation", function)(*args, **kwargs)
    return call_again(function, args, kwargs, _targets(function, args, kwargs))


class OnClassOnly:
    """A method that NumPy finds, as it asks the class, and xarray does not, as it asks instances.

    xarray would keep an object with __array_function__ as its data, rather than evaluate it.
    """

    def __get__(self, instance: object, owner: type | None = None) -> object:
        if instance is not None:
            raise AttributeError("__array_function__")
        return _run_function


def run_ufunc(ufunc: np.ufunc, method: str, inputs: Sequence[Any], options: dict[str, Any]) -> Any:
    """The inputs of a plain call have passed the checks of an operator."""
    if method not in ("__call__", "outer"):  # NumPy leaves an input that was named among these too
        options = {key: each for key, each in options.items() if key not in ("array", "indices")}
    name = "" if method == "__call__" else _REDUCTIONS.get((ufunc, method), ufunc.__name__)
    try:
        return computed(_on_kernels(method, name, (ufunc, *inputs), options))
    except Declined:
        targets = _targets(method, (ufunc, *inputs), options)
    return call_again(getattr(ufunc, method), inputs, options, targets)


# The functions that make the same use of their array.
_REDUCTIONS: dict[tuple[np.ufunc, str], str] = {
    (ufunc, method): name
    for name, ufuncs in {
        "nansum": (np.add,),
        "nanmax": (np.minimum, np.maximum, np.fmin, np.fmax),
        "count_nonzero": (np.logical_and, np.logical_or),
    }.items()
    for ufunc in ufuncs
    for method in ("reduce", "accumulate", "reduceat")
}


def reduction_method(name: str) -> Callable[..., Any]:
    def method(self: Handle, /, *args: Any, **kwargs: Any) -> Any:
        try:
            return _on_kernels(name, name, (self, *args), kwargs)
        except Declined:
            targets = _targets(name, (self, *args), kwargs)
        values = evaluate(self) if self._node.over_dask else np.asarray(self)  # type: ignore[arg-type]
        return call_again(getattr(values, name), args, kwargs, targets)

    method.__name__ = method.__qualname__ = name
    method.__doc__ = f"Give what ``ndarray.{name}`` gives, with its parameters."
    return method
