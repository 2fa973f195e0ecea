"""The decorator, and the callable that it gives."""

from __future__ import annotations

import functools
import inspect
import sys
import warnings
from collections.abc import Callable
from types import FunctionType, MethodType
from typing import Any, SupportsIndex, TypeVar, overload

from .._kernels.graph.gate import Gate
from .._rules.arguments import integer
from . import steps
from .source import NoSource, rewritten, source_of

_Function = TypeVar("_Function", bound=Callable[..., Any])

# From here on, a pass of NumPy's takes longer than deciding what to do with it.
_DEFAULT_BYTES = 1 << 19
_SUSPENDS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


def _copy_of(function: FunctionType, code: Any = None) -> FunctionType:
    code = code or function.__code__
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
    closure = tuple(cells[name] for name in code.co_freevars)
    twin = FunctionType(code, function.__globals__, None, function.__defaults__, closure)
    twin.__kwdefaults__, twin.__qualname__ = function.__kwdefaults__, function.__qualname__
    twin.__module__ = function.__module__
    return twin


class Fused(functools.partial[Any]):
    """A function under `fuse`. A partial adds no frame, and can say how it pickles."""

    __wrapped__: FunctionType
    __qualname__: str
    _is_fused = True

    def __setstate__(self, state: Any) -> None:
        plain, source, min_size = state
        function = plain
        try:
            source = source or source_of(plain)
            gate = Gate(min_size or 0, _DEFAULT_BYTES if min_size is None else 0, steps)
            function = _copy_of(plain, rewritten(plain, source, gate))
        except NoSource as reason:
            message = f"fuse: {plain.__qualname__} runs unchanged, since {reason}"
            warnings.warn(message, RuntimeWarning, stacklevel=4)
        super().__setstate__((function, (), {}, None))  # type: ignore[misc]
        functools.update_wrapper(self, plain)
        for name in ("__code__", "__closure__", "__globals__", "__defaults__", "__kwdefaults__"):
            setattr(self, name, getattr(plain, name))
        self._source, self._min_size = source, min_size
        # It pickles as the plain function would have, had it kept its name.
        self._twin = _copy_of(plain)
        self._twin.__qualname__ += "._twin"

    def __setattr__(self, name: str, value: Any) -> None:
        if name in ("__defaults__", "__kwdefaults__"):
            setattr(self.func, name, value)
        super().__setattr__(name, value)

    def __reduce__(self) -> Any:
        named: object = sys.modules.get(self.__module__)
        for name in self.__qualname__.split("."):
            named = getattr(named, name, None)
        if named is self and self.__module__ != "__main__":
            return self.__qualname__
        plain = self._twin if named is self else self.__wrapped__
        return Fused, (print,), (plain, self._source, self._min_size)

    def __copy__(self) -> Fused:
        return self

    def __deepcopy__(self, memo: object) -> Fused:
        return self

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __set_name__(self, owner: type, name: str) -> None:
        if name in ("__init_subclass__", "__class_getitem__"):  # as Python does for a function
            setattr(owner, name, classmethod(self))

    def __repr__(self) -> str:
        return f"<fused function {self.__qualname__}>"


def _fused(function: Any, min_size: int | None) -> Any:
    if isinstance(function, MethodType):
        return MethodType(_fused(function.__func__, min_size), function.__self__)
    if isinstance(function, staticmethod | classmethod):
        return type(function)(_fused(function.__func__, min_size))
    source = function._source if isinstance(function, Fused) else None
    function = function.__wrapped__ if isinstance(function, Fused) else function
    if not isinstance(function, FunctionType):
        raise TypeError(f"fuse: it takes a function written in Python, not {function!r}")
    if function.__code__.co_flags & _SUSPENDS:
        raise TypeError(f"fuse: {function.__qualname__} is a generator or a coroutine function")
    fused = Fused(function)
    fused.__setstate__((function, source, min_size))
    return fused


@overload
def fuse(function: _Function, /, *, min_size: SupportsIndex | None = None) -> _Function: ...
@overload
def fuse(*, min_size: SupportsIndex | None = None) -> Callable[[_Function], _Function]: ...
def fuse(function: Any = None, /, *, min_size: SupportsIndex | None = None) -> Any:
    """Make a NumPy function run on the kernels, with the same answers.

    The function is rewritten once, so that its operators, indexing and NumPy calls ask cyops
    first. Any Python may stand in its body, and all other code gets real arrays.

    Parameters
    ----------
    function : function, lambda or method
    min_size : int, optional
        A step goes to the kernels if an operand or its result has this many items. By default,
        that is a size at which it pays. 0 fuses all that it can, for tests.

    Examples
    --------
    >>> @cyops.fuse
    ... def outliers(x):
    ...     return np.flatnonzero(abs(x - x.mean()) > 1.5 * x.std())
    >>> outliers(np.array([1.0, 2.0, 1.5, 40.0]))
    array([3])
    """
    size = None if min_size is None else integer("fuse: min_size", min_size)
    if size is not None and size < 0:
        raise ValueError(f"fuse: min_size must not be negative, but is {size}")
    size = size and min(size, sys.maxsize)
    return functools.partial(fuse, min_size=size) if function is None else _fused(function, size)
