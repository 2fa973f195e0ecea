"""The one gate for lines that mean something else to the wrapped container than to an ndarray."""

from collections.abc import Iterable, Sequence
from datetime import date
from typing import Any, NamedTuple, NoReturn, TypeGuard

import numpy as np

from .._arrays.checks import aligned, check, check_text, check_units, refuse_units
from .._arrays.facts import NO_FACTS, Facts, Habit
from .._arrays.time_pairs import check_zones
from .._graph.building import Operand, as_node
from .._graph.nodes import Handle
from .._graph.ufuncs import apply
from .._graph.views import is_basic
from .._kernels.types import Shape
from .._numpy import record_of
from .._numpy.effects import parameters_of
from .._numpy.given import NUMBERS, Keywords
from .._ops import reductions as ops
from .._ops.operands import take
from .._rules.dtypes import has_nan
from .._rules.spec import Use

_FEW_ITEMS = 32
_MASKS = {"where", "mask", "condlist"}
_ITEMS = {"initial", "prepend", "append"}  # these join the values
_BOUNDS = ("a_min", "min", "a_max", "max")
_NO_DATA = {"axis", "rtol", "shift", "casting", "dtype", *_MASKS, *_ITEMS}


def _refuse(facts: Facts, line: str, difference: str, remedy: str) -> NoReturn:
    raise TypeError(
        f"{line} of this {facts.owner} {difference}, and that of an expression would not; "
        f"{remedy}, or wrap np.asarray(...) where NumPy's meaning is wanted"
    )


def holds_nan(value: object) -> bool:
    node = as_node(take(value)[0])
    return has_nan(node.dtype) and bool(ops.any(apply(np.isnan, node)))  # type: ignore[arg-type]


def check_nan_ignored(facts: Facts | None, line: str, *values: object) -> None:
    """For a method to which the container's NaN is a missing value."""
    if facts is not None and Habit.SKIPS_NAN in facts.habits and any(map(holds_nan, values)):
        _refuse(facts, line, "takes NaN for missing", "test for it with .isnan()")


def check_bounds(facts: Facts | None, bounds: Iterable[object]) -> None:
    """Those of `clip`, the lower one first. None stands for no bound."""
    given = [each for each in bounds if each is not None]
    check_nan_ignored(facts, "clip", *given)
    if facts is not None and Habit.UNCROSSES_BOUNDS in facts.habits and len(given) == 2:
        low, high = (as_node(take(each)[0]) for each in given)
        if ops.any(apply(np.greater, low, high)):  # type: ignore[arg-type]
            _refuse(facts, "clip", "has its own rule for crossed bounds", "put them in order")


def _check_reduction(name: str, x: Handle, facts: Facts, has_axis: bool, is_method: bool) -> None:
    op = name.removeprefix("a") if name in ("amin", "amax") else name
    habits, remedy = facts.habits, f"write cyops.{op}" if hasattr(ops, op) else "evaluate it first"
    skips_nan = Habit.SKIPS_NAN in habits
    skips_nan &= not (Habit.ADDS_NAN in habits and name in ("sum", "mean", "var", "std"))
    if is_method and name in ("var", "std") and Habit.DIVIDES_BY_ONE_LESS in habits:
        omit = ', nan="omit"' * skips_nan
        _refuse(facts, name, "divides by n - 1", f"{remedy}(x, ddof=1{omit})")
    if is_method and name in ("min", "max") and Habit.GIVES_POSITIONS_TOO in habits and has_axis:
        _refuse(facts, name, "gives positions too", f"{remedy} and cyops.arg{name}")
    if Habit.WORKS_BY_COLUMN in habits and len(x._node.shape) > 1 and not has_axis:
        _refuse(facts, name, "works by column", f"{remedy}, with axis=0 or axis=None")
    if name.startswith("cum") and len(facts.axes) > 1 and not has_axis:
        _refuse(facts, name, "runs along every axis", "pass axis=")
    if skips_nan and holds_nan(x):
        _refuse(facts, name, "skips NaN", remedy + '(x, nan="omit")' * hasattr(ops, op))


def check_key(facts: Facts, shape: Shape, key: tuple[object, ...]) -> None:
    """For a key that is no slice and no mask."""
    if Habit.KEYS_ARE_LABELS in facts.habits and len(key) == 1:
        axis = facts.axes[0] if len(shape) == len(facts.axes) == 1 else None
        labels: Any = getattr(axis, "labels", None)
        is_default = hasattr(labels, "step") and labels.equals(type(labels)(shape[0]))
        if not (is_default and axis is not None and axis.span == range(shape[0])):
            _refuse(facts, "a key", "may be a label", "index cyops.evaluate(x) by position")
    n_lists = sum(not is_basic((part,)) for part in key)
    n_integers = sum(isinstance(part, int | np.integer) for part in key)
    is_pointwise = n_lists > 1 or (n_lists and n_integers and len(key) > 2)
    if is_pointwise and Habit.KEYS_ARE_ORTHOGONAL in facts.habits:
        _refuse(facts, "a key", "picks along each axis", "index cyops.evaluate(x)")


