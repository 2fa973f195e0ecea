"""Turns the outline of a graph into a program, which holds no arrays."""

from itertools import islice
from typing import Any

from .._kernels.graph.nodes import Step
from .._kernels.produce.program import Program
from .._kernels.types import Array
from .assembler import Assembler, Value


def assemble(outline: list[Any]) -> tuple[Program, tuple[Array, ...]]:
    """The program, and the operands that it needs after those of the graph.

    The outline is the one that `lowered` makes of a condition, values and labels.
    """
    condition_at, values_at, labels_at, *nodes, n_operands = outline
    code = Assembler(n_operands)
    results: list[Value] = []
    condition = None
    for head in (rest := iter(nodes)):  # each node takes its own items from the rest
        if isinstance(head, Step):
            assert head.emit is not None
            result = head.emit(code, *[results[at] for at in islice(rest, next(rest))])
        else:
            result = code.load(next(rest), head)
        if len(results) == condition_at:  # a kernel skips what follows, where this has no hit
            condition = code.check(code.truth(result))
            result = result._replace(faults={})
        results.append(result)
    values, labels = (
        None if at is None else code.check(results[at]) for at in (values_at, labels_at)
    )
    return code.program(condition, values, labels), code.constants
