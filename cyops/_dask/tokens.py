"""The operands of a call as a graph holds them, and the token that names its result."""

from collections.abc import Hashable, Sequence
from enum import Enum
from functools import partial
from typing import Any, TypeAlias

import dask.array as da
import numpy as np
from dask.tokenize import tokenize

from .._arrays.output import unrepeated
from .._graph.building import as_node, with_copies
from .._graph.nodes import Node
from .._graph.recipes import take_apart
from .._kernels.types import Array

AnyArray: TypeAlias = Array | da.Array
Operand: TypeAlias = AnyArray | Node


def with_snapshots(operands: Sequence[object]) -> list[Any]:
    """The caller may change a NumPy array before the graph runs, so copy each distinct one."""
    copies: dict[Hashable, Node] = {}

    def kept(operand: object) -> object:
        if not isinstance(operand, Node | np.ndarray):
            return operand
        node = with_copies(as_node(operand), copies)
        return node if node.step else node.array

    return list(map(kept, operands))


def _exact(value: object) -> object:
    """A value in terms that Dask tells apart. It would take a NumPy scalar by its `repr`."""
    if isinstance(value, Node):
        return _exact(take_apart(value))
    if isinstance(value, da.Array):  # compute_chunk_sizes() changes the chunks and keeps the name
        return value.name, value.chunks
    if isinstance(value, tuple | list):
        return type(value).__name__, *map(_exact, value)
    if isinstance(value, dict):
        return _exact(list(value.items()))
    if isinstance(value, partial):
        return _exact((value.func, value.args, value.keywords))
    if isinstance(value, np.dtype):
        return value.type.__name__, str(value)
    if isinstance(value, np.ndarray | np.generic):
        # Dask hashes in memory order, and joins an object array's strings with dashes.
        items = unrepeated(np.asarray(value))
        content = _exact(items.ravel().tolist()) if items.dtype.hasobject else items.ravel()
        return tokenize(content, _exact(items.dtype), items.shape, value.shape)
    if type(value) in (float, complex):  # whose text hides the sign of NaN
        return type(value).__name__, np.asarray(value).tobytes()
    return value.name if isinstance(value, Enum) else value


def token_of(*values: object) -> str:
    return tokenize(_exact(values))
