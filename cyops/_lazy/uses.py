"""Keeps the result of a frame's step, unless it is used before anything can write."""

import sys
from collections.abc import Callable
from itertools import chain
from types import BuiltinFunctionType, CodeType, FrameType, FunctionType, ModuleType
from typing import Any, TypeVar

import numpy as np

from .._errors import naming
from .._expr.keeping import is_read_harmlessly, kept
from .._kernels.graph.frames import local_variable
from .._kernels.graph.gate import Gate, is_plain, is_plain_attribute
from .._kernels.graph.nodes import Handle
from .._numpy import HANDLERS
from .._numpy.effects import HARMLESS_METHODS, is_harmless, is_plain_ufunc, written_by
from .bytecode import Call, Name, Need, needs_by_place

_Expression = TypeVar("_Expression", bound=Handle)

_STEP_METHODS = frozenset(
    {"astype", "bin", "clip", "isclose", "isfinite", "isin", "isinf", "isnan"}
)
_MOST_CODES = _MOST_ITEMS = 256
_UNKNOWN = object()


class _Code:
    """The needs of each instruction. Fused code has those of the plain step in the same place."""

    def __init__(self, code: CodeType) -> None:
        self.code = code  # so that its id stays its own
        self.gate = next((each for each in code.co_consts if type(each) is Gate), None)
        needs = needs_by_place(self.gate.plain if self.gate else code)
        self.needs = list(map(needs.get, code.co_positions()))


_codes: dict[int, _Code] = {}


def _is_ours(function: object, *layers: str) -> bool:
    is_function = type(function) is FunctionType
    return is_function and str(function.__module__).startswith(
        layers or ("cyops._ops", "cyops._lazy")
    )


class _Frame:
    """Checks needs against a running frame. It runs no code of the user's."""

    def __init__(self, frame: FrameType, gate: Gate | None) -> None:
        self._frame, self._gate = frame, gate

    def _variable(self, name: Name) -> object:
        frame = self._frame
        if name.load == "FAST":
            try:
                return local_variable(frame, name.name)
            except NameError:
                return _UNKNOWN
        scopes: Any = [frame.f_locals] if name.load == "NAME" else []
        for scope in (*scopes, frame.f_globals, frame.f_builtins):
            if type(scope) is not dict and type(scope).__name__ != "FrameLocalsProxy":
                break
            if name.name in scope:
                return scope[name.name]
        return _UNKNOWN

    def _is_plain(self, value: object) -> bool:
        is_released = self._gate is not None and value is self._gate.released
        return is_plain(value) or issubclass(type(value), Handle) or is_released

    def _value(self, name: Name | Call | None) -> Any:
        """An array or an expression stands for all its attributes."""
        if type(name) is not Name:
            return _UNKNOWN
        value = self._variable(name)
        for attribute in name.attributes:
            if type(value) is not ModuleType and self._is_plain(value):
                break
            is_safe = is_plain_attribute(value, attribute)
            value = getattr(value, attribute, _UNKNOWN) if is_safe else _UNKNOWN
        return value

    def _harmless(self, call: Call) -> object:
        """The harmless function that it calls, or the name of such a method; or else None."""
        if is_harmless(function := self._value(call.function)):
            return function
        is_known = call.method in HARMLESS_METHODS or call.method in _STEP_METHODS
        return call.method if is_known and all(map(self.plain, call.owner)) else None

    def loads(self, name: Name) -> bool:
        return self._value(name) is not _UNKNOWN

    def is_dict(self, name: Name) -> bool:
        return type(self._value(name)) is dict

    def plain(self, source: Name | Call | None) -> bool:
        if type(source) is not Call:
            return self._is_plain(self._value(source))
        if _is_ours(self._value(source.function)):
            return True
        return bool(self._harmless(source)) and all(map(self.plain, chain(*source.arguments)))

    def readable(self, source: Name | Call | None) -> bool:
        value = self._value(source)
        items = value.values() if type(value) is dict and len(value) <= _MOST_ITEMS else [value]
        return all(map(is_read_harmlessly, items)) or self.plain(source)

    def writes_nothing(self, call: Call) -> bool:
        if "out" in call.keywords or "**" in call.keywords:
            return False
        if _is_ours(self._value(call.function)):
            return all(map(self.readable, chain(*call.arguments)))
        if (key := self._harmless(call)) is None or not self.plain(call):
            return False
        positional = [call.owner] * (type(key) is str)
        positional += call.arguments[: len(call.arguments) - len(call.keywords)]
        places = [] if key == "isclose" else written_by(key, len(positional), call.keywords)
        # A constant, which has no sources, is no target.
        return not any(type(at) is str or positional[int(at)] for at in places)

    def makes_a_step(self, call: Call) -> bool:
        function = self._value(call.function)
        return call.method in _STEP_METHODS or type(function) is np.ufunc or function is abs

    def takes(self, call: Call) -> bool:
        function = self._value(call.function)
        if _is_ours(function, "cyops._ops"):
            return True
        if not all(map(self.readable, chain(*call.arguments))):  # it could take the call over
            return False
        if is_plain_ufunc(function):
            return True
        if type(function) is BuiltinFunctionType and is_plain_ufunc(function.__self__):
            return function.__name__ in HANDLERS
        key = self._harmless(call)
        if key in (np.asarray, np.array):  # an array of objects would hold on to a list's items
            return len(call.arguments) == 1 and not call.keywords
        return key in HANDLERS or key in _STEP_METHODS or key in (abs, len)


_CHECKS: dict[Need, Callable[[_Frame, Any], bool]] = {
    Need.LOADS: _Frame.loads,
    Need.PLAIN: _Frame.plain,
    Need.READABLE: _Frame.readable,
    Need.DICT: _Frame.is_dict,
    Need.WRITES_NOTHING: _Frame.writes_nothing,
    Need.MAKES_A_STEP: _Frame.makes_a_step,
    Need.TAKES: _Frame.takes,
}


def _is_used_at_once(frame: FrameType | None) -> bool:
    """When in doubt, it is not."""
    if frame is None:
        return False
    if (code := _codes.get(id(frame.f_code))) is None:
        if len(_codes) >= _MOST_CODES:
            _codes.clear()
        code = _codes[id(frame.f_code)] = _Code(frame.f_code)
    needs, running = code.needs[frame.f_lasti // 2], _Frame(frame, code.gate)
    return needs is not None and all(_CHECKS[need](running, source) for need, source in needs)


def written(result: _Expression) -> _Expression:
    """For the operator or method that the user has called, to give its result."""
    node = result._node
    if node.borrows and node.step and not _is_used_at_once(sys._getframe(1).f_back):
        with naming("lazy"):
            result._node = kept(node)
    return result
