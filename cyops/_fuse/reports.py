"""Whether the user wants to hear of floating-point errors and empty lanes, as only NumPy tells."""

import re
import sys
import threading
import warnings
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from .._errors import Declined
from .._graph.errstate import ASKS_FOR_ERRORS, error_state, wants_errors
from .gate import Gate

_ERRORS = ("divide by zero", "overflow", "underflow", "invalid value")
_OF_LANES = (
    "Mean of empty slice.",
    "Degrees of freedom <= 0 for slice.",
    "All-NaN slice encountered",
    "All-NaN axis encountered",
)


class _Entry(NamedTuple):
    """Of a block."""

    sink: object  # from before it
    sets_warn: bool
    state: object = None  # NumPy's, from its start
    warned: frozenset[str] = frozenset()  # under that


class _OnThisThread(threading.local):
    def __init__(self) -> None:
        self.entering: dict[Block, _Entry] = {}
        self.open_blocks: list[_Entry] = []


_local = _OnThisThread()
_warnings: Any = warnings  # whose state has no public name

if sys.version_info >= (3, 14):
    _filters = _warnings._get_filters

    def _sink() -> object:
        return warnings.showwarning, _warnings._showwarnmsg_impl, id(_warnings._get_context().log)
else:

    def _filters() -> Sequence[Any]:
        return warnings.filters

    def _sink() -> object:
        """What a warning would go to. Recording replaces it."""
        return warnings.showwarning, _warnings._showwarnmsg_impl


def sets_warn(manager: object) -> bool:
    """Whether it is an `np.errstate` that asks for warnings."""
    settings = ("_all", "_divide", "_over", "_under", "_invalid")
    return type(manager) is np.errstate and any(getattr(manager, x) == "warn" for x in settings)


class Block:
    """One item of a `with` statement, which becomes `with block.over(manager), block`.

    Once a manager has been unknown code, all later ones count as that.
    """

    def __init__(self, gate: Gate) -> None:
        self._gate, self._runs_code = gate, False

    def __reduce__(self) -> tuple[type, tuple[Gate]]:
        return Block, (self._gate,)

    def over(self, manager: object) -> object:
        _local.entering[self] = _Entry(_sink(), sets_warn(manager))
        if type(manager) is np.errstate:
            return manager
        self._runs_code = True
        return self._gate.settled(manager)

    def __enter__(self) -> None:
        if wants_errors(state := error_state()):  # and so any step may call the user's handler
            self._gate.settled()
        before = _local.entering.pop(self, _Entry(None, True))  # or the manager has recursed
        _local.open_blocks.append(_Entry(before.sink, before.sets_warn, state, _warned(state)))

    def __exit__(self, *_: object) -> None:
        _local.open_blocks.pop()
        if self._runs_code:
            self._gate.settled()


@cache
def _messages() -> list[str]:
    names = [x.__name__ for x in vars(np).values() if type(x) is np.ufunc]
    places = [*names, "clip", "cast", "reduce", "dot", "scalar divide"]
    return [*_OF_LANES, *(f"{kind} encountered in {at}" for kind in _ERRORS for at in places)]


@lru_cache(maxsize=8)
def _would_raise(filters: tuple[Any, ...]) -> bool:
    """Whether one of NumPy's warnings, from any module, could be an error."""
    messages = _messages() if any(action == "error" for action, *_ in filters) else []
    for action, pattern, category, module, line in filters:
        if issubclass(RuntimeWarning, category):
            others = [text for text in messages if pattern and not re.match(pattern, text)]
            if action == "error" and len(others) < len(messages):
                return True
            messages = others if module is None and not line else messages
    return False


@lru_cache(maxsize=1)
def _warned(state: object) -> frozenset[str]:
    """The kinds of error that the current state warns of."""
    return frozenset(kind for kind, action in np.geterr().items() if action == "warn")


def _asks_for_warnings(blocks: list[_Entry], state: object) -> bool:
    if any(block.sets_warn or block.sink != _sink() for block in blocks):
        return True
    # It has been set since, as an ExitStack does, and not to silence anything.
    return state is not blocks[-1].state and _warned(state) >= blocks[-1].warned


def check_quiet(has_lanes: bool = False) -> None:
    """Decline a step whose errors or warnings are wanted. An empty lane warns under any state."""
    state = error_state()
    if wants_errors(state):
        raise Declined(ASKS_FOR_ERRORS)
    if not (has_lanes or _warned(state)):
        return
    if _would_raise(tuple(_filters())):
        raise Declined("a RuntimeWarning would be an error, and only NumPy gives those")
    if (blocks := _local.open_blocks) and _asks_for_warnings(blocks, state):
        raise Declined("this block asks for warnings, which only NumPy gives")
