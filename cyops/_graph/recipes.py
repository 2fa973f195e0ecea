"""A graph as a flat list of calls, apart from its arrays, as it travels to Dask's tasks."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any, NamedTuple

from numpy import ndarray

from .._kernels.engine.space import identity_of
from .._rules.spec import Scalar
from .building import Operand, as_node
from .nodes import Node, walk


class Recipe(NamedTuple):
    """A call's arguments are positions among the arrays, the scalars and the earlier results."""

    scalars: tuple[Scalar, ...]
    calls: tuple[tuple[Callable[..., Node], tuple[int, ...]], ...]

    def follow(self, arrays: Iterable[Operand]) -> Node:
        values: list[Any] = [*map(as_node, arrays), *self.scalars]
        for build, arguments in self.calls:
            values.append(build(*[values[at] for at in arguments]))
        root: Node = values[-1]
        return root


def identity(array: Any) -> Hashable:
    """What two arrays, of NumPy or Dask, share if they are the same items in the same order."""
    return identity_of(array) if type(array) is ndarray else (array.name, str(array.chunks))


def take_apart(root: Node) -> tuple[Recipe, list[Any]]:
    """The recipe of a graph, and its distinct arrays."""
    order = walk(root)
    positions: dict[Node, int] = {}
    arrays: list[Any] = []
    known: dict[Hashable, int] = {}
    for node in order:
        if node.step is None and node.literal is None:
            positions[node] = known.setdefault(identity(node.array), len(arrays))
            if positions[node] == len(arrays):
                arrays.append(node.array)
    constants = [node for node in order if node.literal is not None]
    steps = [(node, node.step) for node in order if node.step is not None]
    for position, node in enumerate([*constants, *(node for node, _ in steps)], len(arrays)):
        positions[node] = position
    calls = tuple(
        (step.build, tuple(positions[at] for at in node.arguments)) for node, step in steps
    )
    return Recipe(tuple(node.literal for node in constants), calls), arrays
