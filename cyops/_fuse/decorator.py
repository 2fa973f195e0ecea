"""The decorators `fuse` and `unfused`, and the functions that they give."""

import functools
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import CellType, CodeType, FunctionType, MethodType
from typing import Any, NoReturn, SupportsIndex, TypeVar, overload

from .._rules.arguments import integer
from .._runtime import IS_FUSING
from .following import UNFUSED, can_fuse, contents_of, gate_of, is_unfused, package_of, wrapped_by
from .gate import Gate, hold_off
from .reports import sets_warn
from .rewrite import rewritten_function
from .rewrite.source import NotRewritten

_Function = TypeVar("_Function", bound=Callable[..., object])


def _copy_attributes(function: FunctionType, copy: FunctionType) -> None:
    copy.__defaults__ = function.__defaults__
    copy.__kwdefaults__ = function.__kwdefaults__ and dict(function.__kwdefaults__)
    functools.update_wrapper(copy, function)
    if getattr(function, "__annotate__", True) is None:  # they were assigned, not written
        copy.__annotations__ = function.__annotations__


def _plain_code(function: FunctionType) -> CodeType:
    gate = gate_of(function)
    return gate.plain if gate else function.__code__


def _with_constant(code: CodeType, last: object) -> CodeType:
    return code.replace(co_consts=(*code.co_consts, last))


def _fused_code(function: FunctionType, min_size: int | None) -> tuple[CodeType, str]:
    """The code to run, and what to warn of if the source was not at hand."""
    code, problem = _plain_code(function), ""
    gate = Gate(code, min_size, package_of(wrapped_by(function) or function))
    try:
        code = rewritten_function(gate, function.__globals__)
    except NotRewritten as reason:
        problem = (
            "" if reason.is_limit else f"{function.__qualname__} runs unchanged, since {reason}"
        )
    return _with_constant(code, gate), problem


def _copy_of(function: FunctionType, code: CodeType, cells: dict[int, CellType]) -> FunctionType:
    """With other code, and with these cells for the contents that have such ids."""
    contents, own = contents_of(function), vars(function)
    closure = tuple(map(cells.get, map(id, contents), function.__closure__ or ()))
    copy = FunctionType(code, function.__globals__, closure=closure)
    _copy_attributes(function, copy)
    if "__wrapped__" in own and any(can_fuse(each) and vars(each) is own for each in contents):
        copy.__dict__ = own  # a wrapper's state, which its helpers reach through the original
    return copy


def _fused_function(
    function: FunctionType, min_size: int | None, outer: tuple[FunctionType, ...] = ()
) -> tuple[FunctionType, str]:
    """As `_fused_code`. A wrapper gets a cell of its own for what it wraps."""
    inner, contents = vars(function).get("__wrapped__"), contents_of(function)
    is_plain = not IS_FUSING or is_unfused(function.__code__)
    if is_plain or (can_fuse(inner) and any(map(sets_warn, contents))):  # NumPy is to do the work
        inner, (code, problem) = None, (function.__code__, "")
    else:
        code, problem = _fused_code(function, min_size)
    own: dict[int, CellType] = {}
    if can_fuse(inner) and inner not in (*outer, function) and not gate_of(function):
        if any(each is inner for each in contents):
            fused, problem = _fused_function(inner, min_size, (*outer, function))
            own = {id(inner): CellType(fused)}
    elif inner is not None and not can_fuse(inner) and any(each is inner for each in contents):
        problem = f"{function.__qualname__} wraps a generator or no function, which runs unchanged"
    return _copy_of(function, code, own), problem


def _decorated(name: str, function: object, decorate: Callable[[FunctionType], object]) -> Any:
    """A method of any kind stays one."""
    if isinstance(function, MethodType):
        return MethodType(_decorated(name, function.__func__, decorate), function.__self__)
    if isinstance(function, staticmethod | classmethod):
        return type(function)(_decorated(name, function.__func__, decorate))
    if type(function) is not FunctionType:
        raise TypeError(f"{name}: it takes a function written in Python, not {function!r}")
    return decorate(function)


def _fused(function: FunctionType, min_size: int | None, problems: list[str]) -> FunctionType:
    if not can_fuse(function):
        raise TypeError(f"fuse: {function.__qualname__} is a generator or a coroutine function")
    gate, original = gate_of(function), vars(function).get("__wrapped__", function)
    is_fused = gate and getattr(original, "__code__", None) is gate.plain
    fused, problem = _fused_function(original if is_fused else function, min_size)
    if is_fused:  # and perhaps changed since
        _copy_attributes(function, fused)
        vars(fused)["__wrapped__"] = original
    problems += [problem] * bool(problem)
    return fused


def plain_call(
    name: str, function: Any, args: tuple[object, ...], kwargs: dict[str, object]
) -> tuple[FunctionType, tuple[object, ...], dict[str, object]]:
    """The same call, of the function inside a method, a partial or a callable object."""
    while not isinstance(function, FunctionType):
        if isinstance(function, MethodType):
            function, args = function.__func__, (function.__self__, *args)
        elif callable(function) and isinstance(type(function).__call__, FunctionType):
            function = function.__call__
        elif isinstance(function, functools.partial):
            args, kwargs = (*function.args, *args), function.keywords | kwargs
            function = function.func
        else:
            raise TypeError(f"{name}: it takes a function written in Python, not {function!r}")
    return function, args, kwargs


@contextmanager
def fusing_off() -> Iterator[None]:
    """Meanwhile each fused function that starts, on any thread, runs its plain code."""
    hold_off(1)
    try:
        yield
    finally:
        hold_off(-1)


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
    first. So are the functions that it calls: your own always, and those of installed packages
    when they are handed large arrays. Any Python may stand in them, and all other code gets real
    arrays.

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
    if function is None:
        return _Decorator(fuse, min_size=size)
    problems: list[str] = []
    fused = _decorated("fuse", function, lambda each: _fused(each, size, problems))
    for problem in problems:
        warnings.warn(f"fuse: {problem}", RuntimeWarning, stacklevel=2)
    return fused


def unfused(function: _Function, /) -> _Function:
    """Mark a function that fused code must not follow. So what it calls is not followed either.

    Parameters
    ----------
    function : function, lambda or method

    Examples
    --------
    >>> @cyops.unfused
    ... def reference(x):
    ...     return (x * x).sum()
    >>> steps = cyops.explain(lambda x: reference(x), np.ones(10**6)).steps
    >>> [(step.call, step.on_kernels) for step in steps]
    [('reference', False)]
    """

    def mark(plain: FunctionType) -> FunctionType:
        return _copy_of(plain, _with_constant(_plain_code(plain), UNFUSED), {})

    marked: _Function = _decorated("unfused", function, mark)
    return marked
