"""Turns the outline of a graph into a program, which holds no arrays."""

from itertools import islice
from typing import Any

from .._kernels.produce.program import Program
from .._kernels.types import Array
from .assembler import Assembler, Value
from .nodes import Step


def assemble(outline: list[Any]) -> tuple[Program, tuple[Array, ...]]:
    """The program, and the operands that it needs after those of the graph.

    The outline is the one that `lowered` makes. Its roots are a condition, values and labels, any
    of which may be None, and then the further items and masks of a pass.
    """
    n_roots, n_masks, *outline, n_operands = outline
    (condition_at, *others), nodes = outline[:n_roots], outline[n_roots:]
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
    outputs = [None if at is None else code.check(results[at]) for at in others]
    return code.program(condition, *outputs, n_masks=n_masks), code.constants
