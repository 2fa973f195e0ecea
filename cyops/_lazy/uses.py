"""Keeps the result of a frame's step, unless it is used before anything can write."""

import sys
from collections.abc import Callable, Iterator
from itertools import chain
from types import BuiltinFunctionType, CodeType, FunctionType
from typing import Any, TypeVar

import numpy as np

from .._errors import naming
from .._graph.nodes import Handle
from .._graph.placeholders import Rewrite, is_plain
from .._numpy import has_handler
from .._numpy.effects import is_harmless, is_harmless_method, is_plain_ufunc, written_by
from .._ops.keeping import as_stored, is_read_harmlessly, is_small, kept
from .bytecode import Call, Name, Need, Needs, needs_by_place
from .frames import PLAIN, UNKNOWN, meanings

_Expression = TypeVar("_Expression", bound=Handle)

_STEP_METHODS = frozenset(
    {"astype", "bin", "clip", "isclose", "isfinite", "isin", "isinf", "isnan"}
)
_MOST_CODES = _MOST_ITEMS = 256
_MOST_COST = 128  # of a small formula, in additions for each item


def _is_ours(function: object, *layers: str) -> bool:
    """Its globals tell, since `functools.wraps` copies `__module__` to a wrapper of the user's."""
    module = function.__globals__.get("__name__") if type(function) is FunctionType else None
    return type(module) is str and module.startswith(layers or ("cyops._ops", "cyops._lazy"))


class _Meanings:
    """Checks needs against what the names of a running frame stand for."""

    def __init__(self, values: dict[Name, object]) -> None:
        self._values = values

    def _value(self, name: Name | Call | None) -> object:
        return self._values[name] if type(name) is Name else UNKNOWN

    def _harmless(self, call: Call) -> object:
        """The harmless function that it calls, or the name of such a method; or else None."""
        if is_harmless(function := self._value(call.function)):
            return function
        is_known = is_harmless_method(call.method) or call.method in _STEP_METHODS
        return call.method if is_known and all(map(self.plain, call.owner)) else None

    def loads(self, name: Name) -> bool:
        return self._value(name) is not UNKNOWN

    def is_dict(self, name: Name) -> bool:
        return type(self._value(name)) is dict

    def plain(self, source: Name | Call | None) -> bool:
        if type(source) is not Call:
            return is_plain(self._value(source))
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
        if (callee := self._harmless(call)) is None or not self.plain(call):
            return False
        positional = [call.owner] * (type(callee) is str)
        positional += call.arguments[: len(call.arguments) - len(call.keywords)]
        places = written_by(callee, len(positional), tuple(call.keywords))
        # A constant, which has no sources, is no target.
        return not any(type(at) is str or positional[int(at)] for at in places)

    def makes_a_step(self, call: Call) -> bool:
        function = self._value(call.function)
        if type(function) is np.ufunc or function is abs:  # which loop over an array of objects
            return all(map(self.readable, chain(*call.arguments)))
        return call.method in _STEP_METHODS

    def takes(self, call: Call) -> bool:
        function = self._value(call.function)
        if _is_ours(function, "cyops._ops"):
            return True
        if not all(map(self.readable, chain(*call.arguments))):  # it could take the call over
            return False
        if is_plain_ufunc(function):
            return True
        if type(function) is BuiltinFunctionType and is_plain_ufunc(function.__self__):
            return has_handler(function.__name__)
        callee = self._harmless(call)
        if callee in (np.asarray, np.array):  # an array of objects would hold on to a list's items
            return len(call.arguments) == 1 and not call.keywords
        return has_handler(callee) or callee in _STEP_METHODS or callee in (abs, len)


_CHECKS: dict[Need, Callable[[_Meanings, Any], bool]] = {
    Need.LOADS: _Meanings.loads,
    Need.PLAIN: _Meanings.plain,
    Need.READABLE: _Meanings.readable,
    Need.DICT: _Meanings.is_dict,
    Need.WRITES_NOTHING: _Meanings.writes_nothing,
    Need.MAKES_A_STEP: _Meanings.makes_a_step,
    Need.TAKES: _Meanings.takes,
}


def _names_in(source: Name | Call | None) -> Iterator[Name]:
    if type(source) is Name:
        yield source
    elif type(source) is Call:
        for part in chain([source.function], source.owner, *source.arguments):
            yield from _names_in(part)


def _is_lasting(value: object) -> bool:
    """Whether it meets the same needs for good, and holds nothing of the user's."""
    return value is PLAIN or is_harmless(value) or _is_ours(value)


class _Place:
    """A step in some code, and the meanings of its names that last met its needs."""

    def __init__(self, needs: Needs) -> None:
        self.needs = needs
        # As plain tuples, which are quicker to unpack, and equal their Names as keys.
        self.names: Any = tuple({(*name,) for _, source in needs for name in _names_in(source)})
        self.approved: list[object] | None = None

    def is_met_by(self, values: list[object]) -> bool:
        running = _Meanings(dict(zip(self.names, values, strict=True)))
        is_met = all(_CHECKS[need](running, source) for need, source in self.needs)
        if is_met and all(map(_is_lasting, values)):
            self.approved = values
        return is_met


# By the id of some code: the code, which keeps that id its own, and the place of each instruction.
_codes: dict[int, tuple[CodeType, list[_Place | None]]] = {}


def _places_in(code: CodeType) -> list[_Place | None]:
    """Fused code has the needs of the plain step in the same place."""
    rewrite = next((each for each in code.co_consts if issubclass(type(each), Rewrite)), None)
    needs = needs_by_place(rewrite.plain if rewrite else code)
    places = {at: _Place(needs[at]) for at in needs.keys() & code.co_positions()}
    return list(map(places.get, code.co_positions()))


def _is_used_at_once() -> bool:
    """Whether the code that wrote a step uses it before anything can write. In doubt, no.

    That code called the caller of `written`.
    """
    try:
        frame = sys._getframe(3)
    except ValueError:
        return False
    code = frame.f_code
    if (known := _codes.get(id(code))) is None:
        if len(_codes) >= _MOST_CODES:
            _codes.clear()
        known = _codes[id(code)] = code, _places_in(code)
    if (place := known[1][frame.f_lasti // 2]) is None:
        return False
    values = meanings(frame, place.names, place.approved)
    return values is place.approved or place.is_met_by(values)


def written(result: _Expression) -> _Expression:
    """For the operator or method that the user has called, to give its result."""
    node = result._node
    if not node.borrows:
        if node.cost > _MOST_COST and is_small(node):  # or a loop would lengthen it for ever
            result._node = as_stored(node)
    elif node.step and not _is_used_at_once():
        with naming("lazy"):
            result._node = kept(node)
    return result
