"""`x[cond]` as a node, whose first extent is not known until it is copied."""

from typing import NamedTuple

from .nodes import Node, Primitive, Step, joined


class Sample(NamedTuple):
    """What a look at a small part of a condition has shown."""

    least_hits: int  # the whole has no fewer
    density: float


class Selection(NamedTuple):
    """The parts of such a node. The condition covers the first axes of the values."""

    values: Node
    cond: Node
    sample: Sample

    def as_node(self) -> Node:
        values, cond, sample = self
        step = Step("select", values.dtype, primitive=Primitive.SELECT, parameters=sample)
        return joined(step, (values, cond), (None, *values.shape[cond.ndim :]))


def selection_of(node: Node) -> Selection:
    assert node.step is not None and node.primitive == Primitive.SELECT
    values, cond = node.arguments
    return Selection(values, cond, node.step.parameters)
