"""What differs between Dask's two kinds of array.

With its setting `array.query-planning`, an array is an expression that Dask rewrites before it has
a graph. Without it, an array holds its graph.
"""

from collections.abc import Sequence

import dask.array as da
import numpy as np
from dask.delayed import Delayed
from dask.highlevelgraph import HighLevelGraph
from dask.typing import Graph

from .._kernels.types import DType
from .chunks import Chunks, is_known

_PLANS_QUERIES = hasattr(da.Array, "expr")


def with_final_keys(array: da.Array) -> da.Array:
    """The array under the name that its blocks have in its graph."""
    return array.optimize() if _PLANS_QUERIES else array  # type: ignore[attr-defined]


def array_of(
    name: str, tasks: Graph, sources: Sequence[da.Array], chunks: Chunks, dtype: DType
) -> da.Array:
    """The array whose blocks are the tasks with this name. They may read those of the sources."""
    meta = np.zeros((0,) * len(chunks), dtype)
    if not _PLANS_QUERIES:
        graph = HighLevelGraph.from_collections(name, tasks, sources)  # type: ignore[arg-type]
        return da.Array(graph, name, chunks, meta=meta)  # type: ignore[no-untyped-call]
    from .planned_graph import planned_array

    merged = dict(tasks)
    for source in sources:
        merged.update(source.__dask_graph__())
    return planned_array(name, merged, chunks, meta)


def computable(array: da.Array) -> da.Array:
    """The planner cannot join the blocks of its own expressions if their sizes are unknown."""
    if not _PLANS_QUERIES or all(map(is_known, array.chunks)):
        return array
    array = with_final_keys(array)
    return array_of(array.name, {}, [array], array.chunks, array.dtype)


def only_block(array: da.Array) -> Delayed:
    if _PLANS_QUERIES:
        key = (array.name, *[0] * array.ndim)
        return Delayed(key, dict(array.__dask_graph__()))  # type: ignore[no-untyped-call]
    # to_delayed fuses the scans with their sources, which a Delayed would not do by itself.
    block: Delayed = array.to_delayed().item()  # type: ignore[no-untyped-call]
    return block
