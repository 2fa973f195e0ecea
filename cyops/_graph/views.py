"""Indexing an expression.

A view is one more node, so it costs the same however large the graph is. Before the expression is
used, `resolved` moves all views down onto the arrays.
"""

from collections.abc import Sequence
from types import EllipsisType, NoneType
from typing import Any, TypeAlias

import numpy as np

from .._errors import Declined
from .._kernels.types import Shape
from .building import as_node, node_of
from .nodes import Node, Primitive, Step, joined

# For each axis of a node: the axis of the view that it becomes, or None; and the indices it keeps.
_Window: TypeAlias = tuple[tuple[int | None, range], ...]
_SpelledKey: TypeAlias = tuple[int | np.integer | slice | None, ...]

_BASIC_TYPES = (slice, NoneType, EllipsisType, int, np.integer)


def is_basic(key: tuple[object, ...]) -> bool:
    """Whether NumPy would answer with a view or a single element."""
    return all(isinstance(part, _BASIC_TYPES) and type(part) is not bool for part in key)


def spelled_out(key: tuple[Any, ...], shape: Shape) -> _SpelledKey:
    """A basic key with an integer or a slice for every axis. It raises NumPy's errors."""
    if None not in shape:
        np.ndarray(shape, bool, b"\0", 0, (0,) * len(shape))[key]
    at = key.index(...) if ... in key else len(key)
    named = sum(part is not None and part is not ... for part in key)
    return (*key[:at], *[slice(None)] * (len(shape) - named), *key[at + 1 :])


def _viewed(node: Node, window: _Window, shape: Shape) -> Node:
    if node.step is None:
        return _leaf_through(node, window, len(shape))
    step = Step("view", node.dtype, primitive=Primitive.VIEW, parameters=window)
    return joined(step, (node,), shape)


def view(node: Node, key: _SpelledKey) -> Node:
    """The node's extents are known."""
    window: list[tuple[int | None, range]] = []
    shape: list[int] = []
    for part in key:
        if part is None:
            shape.append(1)
        elif isinstance(kept := range(node.shape[len(window)])[part], range):
            window.append((len(shape), kept))
            shape.append(len(kept))
        else:
            window.append((None, range(kept, kept + 1)))
    if 0 in shape and node.step is not None:  # no array below need have the empty axis
        empty = np.empty(shape, node.dtype)
        return as_node(_like_operands(node, empty))
    return _viewed(node, tuple(window), tuple(shape))


def _like_operands(node: Node, array: object) -> Any:
    if not node.over_dask:
        return array
    import dask.array

    return dask.array.asarray(array)  # type: ignore[no-untyped-call]


def transposed(node: Node, order: Sequence[int]) -> Node:
    window = tuple((order.index(axis), range(n)) for axis, n in enumerate(node.shape))
    return _viewed(node, window, tuple(node.shape[axis] for axis in order))


def _as_slice(kept: range) -> slice:
    return slice(kept.start, kept.stop if kept.stop >= 0 else None, kept.step) if kept else slice(0)


def _leaf_through(node: Node, window: _Window, ndim: int) -> Node:
    if node.literal is not None:
        return node
    array = node.array[(*[kept[0] if to is None else _as_slice(kept) for to, kept in window], ...)]
    axes = [to for to, _ in window if to is not None]
    array = array.transpose(sorted(range(len(axes)), key=axes.__getitem__))
    array = array[(*[slice(None) if axis in axes else None for axis in range(ndim)], ...)]
    if node.over_dask:
        return as_node(array)
    return node.viewed_as(array)


def _below(node: Node, window: _Window) -> list[tuple[Node, _Window]]:
    """A node's arguments, each with the window through which the root sees it."""
    if node.primitive >= Primitive.FOLD:
        if node.shape:
            raise Declined("it takes a part of a reduction that is still deferred")
        return []
    if node.step is not None and node.primitive == Primitive.VIEW:
        composed = [
            (None, kept) if to is None else (window[to][0], kept[_as_slice(window[to][1])])
            for to, kept in node.step.parameters
        ]
        return [(node.arguments[0], tuple(composed))]
    below = []
    for argument in node.arguments:
        first = node.ndim - argument.ndim
        own = zip(argument.shape, node.shape[first:], window[first:], strict=True)
        below.append((argument, tuple(seen if a == b else (None, range(1)) for a, b, seen in own)))
    return below


def resolved(root: Node) -> Node:
    """The same expression without views. A part that is seen twice alike is rebuilt once."""
    if not root.has_views:
        return root
    start = (root, tuple((axis, range(extent)) for axis, extent in enumerate(root.shape)))
    done: dict[tuple[Node, _Window], Node] = {}
    path: list[tuple[Node, _Window]] = [start]
    while path:
        node, window = seen = path[-1]
        below = _below(node, window)
        if pending := [each for each in below if each not in done]:
            path += pending
            continue
        path.pop()
        if node.step is None:
            done[seen] = _leaf_through(node, window, root.ndim)
        elif node.primitive >= Primitive.FOLD:
            done[seen] = node
        elif node.primitive == Primitive.VIEW:
            done[seen] = done[below[0]]
        elif seen not in done:
            done[seen] = node_of(node.step, *map(done.__getitem__, below))
    return done[start]


def index(node: Node, key: tuple[object, ...]) -> Node:
    """A basic index, resolved at once."""
    return resolved(view(node, spelled_out(key, node.shape)))


def with_trailing_axes(node: Node, count: int) -> Node:
    """So that a mask or weights of the first axes broadcast over the rest."""
    return index(node, (..., *[None] * count)) if count else node
