"""Turns a graph into a program, which holds no arrays, and a tuple of operands.

Programs are cached by structure. A small graph finds its own through its form, and a large one
through a walk. Either loads an operand that recurs only once.
"""

from collections.abc import Callable, Hashable, Sized
from functools import lru_cache
from typing import Literal, TypeAlias

from .._kernels.produce.program import Program
from .._rules.spec import Array, DType
from .assembler import Assembler, Value
from .nodes import Constant, Node, Step, identity_of, walk

# What a program gives. For "both", the root is a `selection`.
Output: TypeAlias = Literal["condition", "values", "both"]
# A node without its data: a step and the positions of its arguments, or a leaf's dtype and operand.
_Entry: TypeAlias = tuple[Step, tuple[int, ...]] | tuple[DType, int]
# A program, and the operands that it needs after those of the graph.
_Assembled: TypeAlias = tuple[Program, tuple[Array, ...]]

# Beyond this many nodes, a program is too large to keep.
_MAX_CACHED_NODES = 4096


def _assemble(
    entries: tuple[_Entry, ...], n_operands: int, condition_at: int | None, with_values: bool
) -> _Assembled:
    code = Assembler(n_operands)
    values: list[Value] = []
    condition = None
    for head, rest in entries:
        if isinstance(head, Step):
            assert head.emit is not None and isinstance(rest, tuple)
            value = head.emit(code, *[values[at] for at in rest])
        else:
            assert isinstance(rest, int)
            value = code.load(rest, head)
        if len(values) == condition_at:
            condition = code.check(code.truth(value))
            value = value._replace(faults={})
        values.append(value)
    return code.program(condition, code.check(values[-1]) if with_values else None), code.constants


_assemble_once = lru_cache(maxsize=256)(_assemble)


def _program_of(
    root: Node, output: Output, operand_of: Callable[[Node], int], operands: Sized
) -> _Assembled:
    """`operand_of` gives a leaf's position among the operands, and may add it to them."""
    condition, order = root, walk(root)
    if output == "both":
        # It goes first, as a kernel skips the steps after it where it has no hit.
        condition = root.arguments[0]
        order = list(dict.fromkeys(walk(condition) + order))
    positions = {node: at for at, node in enumerate(order)}
    position_of = positions.__getitem__
    entries = tuple(
        [
            (node.step, tuple(map(position_of, node.arguments)))
            if node.step
            else (node.dtype, operand_of(node))
            for node in order
        ]
    )
    is_worth_keeping = len(entries) <= _MAX_CACHED_NODES and not root.form.holds_table
    assemble = _assemble_once if is_worth_keeping else _assemble
    condition_at = None if output == "values" else positions[condition]
    return assemble(entries, len(operands), condition_at, output != "condition")


def _lower_large(root: Node, output: Output) -> tuple[Program, tuple[Array, ...]]:
    operands: list[Array] = []
    known: dict[Hashable, int] = {}

    def operand_of(leaf: Node) -> int:
        array = leaf.operands[0]
        key = leaf if type(leaf) is Constant else identity_of(array)
        position = known.setdefault(key, len(operands))
        if position == len(operands):
            operands.append(array)
        return position

    program, constants = _program_of(root, output, operand_of, operands)
    return program, (*operands, *constants)


def key_of(output: Output, operands: tuple[Array, ...]) -> Hashable:
    """Which operands are one and the same decides which parts are computed only once."""
    if len({*map(id, operands)}) == len(operands):
        return output
    ids = list(map(id, operands))
    return output, *map(ids.index, ids)


def lower(root: Node, output: Output) -> tuple[Program, tuple[Array, ...]]:
    """The graph must need neither NumPy nor Dask."""
    form, operands = root.form, root.operands
    if not form.nodes:
        return _lower_large(root, output)
    key = key_of(output, operands) if form.arrays > 1 else output
    assembled = form.programs.get(key)
    if assembled is None:
        place_of = list(map(id, operands)).index
        assembled = _program_of(root, output, lambda leaf: place_of(id(leaf.operands[0])), operands)
        form.programs[key] = assembled
    return assembled[0], operands + assembled[1]
