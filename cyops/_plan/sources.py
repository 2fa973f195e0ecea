"""Makes graphs ready for a kernel, and evaluates them.

Two kinds of part become arrays before the kernel runs: those that only NumPy can compute, and
those that broadcasting would compute again and again. A third becomes a table: a costly formula of
one array of bytes, which has only 256 values.
"""

from collections import Counter
from collections.abc import Callable
from itertools import repeat
from math import prod

import numpy as np
from numpy import ndarray

from .._arrays.output import allocate_in_order, is_same_view, n_bytes_held, overlap, snapshot
from .._errors import Declined
from .._graph.building import Operand, as_node, map_arrays, node_of
from .._graph.choices import as_test, choose, entry_of, mask_of
from .._graph.layouts import memory_order
from .._graph.lowering import assemble
from .._graph.nodes import Node, leaf, lowered, merged, walk
from .._graph.selections import Sample
from .._kernels.consume import searches
from .._kernels.consume.values import write_values
from .._kernels.engine.tiling import get_tile_bytes
from .._kernels.types import Array, Compiled, Shape, Source
from .._rules.arguments import broadcast
from .._rules.dtypes import BOOL, KERNEL_TYPES, is_kernel_dtype, native
from .costs import pays_to_store_first, pays_to_tabulate

# How many of NumPy's results a part may refer to before it is evaluated, which frees them.
_MAX_HELD_RESULTS = 2
_MAX_FLAGS = 1 << 18
_BYTES = (np.int8, np.uint8)


def is_large(size: int) -> bool:
    """Whether it pays to study an expression of so many items before it runs."""
    return size > 2 * get_tile_bytes()


def _without_numpy_steps(root: Node) -> Node:
    """Run the steps that no kernel can, keeping each result only until its last use."""
    order = walk(root)
    uses = Counter(argument for node in order for argument in node.arguments)
    done: dict[Node, Node] = {}
    held: Counter[Node] = Counter()
    for node in order:
        if not node.needs_numpy:
            continue
        assert node.step is not None
        if node.step.emit is not None:
            done[node] = node_of(node.step, *[done.get(each, each) for each in node.arguments])
            held[node] = sum(held[each] for each in node.arguments)
            if held[node] > _MAX_HELD_RESULTS and node is not root:
                done[node], held[node] = leaf(values_of(done[node])), 1
        else:
            assert node.step.compute is not None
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


def _for_numpy(node: Node) -> object:
    if node.literal is not None:
        return node.literal
    values = values_of(node)
    # ml_dtypes would take a true byte for its number.
    return values.view(np.uint8).astype(bool) if node.dtype == BOOL else values


def _as_result(computed: object, node: Node) -> Array:
    """NumPy gives a result without axes as the item itself, which may be a list."""
    if isinstance(computed, ndarray) and computed.shape == node.shape:
        return np.asarray(computed, node.dtype)
    result = np.empty(node.shape, node.dtype)
    result[()] = computed
    return result


def _with_largest_replaced(
    root: Node, is_chosen: Callable[[Node], bool], replace: Callable[[Node], Node]
) -> Node:
    """The graph with each chosen part replaced, unless it lies only inside other chosen ones."""
    if is_chosen(root):
        return replace(root)
    kept = [node for node in walk(root) if not is_chosen(node)]
    parts = {each for node in kept for each in node.arguments if is_chosen(each)}
    return merged([root], {part: replace(part) for part in parts})[0]


