"""Which callees fused code follows, and their rewritten code. `following.pxi` makes the calls."""

import inspect
import math
import os
import site
import weakref
from contextlib import suppress
from functools import cache
from importlib.machinery import ModuleSpec
from types import CellType, CodeType, FunctionType, MethodType
from typing import Any, TypeGuard

from .gate import Callee, Gate, Origin
from .reports import sets_warn
from .rewrite import rewritten_function
from .rewrite.source import NotRewritten

# Their time goes to compiled code, to other kinds of arrays, or to drawing and files.
_EXCLUDED = frozenset(
    """
    cyops numpy pandas xarray dask distributed polars pyarrow torch jax jaxlib tensorflow keras
    cupy cudf numba numexpr bottleneck matplotlib PIL h5py zarr netCDF4 IPython
    """.split()  # noqa: SIM905
)
_CHECKING = ("scipy", "sklearn")
_SUSPENDS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
# The last constant of an `unfused` function's code. A string, so that Numba and pickles take it.
UNFUSED = "cyops.unfused"

_MOST_CALLEES = 4096
# By the id of the code, and the caller's options. An entry goes when its code does.
CALLEES: dict[object, Callee] = {}


def gate_of(function: object) -> Gate | None:
    """That of a fused function or method. Its code holds it, even if it runs unchanged."""
    function = function.__func__ if type(function) is MethodType else function
    last = function.__code__.co_consts[-1:] if type(function) is FunctionType else ()
    return last[0] if last and type(last[0]) is Gate else None


def is_unfused(code: CodeType) -> bool:
    return any(type(last) is str and last == UNFUSED for last in code.co_consts[-1:])


def can_fuse(function: object) -> TypeGuard[FunctionType]:
    return type(function) is FunctionType and not function.__code__.co_flags & _SUSPENDS


def package_of(function: FunctionType) -> str:
    names = function.__globals__
    spec = names.get("__spec__")  # which has the real name of a module that runs as `__main__`
    module = spec.name if type(spec) is ModuleSpec else names.get("__name__")
    return module.partition(".")[0] if type(module) is str else ""


def contents_of(function: FunctionType) -> list[object]:
    def content(cell: CellType) -> object:
        with suppress(ValueError):
            return cell.cell_contents
        return None

    return list(map(content, function.__closure__ or ()))


def _folder(path: str) -> str:
    return os.path.join(os.path.normcase(os.path.realpath(path)), "")


@cache
def _folders() -> tuple[tuple[str, ...], str]:
    """Those of installed packages, and that of the standard library."""
    installed = (*site.getsitepackages(), site.getusersitepackages())
    return tuple(map(_folder, installed)), _folder(os.path.dirname(inspect.__file__))


def _origin(function: FunctionType, own_package: str) -> Origin:
    package, file = package_of(function), function.__code__.co_filename
    if gate_of(function):
        return Origin.OWN
    if package in _EXCLUDED or file.startswith("<frozen "):
        return Origin.EXCLUDED
    if not os.path.isabs(file):  # a cell, say, or generated code
        file = os.path.dirname(str(function.__globals__.get("__file__")))
    (installed, standard), folder = _folders(), _folder(file)
    if folder.startswith(installed):
        if package == own_package:
            return Origin.OWN
        return Origin.CHECKING if package in _CHECKING else Origin.INSTALLED
    return Origin.EXCLUDED if folder.startswith(standard) else Origin.OWN


def new_callee(gate: Gate, function: FunctionType, key: object) -> Callee:
    code, reason, forget = function.__code__, "", CALLEES.pop
    if is_unfused(code):
        reason = "it is marked as unfused"
    elif not can_fuse(function):
        reason = "it is a generator or a coroutine function"
    if len(CALLEES) >= _MOST_CALLEES:
        CALLEES.clear()
    watcher = weakref.ref(code, lambda _: forget(key, None))
    return CALLEES.setdefault(key, Callee(_origin(function, gate.package), watcher, reason))


def wrapped_by(wrapper: FunctionType) -> FunctionType | None:
    """The innermost function, unless a wrapper on the way asks for NumPy's warnings."""
    seen = [wrapper]
    while can_fuse(inner := vars(seen[-1]).get("__wrapped__")) and inner not in seen:
        if any(map(sets_warn, contents_of(seen[-1]))):
            return None
        seen.append(inner)
    return seen[-1]


def rewrite(caller: Gate, function: FunctionType, key: object, callee: Callee) -> Callee:
    """With its twin, or else a reason. A decorated function keeps its own options."""
    own = gate_of(function)
    # A copy, or the cache would keep alive the code whose end it waits for.
    plain, options = own.plain if own else function.__code__.replace(), own or caller
    gate = Gate(plain, options.min_size, options.package, is_followed=True)
    gate.origin = callee.origin
    try:
        code = rewritten_function(gate, function.__globals__)
        callee = Callee(callee.origin, callee.watcher, "", code, gate)
    except NotRewritten as reason:
        callee = Callee(callee.origin, callee.watcher, str(reason))
    if callee.watcher() is function.__code__:  # unless another thread has just replaced that
        CALLEES[key] = callee
    return callee


def size_of_container(value: Any) -> float | None:
    """The number of items in one of pandas or xarray. It is NaN if Dask does not know it."""
    module = type.__dict__["__module__"].__get__(type(value))  # which asks no metaclass
    if type(module) is not str or module.partition(".")[0] not in ("pandas", "xarray"):
        return None
    if hasattr(type(value), "sizes"):
        return float(math.prod(value.sizes.values()))
    return float(value.size) if hasattr(type(value), "size") else None
