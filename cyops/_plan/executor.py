"""Runs graphs: `compute` and `materialise` in the planner's passes, and `run_now` in other kernels.

Nothing stays deferred across a call that is not followed, so all results of a thread belong to its
innermost fused function, or to fused code that called that. Only one that is held is computed.
"""

from collections.abc import Callable, Container, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeVar

from .._graph.building import Operand, copy_of, is_zeros
from .._graph.deferred import Deferred
from .._graph.nodes import Node, Primitive, leaf_in_order, merged
from .._graph.placeholders import all_deferred, has_concerns
from .._kernels.types import Array
from .._rules.select import boolean_mask as masking
from .._runtime import single_threaded
from .costs import CACHED, pays_to_use_threads
from .passes import Pass
from .planner import next_passes, parts_to_store
from .recording import timed
from .run.select import boolean_mask

_T = TypeVar("_T")


def _put_in(arrays: dict[Node, Array], nodes: Sequence[Node] = ()) -> list[Node]:
    """Make all deferred graphs, and these, read the arrays. Equal nodes become one object."""
    leaves = {node: leaf_in_order(array) for node, array in arrays.items()}
    unclaimed, held = dict(zip(leaves.values(), arrays.values(), strict=True)), all_deferred()
    roots = merged([*(each.node for each in held), *nodes], leaves)
    for result, node in zip(held, roots, strict=False):
        if (view := result.view_of) and view.base.value is not None:
            result.become(view.base.value[view.key])
        elif node.step is not None:
            result.node = node
        elif result.is_scalar:
            result.become(node.array[()])
        elif node in unclaimed and not view:
            result.become(unclaimed.pop(node))
        else:  # it is a view, or an equal result has taken the array
            result.node = copy_of(node)
    return roots[len(held) :]


def _run(passes: list[Pass], nodes: Sequence[Node] = ()) -> list[Node]:
    """One stage. Gives what the nodes have become."""
    arrays: dict[Node, Array] = {}
    stored: dict[Node, Node] = {}
    for each in passes:
        with timed(each, not all(map(is_zeros, each.results)), each.results):
            new = dict(zip(each.results, each.run(stored), strict=True))
        arrays |= new
        if each is not passes[-1]:
            stored |= {node: leaf_in_order(x) for node, x in new.items() if not node.depth}
    return _put_in(arrays, nodes)


def _needed_later(excluded: Container[int] = ()) -> list[Deferred]:
    return [each for each in all_deferred(but_consumed=True) if id(each) not in excluded]


def _graphs_in(operand: object) -> list[Node]:
    if type(operand) is tuple or type(operand) is list:
        return [node for each in operand for node in _graphs_in(each)]
    return [operand] if type(operand) is Node and not operand.over_dask else []


def _with(new: dict[Node, Node], operand: Any) -> Any:
    if type(operand) is tuple or type(operand) is list:
        return type(operand)([_with(new, each) for each in operand])
    return new.get(operand, operand) if type(operand) is Node else operand


def finish_folds(nodes: Sequence[Node], gives: Container[int] = ()) -> list[Node]:
    """The same graphs, with arrays in place of their folds. Deferred results get those too."""
    nodes = _put_in({}, nodes)
    while any(node.depth for node in nodes):
        nodes = _run(next_passes((), _needed_later(gives), nodes), nodes)
    return nodes


def prepare(operands: _T, n_reads: int, gives: Container[int] = ()) -> _T:
    """The operands, with the graphs among them, at any depth, fit to be read so many times.

    Their folds are finished, and the parts that are needed again are stored if that pays, so one
    may come back as a leaf. `gives` has the ids of deferred results that the reader is to give.
    Other nodes that the caller holds are right afterwards, but would compute those things again.
    """
    if not (all_deferred() and (given := _graphs_in(operands))):
        return operands
    if not (any(node.step for node in given) or _needed_later()):
        return operands
    nodes = finish_folds(given, gives)
    if parts := parts_to_store(nodes, _needed_later(gives), n_rereads=n_reads - 1):
        nodes = _run(next_passes(parts, _needed_later(gives)), nodes)
    ready: _T = _with(dict(zip(given, nodes, strict=True)), operands)
    return ready


def run_now(
    name: str, kernel: Callable[..., _T], *operands: object, gives: Container[int] = ()
) -> _T:
    """Call a kernel that is no sink of a pass, such as a write or a quantile, on its operands."""
    if not has_concerns():
        return kernel(*operands)
    ready = prepare(operands, 1, gives)
    with timed(name):
        return kernel(*ready)


def _selected(*parts: Node) -> Array:
    operands: list[Operand] = [each.array if each.step is None else each for each in parts]
    values, cond = operands
    return boolean_mask(masking(values, cond, 0), values, cond).astype(values.dtype, copy=False)


def threads_for(results: Sequence[Node], cached_bytes: int) -> AbstractContextManager[None]:
    return nullcontext() if pays_to_use_threads(results, cached_bytes) else single_threaded()


def materialise(results: Sequence[Deferred]) -> None:
    """Give each its value. Other results are computed too, if they can share the passes."""
    results = [each.view_of.base if each.view_of else each for each in results]
    selections = [x for x in results if x.node is not None and x.node.primitive == Primitive.SELECT]
    wanted = {id(each) for each in results} - set(map(id, selections))
    _put_in({})
    while nodes := [x.node for x in results if id(x) in wanted and x.node is not None]:
        _run(next_passes(nodes, _needed_later(wanted)))
    for each in selections:
        if each.node is not None:
            parts = each.node.arguments
            with threads_for(parts, CACHED):
                each.become(run_now("copy of a selection", _selected, *parts, gives={id(each)}))


def compute(*roots: Node) -> list[Array]:
    """The values of graphs that are no leaves. One without axes gives a scalar."""
    results = list(map(Deferred, roots))
    try:
        materialise(results)
        return [each.value for each in results]
    finally:
        for each in results:  # which a traceback could keep alive
            each.become(None)
