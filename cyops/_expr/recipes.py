"""A graph as a flat list of calls, apart from its arrays.

Following the recipe with other arrays gives the same expression of those. That serves pickling
and Dask's blocks, and needs no recursion however deep the graph is.
"""

from collections.abc import Callable, Hashable, Iterable
from typing import Any, NamedTuple

from .nodes import Constant, Node, Scalar, identity_of, leaf, substitute, walk


class Recipe(NamedTuple):
    """A call's arguments are positions among the arrays, the scalars and the earlier results."""

    scalars: tuple[Scalar, ...]
    calls: tuple[tuple[Callable[..., Node], tuple[int, ...]], ...]

    def follow(self, arrays: Iterable[Any]) -> Node:
        values: list[Any] = [*map(leaf, arrays), *self.scalars]
        for build, arguments in self.calls:
            values.append(build(*[values[at] for at in arguments]))
        root: Node = values[-1]
        return root


def take_apart(root: Node) -> tuple[Recipe, list[Any]]:
    """The recipe of a graph, and its distinct arrays."""
    order = walk(root)
    positions: dict[Node, int] = {}
    arrays: list[Any] = []
    known: dict[Hashable, int] = {}
    for node in order:
        if node.step is None and type(node) is not Constant:
            positions[node] = known.setdefault(identity_of(node.operands[0]), len(arrays))
            if positions[node] == len(arrays):
                arrays.append(node.operands[0])
    constants = [node for node in order if type(node) is Constant]
    steps = [(node, node.step) for node in order if node.step is not None]
    for position, node in enumerate([*constants, *(node for node, _ in steps)], len(arrays)):
        positions[node] = position
    calls = tuple(
        (step.build, tuple(positions[at] for at in node.arguments)) for node, step in steps
    )
    return Recipe(tuple(node.literal for node in constants), calls), arrays


def map_arrays(root: Node, change: Callable[[Any], Any]) -> Node:
    """The same expression of changed arrays, which keep their dtypes."""
    if root.step is None:
        return leaf(change(root.operands[0]))
    order = walk(root)
    leaves = [node for node in order if node.step is None and type(node) is not Constant]
    return substitute(order, {node: leaf(change(node.operands[0])) for node in leaves})
