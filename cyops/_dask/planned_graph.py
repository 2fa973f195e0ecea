"""A finished graph as an expression of Dask's query planner, which has no public one yet."""

# mypy: allow-untyped-calls

import dask.array as da
from dask.array._array_expr._io import FromGraph
from dask.array.core import finalize
from dask.task_spec import List, Task, TaskRef
from dask.typing import Graph, Key, NestedKeys

from .._kernels.types import Array
from .chunks import Chunks, block_indices


def _nested(keys: Key | NestedKeys) -> List | TaskRef:
    return List(*map(_nested, keys)) if isinstance(keys, list) else TaskRef(keys)


class PlannedGraph(FromGraph):
    def finalize_compute(self) -> "PlannedGraph":
        """Dask would join the blocks by a rechunk, which refuses sizes that it does not know."""
        name = f"join-{self.name}"
        key = (name, *[0] * self.ndim)
        graph = {**self.__dask_graph__(), key: Task(key, finalize, _nested(self.__dask_keys__()))}
        return _expression(name, graph, tuple((extent,) for extent in self.shape), self._meta)


def _expression(name: str, graph: Graph, chunks: Chunks, meta: Array) -> PlannedGraph:
    keys = [(name, *index) for index in block_indices(chunks)]
    # The name identifies the graph, which Dask would otherwise hash.
    return PlannedGraph(graph, meta, chunks, keys, name, _determ_token="planned")


def planned_array(name: str, graph: Graph, chunks: Chunks, meta: Array) -> da.Array:
    return da.Array(_expression(name, graph, chunks, meta))  # type: ignore[call-arg]
