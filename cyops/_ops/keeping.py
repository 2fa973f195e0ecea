"""An expression has the values that it had when it was written, whatever its arrays hold later."""

import math

from .._arrays.output import n_bytes_held
from .._graph.building import leaves_of, with_copies
from .._graph.nodes import Handle, Node, leaf
from .._graph.placeholders import is_plain
from .._graph.views import resolved
from .._kernels.engine.space import identity_of
from .._kernels.engine.tiling import get_tile_bytes
from .._plan.sources import values_of

_CONTAINERS = frozenset(
    {"astropy", "dask", "pandas", "pint", "polars", "pyarrow", "torch", "xarray"}
)


def is_read_harmlessly(value: object) -> bool:
    """Whether making an array of it runs no code of the user's, as `__array__` could."""
    module = type.__getattribute__(type(value), "__module__")
    is_ours = issubclass(type(value), Handle | Node)
    return is_ours or str(module).partition(".")[0] in _CONTAINERS or is_plain(value)


def as_stored(node: Node) -> Node:
    return leaf(values_of(resolved(node)), is_result=True)


def n_bytes_of(node: Node) -> int:
    size: int = math.prod(node.shape) * node.dtype.itemsize
    return size


def is_small(node: Node) -> bool:
    """Whether it can be stored at no cost worth counting, and with no error."""
    return not (node.over_dask or node.may_fail) and n_bytes_of(node) <= 2 * get_tile_bytes()


def kept(node: Node) -> Node:
    """The same values, which no write to an array can change: computed, or else with copies."""
    if not (node.borrows and node.step):
        return node
    node = resolved(node)
    if not (node.over_dask or node.may_fail):
        arrays = {identity_of(each.array): each.array for each in leaves_of(node)}
        if sum(map(n_bytes_held, arrays.values())) >= n_bytes_of(node):
            return as_stored(node)
    return with_copies(node, {})
