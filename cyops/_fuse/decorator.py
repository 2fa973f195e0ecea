"""The decorator, and the function that it gives."""

import functools
import inspect
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from types import CellType, CodeType, FunctionType, MethodType
from typing import Any, NoReturn, SupportsIndex, TypeGuard, TypeVar, overload

from .._rules.arguments import integer
from . import steps
from .calls import gate_of
from .gate import Gate
from .reports import sets_warn
from .rewrite import rewritten
from .rewrite.source import NoSource

_Function = TypeVar("_Function", bound=Callable[..., object])

_SUSPENDS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


def _can_fuse(function: object) -> TypeGuard[FunctionType]:
    return type(function) is FunctionType and not function.__code__.co_flags & _SUSPENDS


def _content(cell: CellType) -> object:
    with suppress(ValueError):
        return cell.cell_contents
    return None


def _copy_attributes(function: FunctionType, twin: FunctionType) -> None:
    twin.__defaults__ = function.__defaults__
    twin.__kwdefaults__ = function.__kwdefaults__ and dict(function.__kwdefaults__)
    functools.update_wrapper(twin, function)
    if getattr(function, "__annotate__", True) is None:  # they were assigned, not written
        twin.__annotations__ = function.__annotations__


def _fused_code(function: FunctionType, min_size: int | None) -> tuple[CodeType, str]:
    """The code to run, and what to warn of if the source was not at hand."""
    earlier = gate_of(function)
    code, problem = earlier.plain if earlier else function.__code__, ""
    gate = Gate(code, min_size, steps.__name__)
    try:
        code = rewritten(gate, function.__globals__)
    except NoSource as reason:
        problem = f"{function.__qualname__} runs unchanged, since {reason}"
    except (RecursionError, MemoryError, SyntaxError):  # it is too long or too deep
        pass
    return code.replace(co_consts=(*code.co_consts, gate)), problem


def _fused_function(
    function: FunctionType, min_size: int | None, outer: tuple[FunctionType, ...] = ()
) -> tuple[FunctionType, str]:
    """As `_fused_code`. A wrapper gets a cell of its own for what it wraps."""
    code, problem = _fused_code(function, min_size)
    cells, inner = list(function.__closure__ or ()), vars(function).get("__wrapped__")
    contents = list(map(_content, cells))
    own: dict[int, CellType] = {}
    if _can_fuse(inner) and inner not in (*outer, function) and not gate_of(function):
        if any(map(sets_warn, contents)):  # so NumPy is to do the work
            pass
        elif any(each is inner for each in contents):
            fused, problem = _fused_function(inner, min_size, (*outer, function))
            own = {id(inner): CellType(fused)}
        elif code.co_flags & inspect.CO_VARARGS:
            problem = f"{function.__qualname__} is hidden in a wrapper; put @fuse beneath that"
    elif inner is not None and not _can_fuse(inner) and any(each is inner for each in contents):
        problem = f"{function.__qualname__} wraps a generator or no function, which runs unchanged"
    closure = tuple(map(own.get, map(id, contents), cells))
    twin = FunctionType(code, function.__globals__, closure=closure)
    _copy_attributes(function, twin)
    if inner is not None and any(_can_fuse(x) and vars(x) is vars(function) for x in contents):
        twin.__dict__ = function.__dict__  # its state, which its helpers reach through the original
    return twin, problem


def _fused(function: object, min_size: int | None) -> Any:
    if isinstance(function, MethodType):
        return MethodType(_fused(function.__func__, min_size), function.__self__)
    if isinstance(function, staticmethod | classmethod):
        return type(function)(_fused(function.__func__, min_size))
    if type(function) is not FunctionType:
        raise TypeError(f"fuse: it takes a function written in Python, not {function!r}")
    if not _can_fuse(function):
        raise TypeError(f"fuse: {function.__qualname__} is a generator or a coroutine function")
    gate, original = gate_of(function), vars(function).get("__wrapped__", function)
    is_fused = gate and getattr(original, "__code__", None) is gate.plain
    fused, problem = _fused_function(original if is_fused else function, min_size)
    if is_fused:  # and perhaps changed since
        _copy_attributes(function, fused)
        vars(fused)["__wrapped__"] = original
    if problem:
        warnings.warn(f"fuse: {problem}", RuntimeWarning, stacklevel=3)
    return fused


class _Decorator(functools.partial[object]):
    def __enter__(self, *_: object) -> NoReturn:
        raise TypeError("fuse: it is a decorator, not a context manager; write @fuse above a def")

    __exit__ = __enter__


@overload
def fuse(function: _Function, /, *, min_size: SupportsIndex | None = None) -> _Function: ...
@overload
def fuse(*, min_size: SupportsIndex | None = None) -> Callable[[_Function], _Function]: ...
def fuse(function: object = None, /, *, min_size: SupportsIndex | None = None) -> object:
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
    return _Decorator(fuse, min_size=size) if function is None else _fused(function, size)
