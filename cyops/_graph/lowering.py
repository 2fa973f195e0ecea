"""Turns a graph into a program, which holds no arrays."""

from .._kernels.produce.program import Program
from .._kernels.types import Array
from .assembler import Assembler, Value
from .nodes import Node


def assemble(
    roots: list[Node | None], nodes: list[Node], operand_of: dict[Node, int], n_masks: int
) -> tuple[Program, tuple[Array, ...]]:
    """The program, and the operands that it needs after those of the leaves.

    The roots are a condition, values and labels, any of which may be None, and then the further
    items and masks of a pass. The nodes are all of theirs, in the order of evaluation.
    """
    cond, *others = roots
    code = Assembler(len(set(operand_of.values())))
    values: dict[Node, Value] = {}
    condition = None
    for node in nodes:
        if node.step is None:
            value = code.load(operand_of[node], node.dtype)
        else:
            assert node.step.emit is not None
            value = node.step.emit(code, *[values[each] for each in node.arguments])
        if node is cond:  # a kernel skips what follows, where this has no hit
            condition = code.check(code.truth(value))
            value = value._replace(faults={})
        values[node] = value
    outputs = [None if root is None else code.check(values[root]) for root in others]
    return code.program(condition, *outputs, n_masks=n_masks), code.constants
