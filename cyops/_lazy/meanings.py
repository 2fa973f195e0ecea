"""The one gate for lines that mean something else to the wrapped container than to an ndarray."""

from collections.abc import Iterable
from datetime import date
from typing import Any, NoReturn

import numpy as np

from .._arrays.checks import aligned, check, check_text, check_units, refuse_units
from .._arrays.facts import NO_FACTS, Facts, Habit
from .._arrays.time_pairs import check_zones
from .._graph.building import as_node
from .._graph.nodes import Handle
from .._graph.ufuncs import apply
from .._graph.views import is_basic
from .._ops import reductions as ops
from .._ops.operands import take
from .._rules.dtypes import has_nan
from .._rules.spec import Use


def _named(use: Use, names: str) -> dict[str, Use]:
    return dict.fromkeys(names.split(), use)


# The functions and methods whose result follows a change of unit. All others do arithmetic.
_USES = {
    **_named(Use.TRUTH, "any all count_nonzero nonzero flatnonzero argwhere"),
    **_named(Use.EQUAL, "isin array_equal isclose allclose"),
    **_named(Use.REDUCE, "sum mean var std average cumsum diff trace norm ptp"),
    **_named(Use.EXTREME, "min max amin amax argmin argmax median quantile percentile clip"),
    **_named(Use.EXTREME, "sort argsort partition argpartition unique"),
    **_named(Use.COPY, "shape ndim size copy reshape ravel transpose squeeze moveaxis swapaxes"),
    **_named(Use.COPY, "flip roll take repeat tile diag diagonal triu tril broadcast_to"),
    **_named(Use.COPY, "where select concatenate stack hstack vstack column_stack append"),
    **_named(Use.COPY, "copyto putmask"),
}
# Those that pair the items of several arrays, and those that put their values side by side.
_BROADCASTING = {"where", "select", "clip", "isclose", "allclose", "copyto", "putmask", "average"}
_JOINING = {"concatenate", "stack", "hstack", "vstack", "column_stack"}
_MIXING = {"isin", "array_equal", "append", *_JOINING, *(_BROADCASTING - {"average"})}
_MASKS = {"where", "mask", "condlist"}
_ITEMS = {"initial", "prepend", "append"}  # these join the values
_NO_DATA = {"axis", "rtol", "shift", "casting", "dtype", *_MASKS, *_ITEMS}
# NumPy hands these to the container's own method.
_DELEGATED = {
    *("sum", "prod", "mean", "var", "std", "min", "max", "amin", "amax", "argmin", "argmax"),
    *("any", "all", "cumsum", "cumprod", "argsort"),
}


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


def _check_reduction(name: str, x: Handle, has_axis: bool, is_method: bool) -> None:
    facts, op = x._facts, name.removeprefix("a") if name in ("amin", "amax") else name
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


def check_key(x: Handle, key: tuple[Any, ...]) -> None:
    """For a key that is no slice and no mask."""
    facts, shape = x._facts, x._node.shape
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


def flattened(values: Iterable[Any]) -> list[Any]:
    """The arguments of a call, with those inside lists and tuples."""
    found = []
    for value in values:
        found += flattened(value) if type(value) in (list, tuple) else [value]
    return found


def _operands(arguments: Iterable[Any], is_mixed: bool) -> list[tuple[Any, Facts, bool]]:
    """Those that hold values, each with its facts and whether it is an expression that has some."""
    found: list[tuple[Any, Facts, bool]] = []
    for value in flattened(arguments):
        is_array = hasattr(value, "__array__") and not hasattr(value, "filled")
        if isinstance(value, Handle):
            found.append((value._node, value._facts or NO_FACTS, value._facts is not None))
        elif is_mixed and type(value) in (int, float, complex, str):
            found.append((np.asarray(value), NO_FACTS, False))
        elif (is_array or isinstance(value, date)) and not isinstance(value, type):
            operand, facts = take(value)
            if is_mixed or facts is not None or operand.dtype.kind == "M":
                found.append((operand, facts or NO_FACTS, False))
    return found


def check_call(name: str, args: tuple[Any, ...], kwargs: dict[str, Any], is_method: bool) -> None:
    """Refuse a function or method that would misread a wrapped container, on whichever route."""
    plain = name.removeprefix("nan") if name.removeprefix("nan") in _USES else name
    use, first = _USES.get(plain), args[0] if args else kwargs.get("a")
    at = {"where": 0, "select": 0, "putmask": 1}.get(plain)
    masks = [each for key, each in kwargs.items() if key in _MASKS]
    masks += args[at : at + 1] if at is not None else ()
    rest = [each for place, each in enumerate(args) if place != at]
    n_data = 1 if plain in _JOINING else 3
    data = [*rest[:n_data], *(each for key, each in kwargs.items() if key not in _NO_DATA)]
    operands = _operands(data, plain in _MIXING) + _operands(rest[n_data:], False)
    operands += _operands([kwargs[key] for key in _ITEMS & kwargs.keys()], True)
    labels = None
    for _, facts, _ in operands if plain in _BROADCASTING or masks else ():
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
        if name in _DELEGATED:
            axis = args[1] if len(args) > 1 else kwargs.get("axis", kwargs.get("dim"))
            _check_reduction(name, first, axis is not None, is_method)
        if name in ("nonzero", "argwhere") and Habit.GIVES_POSITIONS_TOO in first._facts.habits:
            _refuse(first._facts, name, "has its axes swapped", f"write cyops.{name}")
        if name == "clip":
            bounds = [each for each in (*args[1:3], *kwargs.values()) if each is not None]
            check_nan_ignored(first._facts, name, *bounds)
