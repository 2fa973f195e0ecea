"""How long a result may stay deferred: until it is needed, grows too large, or could go stale."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from .._arrays.output import overlap
from .._graph.building import leaves_of
from .._graph.deferred import Deferred, Display, Value
from .._graph.nodes import Node, Primitive, walk
from .._graph.placeholders import Method, all_deferred, current, deferred_among
from .._kernels.types import Array
from .._numpy.given import if_allowed
from .._plan import costs
from .._plan.executor import compute, materialise, threads_for
from .._plan.recording import note_line


def _store_overholding(held: list[Deferred], nodes: list[Node]) -> None:
    if leaves := costs.overheld(nodes, [each.node for each in held]):
        held = [each for each in held if not leaves.isdisjoint(walk(each.node))]
        with threads_for([each.node for each in held], costs.CACHED_FOR_REUSE):
            materialise(held)


def keep_within_limits(newest: Deferred) -> None:
    """Store what would make planning slow, or keep more memory alive than NumPy does."""
    note_line(newest.node)
    held = all_deferred(but_consumed=True)
    nodes = walk(*[each.node for each in held])
    if len(held) > costs.MOST_RESULTS or len(nodes) > costs.MOST_NODES_IN_ALL:
        materialise(held)
    elif len(nodes) > costs.MOST_NODES and len(walk(newest.node)) > costs.MOST_NODES:
        materialise([newest])
    else:
        _store_overholding(held, nodes)


def materialise_overholding() -> None:
    """Before a function without a kernel, whose result can then reuse the temporaries' memory.

    When the last step was deferred, its line still held its operands.
    """
    if held := all_deferred(but_consumed=True):
        _store_overholding(held, walk(*[each.node for each in held]))


def defer(node: Node) -> Value:
    """The result of a step: a deferred one, unless it could raise or is no work for a pass.

    If it does raise, the step is declined, and NumPy has its own error or answer.
    """
    if node.may_fail:
        return if_allowed(compute, node)[0]
    if node.needs_numpy or (node.primitive == Primitive.MAP and not node.shape):
        return compute(node)[0]
    result = Deferred(node)
    keep_within_limits(result)
    return current(result)


def materialised(value: object) -> Any:
    """What the plain function would have in this place."""
    if type(value) is Method:
        return getattr(materialised(value.owner), value.name)
    if type(value) is not Deferred and type(value) is not Display:
        return value
    if results := deferred_among([value]):
        materialise(results)
    return value.real_value()


def settle() -> None:
    """Materialise all, before code that may read or write anything."""
    if held := all_deferred():
        materialise(held)


def leave() -> None:
    """What an exception has left in a frame could go stale, and so is given up."""
    for each in all_deferred():
        each.become(None)


def _is_mapped(array: object) -> bool:
    """Whether its memory is not NumPy's own, and so may also appear at another address."""
    while isinstance(array, np.ndarray) and array.base is not None:
        array = array.base
    return not isinstance(array, np.ndarray)


def before_write(target: Array, consumed: Iterable[object] = ()) -> None:
    """Materialise what reads the target, but for operands of the write that nothing else holds."""
    results = [each for each in consumed if type(each) is Deferred]
    spared = {id(each) for each in results if not (each.n_names or each.may_be_operand)}
    is_mapped = _is_mapped(target)

    def would_go_stale(result: Deferred) -> bool:
        arrays = [leaf.array for leaf in leaves_of(result.node)]
        if is_mapped and any(_is_mapped(x) and not overlap(x, target) for x in arrays):
            return True
        return id(result) not in spared and any(overlap(x, target) for x in arrays)

    if stale := list(filter(would_go_stale, all_deferred())):
        materialise(stale)
