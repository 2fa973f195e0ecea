"""The names and labels of axes, and whether those of two operands agree."""

from collections import Counter
from collections.abc import Hashable, Sized
from itertools import zip_longest
from typing import Any, NamedTuple, SupportsIndex, TypeAlias


class Axis(NamedTuple):
    name: Hashable  # xarray's dim, or None
    labels: Any  # the whole container's: a pandas Index, a list of column names, or None
    span: range  # the positions in `labels` that slicing has left


# The last axes of an array, as broadcasting lines them up. None is an axis that has no labels.
Labels: TypeAlias = tuple[Axis | None, ...]


def labelled(labels: Sized) -> Axis:
    return Axis(None, labels, range(len(labels)))


def padded(axes: Labels, ndim: int) -> Labels:
    return (None,) * (ndim - len(axes)) + axes


def _visible(axis: Axis) -> Any:
    span = axis.span or range(0)  # an empty one may start at -1, which a slice takes for the end
    return axis.labels[span.start : None if span.stop < 0 else span.stop : span.step]


def _trimmed(axis: Axis) -> Axis:
    if axis.labels is None:
        return axis
    labels = _visible(axis)
    if hasattr(labels, "levels"):
        labels = labels.remove_unused_levels()
    elif hasattr(labels, "categories"):
        labels = labels.astype(object)
    return Axis(axis.name, labels, range(len(labels)))


def trimmed(axes: Labels) -> Labels:
    """Without the labels that slicing has left out."""
    return tuple(axis and _trimmed(axis) for axis in axes)


def agree(a: Axis, b: Axis) -> bool:
    if a.name is not None and b.name is not None and a.name != b.name:
        return False
    if a.labels is None or b.labels is None or a.labels is b.labels:
        return True
    if list in (type(a.labels), type(b.labels)):
        # Polars and Arrow pair columns by position, so only a reordering is a slip.
        first, second = list(_visible(a)), list(_visible(b))
        return first == second or Counter(first) != Counter(second)
    return bool(a.labels.equals(b.labels) or _visible(a).equals(_visible(b)))


def joined(first: Labels, second: Labels) -> Labels | None:
    """Those of the result of matching two operands by position. None if they disagree."""
    result: list[Axis | None] = []
    for a, b in zip_longest(reversed(first), reversed(second)):
        if a is None or b is None:
            result.append(a or b)
        elif agree(a, b):
            kept = b if a.labels is None or len(a.span) < len(b.span) else a
            result.append(kept._replace(name=b.name if a.name is None else a.name))
        else:
            return None
    return tuple(reversed(result))


def describe(axes: Labels) -> str:
    """For a message: " over (y, x)" if the axes have names."""
    names = [str(axis.name) for axis in axes if axis is not None and axis.name is not None]
    return f" over ({', '.join(names)})" if names else ""


def indexed(axes: Labels, key: tuple[SupportsIndex | slice | None, ...], ndim: int) -> Labels:
    """The axes that are left by a key with an integer or a slice for each, and perhaps None."""
    remaining = iter(padded(axes, ndim))
    result: list[Axis | None] = []
    for part in key:
        axis = None if part is None else next(remaining)
        if part is None or isinstance(part, slice):
            result.append(axis and axis._replace(span=axis.span[part or slice(None)]))
    return tuple(result)
