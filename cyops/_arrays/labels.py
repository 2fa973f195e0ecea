"""The names and labels of axes, and whether those of two operands contradict their positions."""

from collections import Counter
from collections.abc import Hashable
from enum import Enum
from itertools import zip_longest
from typing import Any, NamedTuple, TypeAlias


class Axis(NamedTuple):
    name: Hashable  # xarray's dim, or None
    labels: Any  # a pandas Index, a list of column names, or None
    span: range  # the positions in `labels` that are left, which makes slicing free


# The last axes of an array, as broadcasting lines them up. None is an axis that has no labels.
Axes: TypeAlias = tuple[Axis | None, ...]


class Conflict(Enum):
    CROSSED = "an axis of one lies along another axis of the other"
    TRANSPOSED = "they have the same axes in another order"
    REORDERED = "they have the same labels in another order"


def labelled(labels: Any) -> Axis:
    return Axis(None, labels, range(len(labels)))


def padded(axes: Axes, ndim: int) -> Axes:
    return (None,) * (ndim - len(axes)) + axes


def _visible(axis: Axis) -> Any:
    span = axis.span
    if span == range(len(axis.labels)):
        return axis.labels
    return axis.labels[span.start : None if span.stop < 0 else span.stop : span.step]


def _are_comparable(a: Axis, b: Axis) -> bool:
    return a.labels is not None and b.labels is not None and len(a.span) == len(b.span)


def _have_equal_labels(a: Axis, b: Axis) -> bool:
    if not _are_comparable(a, b):
        return False
    if a.labels is b.labels:
        return a.span == b.span
    first, second = _visible(a), _visible(b)
    if list in (type(first), type(second)):
        return list(first) == list(second)
    return bool(first.equals(second))


def _have_reordered_labels(a: Axis, b: Axis, repeats_count: bool) -> bool:
    """Whether labels that are not equal would be if both were sorted."""
    if not _are_comparable(a, b):
        return False
    if a.labels is b.labels:
        return a.span == b.span[::-1]
    first, second = _visible(a), _visible(b)
    if list in (type(first), type(second)):
        return Counter(first) == Counter(second)
    # Shifted labels, as in s[1:] against s[:-1], are common, and these tell them without hashing.
    if first.is_monotonic_increasing and second.is_monotonic_increasing:
        return False
    if not (second.isin(first[-1:]).any() and second.isin(first[:1]).any()):
        return False
    if not (repeats_count or first.is_unique):
        return False
    counts, others = (each.value_counts(sort=False, dropna=False) for each in (first, second))
    return bool(counts.reindex(others.index).equals(others))


def _is_among(axis: Axis, axes: Axes) -> bool:
    for other in filter(None, axes):
        if axis.name is not None and other.name is not None:
            if axis.name == other.name:
                return True
        # Default labels, 0 to n, are equal by chance, unless one is a view of the other.
        elif _have_equal_labels(axis, other) and (
            type(axis.labels).__name__ != "RangeIndex" or axis.labels.is_(other.labels)
        ):
            return True
    return False


def align(first: Axes, second: Axes, repeats_count: bool) -> Axes | Conflict:
    """The axes of the result of matching two operands by position, or what speaks against it.

    Repeated labels are easily a reordering by chance, so `repeats_count` says whether they can be.
    """
    result: list[Axis | None] = []
    for a, b in zip_longest(reversed(first), reversed(second)):
        if a is None or b is None or min(len(a.span), len(b.span)) < 2:
            result.append(b if a is None or (b is not None and len(a.span) == 1) else a)
            continue
        are_named = a.name is not None and b.name is not None
        if not are_named or a.name == b.name:
            if _have_equal_labels(a, b):
                result.append(b if a.name is None else a)
                continue
            if _have_reordered_labels(a, b, repeats_count):
                return Conflict.REORDERED
        if are_named and a.name == b.name:
            result.append(b if a.labels is None else a if b.labels is None else _bare(a))
        elif _is_among(a, second) or _is_among(b, first):
            swapped = len(first) == len(second) and _is_among(a, second) and _is_among(b, first)
            return Conflict.TRANSPOSED if swapped else Conflict.CROSSED
        else:
            result.append(None)
    return tuple(reversed(result))


def _bare(axis: Axis) -> Axis:
    return axis._replace(labels=None)


def describe(axes: Axes) -> str:
    """For a message: " over (y, x)" if the axes have names."""
    names = [str(axis.name) for axis in axes if axis is not None and axis.name is not None]
    return f" over ({', '.join(names)})" if names else ""


def indexed(axes: Axes, key: Any, ndim: int) -> Axes:
    """The axes that are left after indexing with integers, slices, None and an ellipsis."""
    parts = key if isinstance(key, tuple) else (key,)
    skipped = ndim - sum(part is not None and part is not ... for part in parts)
    remaining = iter(padded(axes, ndim))
    result: list[Axis | None] = []
    for part in parts:
        if part is None:
            result.append(None)
        elif part is ...:
            result.extend(next(remaining) for _ in range(skipped))
        else:
            axis = next(remaining)
            if isinstance(part, slice):
                result.append(axis and axis._replace(span=axis.span[part]))
    return (*result, *remaining)