def _with_repeats_stored(root: Node, size: int) -> Node:
    def is_worth_storing(node: Node) -> bool:
        return not node.may_fail and pays_to_store_first(node, size // prod(node.shape))

    return _with_largest_replaced(root, is_worth_storing, lambda part: leaf(values_of(part)))


def _only_arrays(root: Node) -> dict[Node, Node]:
    """For each part that reads just one array, beside scalars, the leaf of that array."""
    found: dict[Node, Node] = {}
    for node in walk(root):
        wide = [each for each in node.arguments if each.shape]
        if node.step is None:
            found[node] = node
        elif wide and all(x in found and found[x] is found[wide[0]] for x in wide):
            found[node] = found[wide[0]]
    return found


def _with_tables(root: Node) -> Node:
    root = merged([root], {})[0]  # so that one array is one leaf
    only_array = _only_arrays(root)

    def suits_table(part: Node) -> bool:
        is_formula = part in only_array and part.may_tabulate and not part.may_fail
        return is_formula and only_array[part].dtype in _BYTES and pays_to_tabulate(part)

    def looked_up(part: Node) -> Node:
        every_byte = np.arange(256).astype(only_array[part].dtype)
        table = values_of(map_arrays(part, lambda array: every_byte if array.ndim else array))
        return entry_of(table, only_array[part])

    return _with_largest_replaced(root, suits_table, looked_up)


def _ready(root: Operand | None, shape: Shape) -> Operand | None:
    if not isinstance(root, Node):
        return root
    if root.depth:
        raise Declined("it needs a reduction that is still deferred")
    root = _without_numpy_steps(root) if root.needs_numpy else root
    root = _with_tables(root) if root.may_tabulate and pays_to_tabulate(root) else root
    may_repeat = root.repeats or root.shape != shape
    return _with_repeats_stored(root, prod(shape)) if may_repeat and is_large(prod(shape)) else root


def source_of(
    shape: Shape, cond: Operand | None, values: Operand | None = None,
    labels: Operand | None = None, further: tuple[Node, ...] = (), n_masks: int = 0,
) -> Compiled:  # fmt: skip
    """What a kernel reads. The operands have kernel dtypes, and broadcast to the shape."""
    roots = (cond, values, labels, *further) if further else (cond, values, labels)
    return lowered(assemble, shape, roots, n_masks) or lowered(
        assemble, shape, tuple(map(_ready, roots, repeat(shape))), n_masks, is_ready=True
    )


def hits_of(cond: Operand) -> Source:
    """The source of where something of any dtype is nonzero."""
    if cond.dtype.type not in KERNEL_TYPES:
        cond = as_test(as_node(cond))
    if type(cond) is ndarray:
        return cond
    return lowered(assemble, cond.shape, (cond, None, None)) or source_of(cond.shape, cond)


def sample_of(cond: Node, enough: int) -> Sample:
    """It looks on, in a small part of the items, until it has seen `enough` hits."""
    n_hits, n_seen = searches.sample(hits_of(cond), enough)
    return Sample(n_hits, n_hits / max(n_seen, 1))


def items_of(x: Operand) -> Source:
    return x if type(x) is ndarray else source_of(x.shape, None, x)


def guarded(x: Node, cond: Operand) -> Node:
    """The values at the hits, without the errors that the other items would cause."""
    if not x.may_fail:
        return x
    if not x.needs_numpy:
        return choose(x.dtype, as_node(cond), x, leaf(np.zeros((), x.dtype)))
    shape = broadcast(x.shape, cond.shape)
    result, mask = np.zeros(shape, x.dtype), np.broadcast_to(mask_of(values_of(cond)), shape)

    def at_hits(array: Array) -> Array:
        return array.reshape(()) if array.size == 1 else np.broadcast_to(array, shape)[mask]

    if mask.any():
        result[mask] = values_of(map_arrays(x, at_hits))
    return leaf(result)


def values_of(x: Operand) -> Array:
    """The array of a leaf, or else a new one."""
    if isinstance(x, ndarray):
        return x
    if x.step is None:
        array: Array = x.array
        return array
    if x.step.emit is None and not x.depth:
        return np.asarray(_without_numpy_steps(x).array, order="K" if x.keeps_order else "C")
    result = allocate_in_order(x.shape, native(x.dtype), memory_order(x))
    write_values(source_of(x.shape, None, x), result)
    return result


def sparse_flags(cond: Operand, out: Array) -> Array | None:
    """A condition that broadcasts far, as new bools, by which `write` can pass over tiles."""
    is_sparse = is_large(out.size) and prod(cond.shape) <= min(out.size // 64, _MAX_FLAGS)
    return mask_of(values_of(cond)) if is_sparse else None


def write(
    x: Operand, out: Array, changes: Array | None = None, where: Operand | None = None
) -> None:
    """Evaluate into an array of the same dtype, which may overlap the operands.

    `changes` are bools, apart from `out`, that are false only where it is right already. Items
    outside `where` are not touched.
    """
    if not is_kernel_dtype(x.dtype):
        out[...] = values_of(x)
        return
    program, operands, shape = source_of(out.shape, where, x)
    spoiled = [
        array is not out and overlap(array, out) and not is_same_view(array, out)
        for array in operands
    ]
    if any(spoiled):
        pairs = list(zip(operands, spoiled, strict=True))
        if sum(n_bytes_held(array) for array, is_spoiled in pairs if is_spoiled) > out.nbytes:
            result = np.empty_like(out)
            write_values((program, operands, shape), result)
            write(result, out, changes, None if where is None else values_of(where).copy())
            return
        operands = tuple(snapshot(array) if is_spoiled else array for array, is_spoiled in pairs)
    write_values((program, operands, shape), out, changes)
