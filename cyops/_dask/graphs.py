"""Builds the layers of a task graph."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias, TypeVar

import dask.array as da
from dask.task_spec import List, Task, TaskRef
from dask.tokenize import tokenize
from dask.typing import Key

from .._errors import NAMED_ERRORS, name_error
from .._kernels.types import DType
from .._runtime import single_threaded
from .chunks import Chunks, block_indices
from .planning import array_of

_T = TypeVar("_T")
# A value that exists once the graph runs. A Task is evaluated inside the task that takes it.
Pending: TypeAlias = Task | TaskRef
# Several values as one argument of a task.
Packed: TypeAlias = tuple[object, ...] | List

# How many partial results one task combines, and so holds at once.
_FAN_IN = 16


@dataclass(frozen=True)
class Call:
    """What the layers of one call of an op share."""

    op: str
    dtype: DType
    token: str
    _layer_numbers: Iterator[int] = field(default_factory=itertools.count)

    def name_layer(self, step: str) -> str:
        return f"{self.op}-{step}-{tokenize(self.token, next(self._layer_numbers))}"


def run(op: str, function: Callable[..., _T], *args: object) -> _T:
    """The body of every task. It stays on one thread, since Dask runs a task on each core."""
    try:
        with single_threaded():
            return function(*args)
    except NAMED_ERRORS as error:
        name_error(op, error)
        raise


def pack(values: Iterable[object]) -> Packed:
    """Some of the values may be pending."""
    items = tuple(values)
    return List(*items) if any(isinstance(item, Pending | List) for item in items) else items


class Layer:
    """Collects the tasks that lead from some Dask arrays to a new one."""

    def __init__(self, call: Call, step: str) -> None:
        self._op = call.op
        self._name = call.name_layer(step)
        self._sources: list[da.Array] = []
        self._tasks: dict[Key, Task] = {}

    def depend_on(self, array: da.Array) -> None:
        self._sources.append(array)

    def task(self, function: Callable[..., object], *args: object) -> Task:
        return Task(None, run, self._op, function, *args)

    def add(self, task: Task) -> TaskRef:
        """Schedule a task by itself, so that it runs once, and next to its own inputs."""
        return self._put((f"partial-{self._name}", len(self._tasks)), task)

    def fold(self, combine: Callable[[list[_T]], _T], parts: Sequence[Pending]) -> Task:
        """Reduce the parts in a tree. `combine` receives lists of neighbours, in order."""
        while len(parts) > _FAN_IN:
            groups = [parts[start : start + _FAN_IN] for start in range(0, len(parts), _FAN_IN)]
            parts = [self.add(self.task(combine, pack(group))) for group in groups]
        return self.task(combine, pack(parts))

    def finish(self, chunks: Chunks, dtype: DType, blocks: Iterable[Task]) -> da.Array:
        """The array whose blocks, in C order, these tasks give."""
        for index, task in zip(block_indices(chunks), blocks, strict=True):
            self._put((self._name, *index), task)
        return array_of(self._name, self._tasks, self._sources, chunks, dtype)

    def _put(self, key: Key, task: Task) -> TaskRef:
        self._tasks[key] = Task(key, task.func, *task.args)
        return TaskRef(key)
