"""What NumPy's protocols do with a call that does not stay lazy.

It goes to its handler in `table`, and failing that to NumPy again, with evaluated arrays.
"""

from collections.abc import Callable, Iterator, Mapping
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


def is_plain(value: object) -> bool:
    """Whether an argument leaves the result's type to us, unlike a masked array or a Series."""
    if isinstance(value, ndarray):
        kind = type(value)
        return kind.__array_ufunc__ is ndarray.__array_ufunc__ and not hasattr(kind, "filled")
    has_a_say = hasattr(type(value), "__array_ufunc__") or hasattr(type(value), "toarray")
    return not has_a_say or isinstance(value, _PLAIN_TYPES) or is_dask_array(value)


def _expressions_in(value: Any) -> Iterator[Wrapper]:
    if isinstance(value, Wrapper):
        yield value
    elif type(value) in (list, tuple):
        for item in value:
            yield from _expressions_in(item)


def _evaluated(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_evaluated, value))
    return np.asarray(value) if isinstance(value, Wrapper) else value


def call_again(function: Callable[..., Any], args: Any, kwargs: Mapping[str, Any]) -> Any:
    """Call a function with each expression among its arguments evaluated."""
    if next(_expressions_in(kwargs.get("out")), None) is not None:
        raise TypeError("lazy: an expression cannot be written to; pass its array as out")
    return function(*_evaluated(args), **{key: _evaluated(each) for key, each in kwargs.items()})


def _handled(handler: table.Handler | None, *args: Any, **kwargs: Any) -> Any:
    return NotImplemented if handler is None else handler(*args, **kwargs)


def can_stay_lazy(ufunc: np.ufunc, method: str, inputs: Any) -> bool:
    is_element_wise = method == "__call__" and ufunc.nout == 1 and ufunc.signature is None
    return is_element_wise and all(map(is_plain, inputs))


def _write(result: Any, out: Any) -> Any:
    """A ufunc's lazy result into its `out`, where that needs no more than a cast."""
    is_ours = isinstance(out, ndarray) and is_plain(out) and not result._node.form.over_dask
    if not (
        is_ours and result.shape == out.shape and np.can_cast(result.dtype, out.dtype, "same_kind")
    ):
        return NotImplemented
    result = result if result.dtype == out.dtype else result.astype(out.dtype)
    return table.OPS["evaluate"](result._holding(result._node, None), out=out)


def run_ufunc(ufunc: np.ufunc, method: str, inputs: Any, options: Mapping[str, Any]) -> Any:
    if method == "at" and isinstance(inputs[0], Wrapper):
        raise TypeError("lazy: an expression cannot be written to; pass its array to `at`")
    if method in ("__call__", "outer"):
        for expression in _expressions_in(inputs):
            check(use_of(ufunc), expression._facts)
    has_lazy_input = any(isinstance(each, Wrapper) for each in inputs)
    if options.keys() == {"out"} and has_lazy_input and can_stay_lazy(ufunc, method, inputs):
        result = _write(ufunc(*inputs), *options["out"])
    else:
        result = _handled(table.UFUNC_METHODS.get(method), ufunc, *inputs, **options)
    if result is NotImplemented:
        return call_again(getattr(ufunc, method), inputs, options)
    return result


def run_function(_: Wrapper, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
    """This is __array_function__."""
    handler = table.NUMPY_FUNCTIONS.get(function)
    result = NotImplemented if handler is None else handler(*args, **kwargs)
    if result is not NotImplemented:
        return result
    is_hidden = next(_expressions_in([args, *kwargs.values()]), None) is None
    if is_hidden or function in _READ_NO_VALUES:
        # An expression in another kind of sequence would only bring the call back here.
        return getattr(function, "_implementation", function)(*args, **kwargs)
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
        result = _handled(table.METHODS.get(name), self, *args, **kwargs)
        if result is not NotImplemented:
            return result
        values = table.OPS["evaluate"](self) if self._node.form.over_dask else np.asarray(self)
        return call_again(getattr(values, name), args, kwargs)

    method.__name__ = method.__qualname__ = name
    method.__doc__ = f"Give what ``ndarray.{name}`` gives, with its parameters."
    return method
