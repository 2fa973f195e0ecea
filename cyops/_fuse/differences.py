"""Walks two results side by side, and words their differences."""

import reprlib
import sys
from collections import deque
from collections.abc import Hashable, Iterable, Iterator
from numbers import Integral
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from .._kernels.types import Array
from .._lazy.expression import Expression

Parts = dict[str, Any]  # by what follows the name of the whole: ".index", "[0]"

SCALARS = frozenset({type(None), bool, int, float, complex, str, bytes})
_CODE = (type, FunctionType, BuiltinFunctionType, ModuleType)
_COLLECTIONS = (dict, list, tuple, deque, set, frozenset)
_MOST_SENTENCES = 50
_LONGEST_PLACE = 120


def is_a(x: object, module: str, *classes: str) -> bool:
    """`isinstance` that imports nothing: what was never imported has no instances."""
    return isinstance(x, tuple(getattr(sys.modules.get(module), name, ()) for name in classes))


def inside(place: str, part: str) -> str:
    """The name of a part. It is cut short, or deep nesting would take quadratic time."""
    name, half = place + part, _LONGEST_PLACE // 2
    return name if len(name) <= _LONGEST_PLACE else f"{name[:half]}...{name[-half:]}"


def _named(x: object, names: str) -> Parts:
    return {f".{name}": getattr(x, name) for name in names.split()}


def _attributes(x: object) -> Parts:
    state: Any = object.__getstate__(x)  # the `__dict__`, or a pair of that and the slots
    groups = state if isinstance(state, tuple) else (state,)
    return {f".{name}": value for group in groups if group for name, value in group.items()}


def _values(column: Any) -> Any:
    """Those of a Series or an Index."""
    return column.to_numpy().view() if isinstance(column.dtype, np.dtype) else column.array


def _labels(x: Any) -> Parts:
    """The parts that describe the data. Unrelated arguments often share them."""
    if is_a(x, "pandas", "Series", "DataFrame"):
        own = "name" if x.ndim == 1 else "columns"
        return _named(x, f"index {own} attrs") | {".flags": x.flags.allows_duplicate_labels}
    if is_a(x, "pandas", "MultiIndex"):
        return {f".get_level_values({at})": x.get_level_values(at) for at in range(x.nlevels)}
    if is_a(x, "pandas", "Index"):
        return {".name": x.name, ".freq": getattr(x, "freqstr", None), ".values": _values(x)}
    if is_a(x, "xarray", "DataArray", "Dataset"):
        own = "dims name" if is_a(x, "xarray", "DataArray") else ""
        return _named(x, f"{own} attrs encoding") | {".coords": dict(x.coords.variables)}
    return _named(x, "dims attrs encoding") if is_a(x, "xarray", "Variable") else {}


def _items(x: Any) -> Parts:
    """Those of one of Python's collections."""
    if isinstance(x, dict):
        if all(isinstance(key, str | Integral) for key in x):
            return {f"[{key!r}]": value for key, value in x.items()}
        return {".keys()": list(x), ".values()": list(x.values())}  # a repr may hold an address
    if isinstance(x, set | frozenset):
        ordered = sorted(x, key=lambda item: repr(_attributes(item) or item))
        return {f"{{item {at}}}": item for at, item in enumerate(ordered)}
    fields = getattr(x, "_fields", ())
    return {f".{fields[at]}" if fields else f"[{at}]": item for at, item in enumerate(x)}


def contents(x: Any) -> Parts:
    """The parts that hold the data."""
    if isinstance(x, _CODE) or is_a(x, "pandas", "Index"):
        return {}
    if isinstance(x, MethodType):
        return _named(x, "__func__ __self__")
    if isinstance(x, _COLLECTIONS):
        return _items(x) | _attributes(x)
    if isinstance(x, np.ndarray):
        if x.dtype.names:
            fields = {f"[{name!r}]": contents(np.asarray(x)[name]) for name in x.dtype.names}
            return {name + at: item for name in fields for at, item in fields[name].items()}
        items = np.ndenumerate(x) if x.dtype == object else ()
        return {str(list(at)): item for at, item in items}
    if is_a(x, "pandas", "Series"):
        return {".values": _values(x)}
    if is_a(x, "pandas", "DataFrame"):
        return {
            f"[{name!r}]" if x.columns.is_unique else f".iloc[:, {at}]": _values(column)
            for at, (name, column) in enumerate(x.items())
        }
    if is_a(x, "xarray", "Dataset"):
        return {f"[{name!r}]": x.variables[name] for name in x.data_vars}
    return _named(x, "data") if is_a(x, "xarray", "DataArray", "Variable") else _attributes(x)


