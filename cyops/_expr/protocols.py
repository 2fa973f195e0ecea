"""What NumPy's protocols do with a call that does not stay lazy.

It goes to its handler in `table`, and failing that to NumPy again, with evaluated arrays.
"""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from numbers import Number
from typing import Any

import numpy as np
from numpy import ndarray

from .._arrays.checks import check
from .._arrays.foreign import is_dask_array
from . import table
from .calls import use_of
from .operands import Wrapper

_PLAIN_TYPES: Any = (Wrapper, np.generic, Number, list, tuple, str, bytes)
# These only ask their argument for an attribute.
_READ_NO_VALUES = (np.shape, np.ndim, np.size)
_WRITE_TO_FIRST = (np.copyto, np.fill_diagonal, np.place, np.put, np.put_along_axis, np.putmask)
_PARAMETERS_IN_C: dict[Any, list[str]] = {
    np.concatenate: ["arrays", "axis", "out"],
    np.dot: ["a", "b", "out"],
}


def is_plain(value: object) -> bool:
    """Whether an argument leaves the result's type to us, unlike a masked array or a Series."""
    if isinstance(value, ndarray):
        kind = type(value)
        return kind.__array_ufunc__ is ndarray.__array_ufunc__ and not hasattr(kind, "filled")
    has_a_say = hasattr(type(value), "__array_ufunc__") or hasattr(type(value), "toarray")
    return not has_a_say or isinstance(value, _PLAIN_TYPES) or is_dask_array(value)


def _expressions_in(values: Iterable[Any]) -> Iterator[Wrapper]:
    for value in values:
        if isinstance(value, Wrapper):
            yield value
        elif type(value) in (list, tuple):
            yield from _expressions_in(value)


def _holds_expression(*values: Any) -> bool:
    return next(_expressions_in(values), None) is not None


def _evaluated(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_evaluated, value))
    return np.asarray(value) if isinstance(value, Wrapper) else value


def _check_target(value: Any) -> None:
    """A bare `lazy(x)` gives a view of x. What NumPy wrote to any other would be lost."""
    for expression in _expressions_in([value]):
        node, facts = expression._node, expression._facts
        if node.step is not None or node.form.over_dask or (facts is not None and facts.boxed):
            raise TypeError(
                "lazy: an expression has no memory to write to; pass an array, such as "
                "cyops.evaluate(expression)"
            )


@lru_cache(maxsize=512)
def _targets_of(function: Callable[..., Any]) -> tuple[tuple[int, str], ...]:
    """The position and name of each parameter that a function writes to."""
    try:
        names = list(inspect.signature(function).parameters)
    except ValueError:  # older NumPy gives functions in C no signature
        names = _PARAMETERS_IN_C.get(function, ["dst"])
    targets = [(at, name) for at, name in enumerate(names) if name == "out"]
    return (*targets, (0, names[0])) if function in _WRITE_TO_FIRST else tuple(targets)


def call_again(function: Callable[..., Any], args: Any, kwargs: Mapping[str, Any]) -> Any:
    """Call a function with each expression among its arguments evaluated."""
    _check_target(kwargs.get("out"))
    return function(*_evaluated(args), **{key: _evaluated(each) for key, each in kwargs.items()})


def can_stay_lazy(ufunc: np.ufunc, method: str, inputs: Any) -> bool:
    is_element_wise = method == "__call__" and ufunc.nout == 1 and ufunc.signature is None
    return is_element_wise and all(map(is_plain, inputs))


def run_ufunc(ufunc: np.ufunc, method: str, inputs: Any, options: Mapping[str, Any]) -> Any:
    if method == "at":
        _check_target(inputs[0])
    elif method in ("__call__", "outer"):
        for each in inputs:
            if isinstance(each, Wrapper) and each._facts is not None:
                check(use_of(ufunc), each._facts)
    handler = table.UFUNC_METHODS.get(method)
    result = NotImplemented if handler is None else handler(ufunc, *inputs, **options)
    if result is NotImplemented:
        return call_again(getattr(ufunc, method), inputs, options)
    return result


def run_function(self: Wrapper, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
    """This is __array_function__."""
    handler = table.NUMPY_FUNCTIONS.get(function)
    result = NotImplemented if handler is None else handler(*args, **kwargs)
    if result is not NotImplemented:
        return result
    reads_no_values = function in _READ_NO_VALUES and None not in self._node.shape
    if reads_no_values or not _holds_expression(*args, *kwargs.values()):
        # An expression in another kind of sequence would only bring the call back here.
        return getattr(function, "_implementation", function)(*args, **kwargs)
    for at, name in _targets_of(function):
        _check_target(args[at] if at < len(args) else kwargs.get(name))
    return call_again(function, args, kwargs)


class OnClassOnly:
    """A method that NumPy finds, as it asks the class, and xarray does not, as it asks instances.

    xarray would keep an object with __array_function__ as its data, rather than evaluate it.
    """

    def __init__(self, method: Callable[..., Any]) -> None:
        self._method = method

    def __get__(self, instance: object, owner: type | None = None) -> Callable[..., Any]:
        if instance is not None:
            raise AttributeError("__array_function__")
        return self._method


def reduction_method(name: str) -> Callable[..., Any]:
    def method(self: Wrapper, /, *args: Any, **kwargs: Any) -> Any:
        result = table.METHODS[name](self, *args, **kwargs)
        if result is not NotImplemented:
            return result
        _check_target(args[:3])  # of which only `out` can be an array
        values = table.OPS["evaluate"](self) if self._node.form.over_dask else np.asarray(self)
        return call_again(getattr(values, name), args, kwargs)

    method.__name__ = method.__qualname__ = name
    method.__doc__ = f"Give what ``ndarray.{name}`` gives, with its parameters."
    return method