def check_items(facts: Facts | None, line: str, habits: Habit) -> None:
    if facts is not None and facts.habits & habits:
        _refuse(facts, line, "goes over labels or columns", "use cyops.evaluate(x)")


def may_hold_arrays(value: object) -> TypeGuard[Sequence[object]]:
    """Whether it is a list or tuple to look into, which a long one of numbers is not."""
    if type(value) is not list and type(value) is not tuple:
        return False
    return len(value) <= _FEW_ITEMS or not NUMBERS.issuperset(map(type, value))


def flattened(values: Iterable[object]) -> list[object]:
    """The arguments of a call, with those inside lists and tuples."""
    found = []
    for value in values:
        found += flattened(value) if may_hold_arrays(value) else [value]
    return found


class _Argument(NamedTuple):
    operand: Operand
    facts: Facts
    is_wrapped: bool  # it is an expression that has facts


def _operands(arguments: Iterable[object], is_mixed: bool) -> list[_Argument]:
    """Those that hold values."""
    found = []
    for value in flattened(arguments):
        is_array = hasattr(value, "__array__") and not hasattr(value, "filled")
        if isinstance(value, Handle):
            found.append(_Argument(value._node, value._facts or NO_FACTS, value._facts is not None))
        elif is_mixed and type(value) in (int, float, complex, str, list, tuple):
            found.append(_Argument(np.asarray(value), NO_FACTS, False))
        elif (is_array or isinstance(value, date)) and not isinstance(value, type):
            operand, facts = take(value)
            if is_mixed or facts is not None or operand.dtype.kind == "M":
                found.append(_Argument(operand, facts or NO_FACTS, False))
    return found


def check_call(callee: object, args: Sequence[object], kwargs: Keywords) -> None:
    """Refuse a function or method that would misread a wrapped container, on whichever route."""
    name, meaning = str(getattr(callee, "__name__", callee)), record_of(callee).meaning
    use, at, first = meaning.use, meaning.mask_at, args[0] if args else kwargs.get("a")
    named = zip(parameters_of(callee), args, strict=False)
    kwargs = {key: each for key, each in named if key in _ITEMS or key == "where"} | kwargs
    masks = [each for key, each in kwargs.items() if key in _MASKS]
    masks += args[at : at + 1] if at is not None else ()
    rest = [each for place, each in enumerate(args) if place != at]
    n_data = meaning.n_arrays
    data = [*rest[:n_data], *(each for key, each in kwargs.items() if key not in _NO_DATA)]
    operands = _operands(data, meaning.mixes_values) + _operands(rest[n_data:], False)
    operands += _operands([kwargs[key] for key in _ITEMS & kwargs.keys()], True)
    labels = None
    for _, facts, _ in operands if meaning.pairs_items or masks else ():
        labels = aligned(labels, facts)
    for _, facts, _ in _operands(masks, False):
        labels = aligned(labels, check(Use.TRUTH, facts))
    for operand, facts, is_wrapped in operands:
        if not is_wrapped:
            continue
        if facts.unit is not None and use is None:
            refuse_units(facts)
        check(use or Use.ORDER, facts._replace(rounded=False))
        for other, theirs, is_ours in operands:
            if theirs.unit is not None and not is_ours:  # its library would see bare numbers
                refuse_units(theirs)
            check_units(Use.CHOOSE, facts, other, theirs)
            check_zones(operand, facts, other, theirs)
            if facts.text and use is Use.EQUAL and other is not operand:
                check_text(facts, other)
    if isinstance(first, Handle) and first._facts is not None:
        if meaning.is_delegated:
            axis = args[1] if len(args) > 1 else kwargs.get("axis", kwargs.get("dim"))
            _check_reduction(name, first, first._facts, axis is not None, type(callee) is str)
        if name in ("nonzero", "argwhere") and Habit.GIVES_POSITIONS_TOO in first._facts.habits:
            _refuse(first._facts, name, "has its axes swapped", f"write cyops.{name}")
        if name == "clip":
            check_bounds(first._facts, [*args[1:3], *map(kwargs.get, _BOUNDS)])
        if name in ("nanmin", "nanmax") and first._node.dtype.kind in "mM" and holds_nan(first):
            _refuse(first._facts, name, "gives NaT", f'write cyops.{name[3:]}(x, nan="omit")')
