"""Lists, tuples, deques and ranges, however nested, and the containers inside them."""

import datetime
from collections.abc import Iterator, Sequence
from itertools import chain
from numbers import Number
from typing import Any

import numpy as np

from ..._kernels.types import Array
from ..._rules.arguments import MAX_AXES
from ..facts import Facts, Reading
from ..integers import large_items
from ..times import NumpyTime, check_times_fit
from . import SEQUENCE_TYPES, read_container
from .parts import joined_facts

_SCALAR_TYPES = (np.generic, Number, str, bytes, datetime.date, datetime.timedelta)
_PYTHON_NUMBERS = frozenset({bool, int, float, complex})


def _levels(sequence: Sequence[Any]) -> Iterator[tuple[Sequence[Any], set[type]]]:
    """The items at each depth, and their types. A list may hold itself, even twice."""
    items = sequence
    for _ in range(MAX_AXES):
        kinds = set(map(type, items))
        yield items, kinds
        nested = {kind for kind in kinds - _PYTHON_NUMBERS if issubclass(kind, SEQUENCE_TYPES)}
        if not nested:
            return
        distinct = {id(item): item for item in items if type(item) in nested}
        items = list(chain.from_iterable(distinct.values()))
    raise ValueError(f"this {type(sequence).__name__} is nested deeper than {MAX_AXES} axes")


def _is_container(kind: type) -> bool:
    """Others, such as None or a dict, are the items of an object array."""
    return hasattr(kind, "__array__") and not issubclass(kind, _SCALAR_TYPES)


def _python_numbers(sequence: Sequence[object]) -> Array:
    """The items as objects that compare exactly, which NumPy's scalars do not."""
    objects = np.array(sequence, object)
    items = [item.item() if isinstance(item, np.generic) else item for item in objects.flat]
    return np.array(items, object).reshape(objects.shape)


def _with_large_numbers(sequence: Sequence[object], floats: Array, facts: Facts) -> Reading:
    exact = _python_numbers(sequence)
    is_integer = np.array([isinstance(item, int) for item in exact.flat]).reshape(exact.shape)
    if not large_items(floats[is_integer]).size:
        return floats, facts
    rounded = bool((exact[is_integer] != floats[is_integer].astype(object)).any())
    # NumPy takes small integers for int64, and joins that with uint64 as float64.
    if rounded and is_integer.all() and exact.min() >= 0:
        return exact.astype(np.uint64), facts._replace(large_integers=False, rounded=False)
    if facts.rounded and not rounded:  # inside a frame, out of reach
        return floats, facts
    return floats, facts._replace(large_integers=True, rounded=rounded, ranks=lambda: exact)


def read(value: Sequence[object], owner: str) -> Reading:
    # The containers come first, as np.asarray would compute those that are backed by Dask.
    parts: list[Reading] = []
    times: list[NumpyTime] = []
    has_integers = False
    for items, kinds in _levels(value):
        has_integers = has_integers or int in kinds
        for kind in kinds - _PYTHON_NUMBERS:
            if _is_container(kind):
                parts += [read_container(item, owner) for item in items if type(item) is kind]
            elif kind in (np.datetime64, np.timedelta64):
                times += [item for item in items if type(item) is kind]
            elif issubclass(kind, int | np.integer):
                has_integers = True
    array = np.asarray(value)
    if times:
        check_times_fit(times, array.dtype)
    facts = None
    if any(part_facts is not None or part.dtype != array.dtype for part, part_facts in parts):
        facts = joined_facts(owner, array, parts)
        has_integers = has_integers or facts.large_integers
    if has_integers and array.dtype in (np.float64, np.complex128) and large_items(array).size:
        return _with_large_numbers(value, array, facts or Facts(owner))
    return array, facts