def _is_compiled(x: object) -> bool:
    """Whether it may have a state that its `__dict__` and its slots do not show."""
    bases = [vars(base) for base in type(x).__mro__[:-1]]
    has_attributes = any("__dict__" in base or "__slots__" in base for base in bases)
    makers = (base.get("__new__") for base in bases)
    return not has_attributes or any(isinstance(new, BuiltinFunctionType) for new in makers)


def _pickled(x: object) -> list[object]:
    """What a pickle of it would hold, such as the state of a random generator."""
    return [list(part) if isinstance(part, Iterator) else part for part in x.__reduce_ex__(4)]


class Differences:
    """What differs between the named pairs that `add` is given. `sides` name a pair's two."""

    def __init__(self, *sides: str) -> None:
        self.sides = sides
        self.found: dict[str, str] = {}  # a sentence for each place
        self.unknown: dict[str, str] = {}  # the same, for what could not be compared
        self.rounding = (0.0, "")  # the largest, relative to its array, and its place

    def add(self, pairs: Iterable[tuple[str, object, object]]) -> None:
        # A stack, since results may be nested deeper than Python recurses.
        stack = list(pairs)[::-1]
        seen: dict[tuple[int, int], object] = {}  # holds the pairs, so that no id is used again
        while stack and len(self.found) + len(self.unknown) < _MOST_SENTENCES:
            place, a, b = stack.pop()
            is_same = a is b or (type(a) is type(b) and type(a) in SCALARS and a == b)
            if is_same or (id(a), id(b)) in seen:
                continue
            seen[id(a), id(b)] = a, b
            try:
                with np.errstate(all="ignore"):
                    ours, theirs = self._visit(place, a, b)
            except Exception as error:  # any class's own code may have run
                self.unknown[place] = f"{place} could not be compared: {error}."
                continue
            for part in sorted(ours.keys() ^ theirs.keys())[:_MOST_SENTENCES]:
                states = ("present" if part in side else "missing" for side in (ours, theirs))
                self._differ(inside(place, part), "is", *states)
            stack += [(inside(place, x), ours[x], theirs[x]) for x in reversed(ours) if x in theirs]

    def _both(self, a: object, b: object) -> str:
        return f"{a} {self.sides[0]} but {b} {self.sides[1]}"

    def _differ(self, place: str, verb: str, a: Any, b: Any, show: Any = str) -> bool:
        """Whether they differ, which is then noted."""
        if is_different := bool(a != b):
            self.found.setdefault(place, f"{place} {verb} {self._both(show(a), show(b))}.")
        return is_different

    def _visit(self, place: str, a: Any, b: Any) -> tuple[Parts, Parts]:
        """Compares the two themselves, and gives the parts that are still to be compared."""
        if self._differ(place, "has type", _type_name(a), _type_name(b)):
            pass
        elif isinstance(a, np.ndarray | np.generic | float | complex | Expression):
            return self._arrays(place, a, b)
        elif is_a(a, "pandas.api.extensions", "ExtensionArray"):
            return self._extension_arrays(place, a, b)
        elif isinstance(a, _COLLECTIONS):
            if isinstance(a, dict) and a.keys() == b.keys():
                self._differ(place, "has the order", list(a), list(b), reprlib.repr)
            if isinstance(a, dict) or not self._differ(place, "has length", len(a), len(b)):
                return contents(a), contents(b)
        elif isinstance(a, _CODE):
            raise TypeError("it is code")
        elif isinstance(a, MethodType) or not _is_compiled(a):
            return _labels(a) | contents(a), _labels(b) | contents(b)
        elif not isinstance(a, Hashable) or type(a).__hash__ is object.__hash__:
            return contents(a) | {".state": _pickled(a)}, contents(b) | {".state": _pickled(b)}
        elif a == a or b == b:  # it hashes by value, as a date does, and is no NaN
            self._differ(place, "is", a, b, reprlib.repr)
        return {}, {}

    def _differ_in_form(self, place: str, a: Any, b: Any) -> bool:
        return self._differ(place, "has shape", a.shape, b.shape) or self._differ(
            place, "has dtype", a.dtype, b.dtype
        )

    def _extension_arrays(self, place: str, a: Any, b: Any) -> tuple[Parts, Parts]:
        def parts(x: Any) -> Parts:
            if is_a(x, "pandas", "Categorical"):
                return _named(x, "categories ordered codes")
            # Beside a missing value, integers would become floats.
            values = x.to_numpy() if x.dtype.kind == "f" else x.to_numpy(object)
            return {".isna()": np.asarray(x.isna()), "": values}

        if is_a(a, "pandas", "Categorical"):  # its dtype holds labels
            return parts(a), parts(b)
        is_done = self._differ_in_form(place, a, b) or a.equals(b)
        return ({}, {}) if is_done else (parts(a), parts(b))

    def _arrays(self, place: str, first: Any, second: Any) -> tuple[Parts, Parts]:
        def parts(x: Any, array: Array) -> Parts:
            if is_a(x, "numpy.ma", "MaskedArray"):  # what is under the mask is no value
                data = x.filled(np.zeros((), x.dtype))
                return {".mask": np.ma.getmaskarray(x), ".fill_value": x.fill_value, "": data}
            own = _attributes(x) if isinstance(x, np.ndarray) else {}  # such as a unit
            fields = {f"[{name!r}]": array[name] for name in array.dtype.names or ()}
            return own | (fields or contents(array))

        a, b = np.asarray(first), np.asarray(second)
        if self._differ_in_form(place, a, b):
            return {}, {}
        if not (a.dtype.names or a.dtype == object or is_a(first, "numpy.ma", "MaskedArray")):
            self._numbers(place, a, b)
        return parts(first, a), parts(second, b)

    def _numbers(self, place: str, first: Array, second: Array) -> None:
        differs = np.asarray((first != second) & ((first == first) | (second == second)))
        if not differs.any():
            return
        a, b = first[differs], second[differs]
        gaps, limit = np.ones(len(a), np.uint8), 0.0
        is_float = a.dtype.kind == "c" or "float" in a.dtype.name  # bfloat16 has no kind
        if is_float:
            wide = np.result_type(a.dtype, np.float64)
            root = np.sqrt(float(np.spacing(np.ones((), a.dtype).real)))
            # Scaled first, or the magnitude of a complex number might overflow.
            limit = np.max(abs(first.astype(wide) * root), where=np.isfinite(first), initial=0)
            gaps = abs(a.astype(wide) - b.astype(wide))
            gaps[np.isnan(gaps)] = np.inf
            if (rounded := gaps[gaps <= limit]).size:
                self.rounding = max(self.rounding, (float(rounded.max() / limit * root), place))
        elif a.dtype.kind in "iu":  # unsigned, the gap always fits
            gaps = np.maximum(a, b).astype(np.uint64) - np.minimum(a, b).astype(np.uint64)
        if not (count := int(np.count_nonzero(gaps > limit))):
            return
        worst = gaps.argmax()
        size = f"{float(gaps[worst]):.3g}" if is_float else str(gaps[worst])
        by = f" by {'up to ' * (count > 1)}{size}" if is_float or a.dtype.kind in "iu" else ""
        at = list(map(int, np.unravel_index(np.flatnonzero(differs)[worst], differs.shape)))
        where = f" in {count} of {first.size} values: at {at}" if at else ":"
        both = self._both(a[worst], b[worst])
        self.found.setdefault(place, f"{place} differs{by}{where} it is {both}.")


def _type_name(x: object) -> str:
    """Not the type itself: a class that the function defines is a new one in each call."""
    return f"{type(x).__module__}.{type(x).__qualname__}".removeprefix("builtins.")
