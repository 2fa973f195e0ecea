"""Where the kernels would answer otherwise than NumPy, fused code declines the step."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from .._expr.casts import in_dtype
from .._expr.nodes import as_node
from .._expr.sources import hits_of, memory_order, order_beside
from .._kernels.consume import searches
from .._kernels.engine.time_units import changes_unit, has_unit
from .._kernels.graph.nodes import Node
from .._numpy.arguments import Declined, Selection, if_allowed


def _times_among(operands: Iterable[Any]) -> Iterable[Any]:
    for each in operands:
        if type(each) in (list, tuple):
            yield from _times_among(each)
        elif type(each) is Selection:
            yield from _times_among([each.values])
        elif isinstance(each, Node | np.ndarray | np.generic) and has_unit(each.dtype):
            yield each


def check_times_fit(operands: Iterable[Any]) -> None:
    """NumPy brings times to the finest of their units, and wraps or refuses what overflows."""
    times = list(_times_among(operands))
    if not any(changes_unit(times[0].dtype, each.dtype) for each in times[1:]):
        return
    finest = np.datetime_data(if_allowed(np.result_type, *[each.dtype for each in times]))
    for each in times:
        dtype = np.dtype(f"{each.dtype.kind}8[{finest[1]}{finest[0]}]")
        if changes_unit(each.dtype, dtype):
            node = as_node(each if type(each) is Node else np.asarray(each))
            if_allowed(
                lambda node, dtype: searches.count(hits_of(in_dtype(node, dtype))), node, dtype
            )


def check_infallible(node: Node) -> Node:
    """For a write, which could not be taken back."""
    if node.may_fail:
        raise Declined("it could raise part-way")
    return node


def check_order(result: Node, operands: Iterable[Any], temporary: Sequence[bool] = ()) -> None:
    """A result follows the order in memory of all its arrays. NumPy's follows that of its operands.

    And an operator may write its result over an operand that is `temporary`.
    """
    if not result.keeps_order:
        return
    nodes = {at: each for at, each in enumerate(operands) if type(each) is Node}
    order = memory_order(result)
    is_alike = order == order_beside(list(nodes.values()))
    for at, node in nodes.items():
        if at < len(temporary) and temporary[at] and node.shape == result.shape:
            is_alike &= order == memory_order(node)
    if not is_alike:
        raise Declined("its operands disagree about the order in memory")
