"""The results that wait on this thread, and when each is computed.

Nothing waits across a call that cyops does not know, so all of them belong to the innermost fused
function. Only a result that something still holds is ever computed.
"""

import math
import sys
import threading
import weakref
from collections.abc import Iterable
from typing import Any

import numpy as np

from .._arrays.output import overlap
from .._expr.nodes import substitute
from .._expr.sources import values_of
from .._kernels.graph.gate import Display, Method, leaf_in_order
from .._kernels.graph.nodes import Node, call, identity_of, walk
from .._kernels.types import Array
from .._numpy.arguments import if_allowed
from .._ops.select import BOOLEAN_MASK
from .pending import Pending
from .recording import on_kernels

# A result is stored once its graph has more nodes, or alone keeps more arrays of its size alive.
_MOST_NODES = 64
_MOST_PINNED = 2
# In bytes read for each byte of the result: a step of cost 1, and filling a new array.
_STEP_COST = 0.3
_STORE_COST = 4


class _OnThisThread(threading.local):
    def __init__(self) -> None:
        self.results: list[weakref.ref[Pending]] = []


_local = _OnThisThread()


def _all_waiting() -> list[Pending]:
    """Oldest first, so that a part comes before what is built on it."""
    alive = [each for reference in _local.results if (each := reference()) is not None]
    held = [each for each in alive if each.node is not None]
    _local.results = list(map(weakref.ref, held))
    return held


def _nodes_of(pending: Pending) -> list[Node]:
    return walk(pending.node) + (walk(pending.cond) if pending.cond else [])


def _arrays_in(nodes: Iterable[Node]) -> list[Array]:
    return [node.array for node in nodes if node.step is None and node.literal is None]


def _pinned_bytes(arrays: list[Array]) -> int:
    """Of the arrays that NumPy would have freed by now. A wrong count here costs only time."""
    keys, n_bytes = [id(array.base) for array in arrays], 0
    for key, view in dict(zip(keys, arrays, strict=True)).items():
        if type(view.base) is np.ndarray and sys.getrefcount(view.base) <= keys.count(key) + 1:
            n_bytes += view.base.nbytes
    return n_bytes


def is_overgrown(pending: Pending) -> bool:
    nodes = walk(pending.node)
    if len(nodes) > _MOST_NODES:
        return True
    if len(arrays := _arrays_in(nodes)) <= _MOST_PINNED:
        return False
    n_bytes: int = math.prod(pending.node.shape) * max(pending.node.dtype.itemsize, 4)
    return _pinned_bytes(arrays) > _MOST_PINNED * n_bytes


def wait(node: Node, cond: Node | None = None) -> Any:
    """The result of a step: one that waits, unless it has no axes or could raise.

    If it does raise, the step is declined, and NumPy has its own error or answer.
    """
    pending = Pending(node, cond)
    if len(_local.results) > 256:
        _all_waiting()
    _local.results.append(weakref.ref(pending))
    if node.shape and not (node.may_fail or node.needs_numpy or is_overgrown(pending)):
        return pending
    try:
        values = if_allowed(lambda: compute(pending)) if node.may_fail else compute(pending)
    finally:
        pending.become(None)
    return values if values.shape else values[()]


def _excess_cost(node: Node) -> float:
    """What computing it again costs more than reading it would, as a share of storing it."""
    nodes, size = walk(node), max(math.prod(node.shape), 1)
    n_read = sum({identity_of(array): array.nbytes for array in _arrays_in(nodes)}.values()) / size
    work = sum(
        each.step.cost * max(x.dtype.itemsize for x in each.arguments)
        for each in nodes
        if each.step
    )
    width = max(node.dtype.itemsize, 2)
    return float((n_read + _STEP_COST * work - width) / (_STORE_COST * width))


def before_pass(reads: Iterable[Pending], n_passes: int = 1) -> None:
    """Store the parts of what is about to be read that are needed again, if that is cheaper."""
    reads = [each for each in reads if each.node is not None]
    inside = {node for each in reads for node in _nodes_of(each)}
    for pending in reversed(_all_waiting()):
        is_read = any(pending is each for each in reads)
        uses = bool(pending.n_names) + (n_passes - 1 if is_read and not pending.cond else 0)
        if not uses or pending.node not in inside or (pending.cond and not is_read):
            continue
        excess = _excess_cost(pending.node) + (
            _excess_cost(pending.cond) / 4 + 0.2 if pending.cond else 0
        )
        pending.spent += uses * excess
        if pending.spent >= 1 or (pending.escapes and pending.n_names):
            compute(pending)
            inside = {node for each in reads if each.node is not None for node in _nodes_of(each)}


def compute(pending: Pending) -> Array:
    if pending.array is not None:
        return pending.array
    if pending.node is None:
        raise RuntimeError("fuse: the call has ended, and this result was never computed")
    n_names, pending.n_names = pending.n_names, 0
    before_pass([pending])
    node, cond, pending.n_names = pending.node, pending.cond, n_names
    with on_kernels(node if cond is None else "copy of a selection"):
        values = values_of(node) if cond is None else call(BOOLEAN_MASK, (node, cond), (0,))
    pending.become(values if cond is None else values.astype(node.dtype, copy=False))
    stored = {node: leaf_in_order(values)} if cond is None else {}
    for other in _all_waiting() if stored else ():
        other.node, other.cond = (
            substitute(other.node, stored),
            other.cond and substitute(other.cond, stored),
        )
    return compute(pending)


def real(value: Any) -> Any:
    if type(value) is Display:
        return type(value.items)(map(real, value.items))  # type: ignore[call-arg]
    if type(value) is Method:
        return getattr(real(value.owner), value.name)
    return compute(value) if type(value) is Pending else value


def settle() -> None:
    for pending in _all_waiting():
        compute(pending)


def leave() -> None:
    """What an exception has left in a frame could go stale, and so is given up."""
    for pending in _all_waiting():
        pending.become(None)


def _is_mapped(array: object) -> bool:
    """Whether its memory is not NumPy's own, and so may also appear at another address."""
    while isinstance(array, np.ndarray) and array.base is not None:
        array = array.base
    return not isinstance(array, np.ndarray)


def before_write(target: Array, consumed: Iterable[object] = ()) -> None:
    """Compute what reads the target, but for operands of the write that nothing else holds."""
    spared = {id(each) for each in consumed if type(each) is Pending and not each.n_names}
    is_mapped = _is_mapped(target)
    for pending in _all_waiting():
        if pending.node is None:
            continue
        arrays = _arrays_in(_nodes_of(pending))
        is_aliased = is_mapped and any(_is_mapped(x) and not overlap(x, target) for x in arrays)
        if is_aliased or (id(pending) not in spared and any(overlap(x, target) for x in arrays)):
            compute(pending)


def are_alike(a: Node, b: Node) -> bool:
    """Whether two graphs are the same steps on the same items."""

    def outline(root: Node) -> list[object]:
        numbers = {node: at for at, node in enumerate(walk(root))}
        return [
            (node.step, *map(numbers.get, node.arguments)) if node.step else identity_of(node.array)
            for node in numbers
        ]

    return a is b or outline(a) == outline(b)
