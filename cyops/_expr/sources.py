"""Makes arrays and graphs ready for a kernel, and evaluates graphs.

Two kinds of part become arrays before the kernel runs: those that only NumPy can compute, and
small ones that broadcasting would compute again and again.
"""

from collections import Counter
from collections.abc import Hashable
from math import prod
from typing import Any, TypeAlias

import numpy as np
from numpy import ndarray

from .._arrays.output import allocate, same_or_apart_from
from .._kernels.consume.values import write_values
from .._kernels.produce.program import Program
from .._rules.dtypes import is_kernel_dtype, native
from .._rules.spec import Array, Shape
from .choices import as_test, mask_of, selection
from .lowering import Output, key_of, lower
from .nodes import (
    Constant,
    Node,
    Operand,
    as_node,
    identity_of,
    leaf,
    substitute,
    walk,
    with_arguments,
)

Compiled: TypeAlias = tuple[Program, tuple[Array, ...], Shape]
Source: TypeAlias = Array | Compiled

# A part is computed beforehand if the whole is this large, and this many times larger than it.
MIN_SIZE_FOR_PARTS = 2**16
_MIN_REPEATS = 16
_MAX_BYTES_OF_PARTS = 4 << 20
# How many of NumPy's results a part may refer to before it is evaluated, which frees them.
_MAX_HELD_RESULTS = 2


def _for_numpy(node: Node) -> Any:
    return node.literal if type(node) is Constant else values_of(node)


def _without_numpy_steps(root: Node) -> Node:
    """Run the steps that no kernel can, keeping each result only until its last use."""
    order = walk(root)
    uses = Counter(argument for node in order for argument in node.arguments)
    done: dict[Node, Node] = {}
    held: Counter[Node] = Counter()
    for node in order:
        if not node.form.needs_numpy:
            continue
        assert node.step is not None
        if node.step.compute is None:
            done[node] = with_arguments(node, [done.get(each, each) for each in node.arguments])
            held[node] = sum(held[each] for each in node.arguments)
            if held[node] > _MAX_HELD_RESULTS and node is not root:
                done[node], held[node] = leaf(values_of(done[node])), 1
        else:
            for each in node.arguments:
                if each.step and uses[each] > 1:
                    done[each], held[each] = leaf(values_of(done.get(each, each))), 1
            inputs = (_for_numpy(done.get(each, each)) for each in node.arguments)
            with np.errstate(all="ignore"):
                done[node], held[node] = leaf(_as_result(node.step.compute(*inputs), node)), 1
        for each in node.arguments:
            uses[each] -= 1
            if not uses[each]:
                done.pop(each, None)
    return done[root]


def _as_result(computed: Any, node: Node) -> Array:
    """NumPy gives a result without axes as the item itself, which may be a list."""
    if isinstance(computed, ndarray) and computed.shape == node.shape:
        return np.asarray(computed, node.dtype)
    result = np.empty(node.shape, node.dtype)
    result[()] = computed
    return result


def _with_small_parts_evaluated(root: Node, size: int) -> Node:
    largest = size // _MIN_REPEATS
    form = root.form
    if form.nodes and sum(array.size > largest for array in root.operands) == form.arrays:
        return root
    order = walk(root)
    small = {node for node in order if prod(node.shape) <= largest and not node.form.may_fail}
    parts = [each for node in order if node not in small for each in node.arguments]
    evaluated: dict[Node, Node] = {}
    room = _MAX_BYTES_OF_PARTS
    for part in dict.fromkeys([*parts, root]):
        if part.step and part in small and (n := prod(part.shape) * part.dtype.itemsize) <= room:
            evaluated[part] = leaf(values_of(part))
            room -= n
    return substitute(order, evaluated) if evaluated else root


def _compile(root: Node, output: Output, shape: Shape) -> Compiled:
    if root.form.needs_numpy:
        root = _without_numpy_steps(root)
    if prod(shape) > MIN_SIZE_FOR_PARTS:
        root = _with_small_parts_evaluated(root, prod(shape))
    program, operands = lower(root, output)
    return program, operands, shape


def condition_source(cond: Operand, shape: Shape | None = None) -> Source:
    """Where something of any dtype is nonzero, over its own shape or one that it broadcasts to."""
    if isinstance(cond, ndarray):
        cond = cond if is_kernel_dtype(cond.dtype) else mask_of(cond)
        return cond if shape is None else np.broadcast_to(cond, shape)
    form = cond.form
    if shape is None and (form.arrays == 1 or prod(cond.shape) <= MIN_SIZE_FOR_PARTS):
        key = key_of("condition", cond.operands) if form.arrays > 1 else "condition"
        if known := form.programs.get(key):
            return known[0], cond.operands + known[1], cond.shape
    if form.needs_numpy:
        cond = as_test(cond)
    return _compile(cond, "condition", cond.shape if shape is None else shape)


def values_source(x: Operand, where: Operand | None = None) -> Source:
    """Values of a kernel dtype, and perhaps a condition with which they broadcast."""
    if where is not None:
        root = selection(as_node(where), as_node(x))
        return _compile(root, "both", root.shape)
    return x if isinstance(x, ndarray) else _compile(x, "values", x.shape)


def write(node: Node, out: Array, *, is_new: bool = False, changes: Array | None = None) -> None:
    """Evaluate into an array of the node's dtype, which may overlap its operands unless new.

    `changes` are bools, apart from `out`, that are false only where it is right already.
    """
    if not is_kernel_dtype(node.dtype):
        out[...] = values_of(node)
        return
    program, operands, shape = _compile(node, "values", out.shape)
    if not is_new:
        operands = _safe_from(out, operands)
    write_values((program, operands, shape), out, changes)


def _safe_from(out: Array, operands: tuple[Array, ...]) -> tuple[Array, ...]:
    """Copy what writing would spoil, once even if it comes as several views."""
    copies: dict[Hashable, Array] = {}

    def safe(array: Array) -> Array:
        if array is out or not np.may_share_memory(array, out):
            return array
        key = identity_of(array)
        if key not in copies:
            copies[key] = same_or_apart_from(out, array)
        return copies[key]

    return tuple(map(safe, operands))


def values_of(x: Operand) -> Array:
    """The array of a leaf, or else a new one."""
    if isinstance(x, ndarray):
        return x
    if x.step is not None and x.step.emit is None:
        x = _without_numpy_steps(x)
        return np.asarray(x.operands[0], order="C")
    if x.step is None:
        array: Array = x.operands[0]
        return array
    result = allocate(x.shape, native(x.dtype))
    write(x, result, is_new=True)
    return result
