"""Where the kernels would answer otherwise than NumPy, fused code declines the step."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from .._expr.casts import in_dtype
from .._expr.loops import cost_of
from .._expr.nodes import as_node
from .._expr.sources import hits_of, memory_order, order_beside
from .._kernels.consume import searches
from .._kernels.engine.time_units import changes_unit, has_unit
from .._kernels.graph.gate import current
from .._kernels.graph.nodes import Node
from .._numpy.arguments import ARRAYS, Declined, Selection, if_allowed, repeats_items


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


def check_same_loop(ufunc: np.ufunc, operands: Sequence[Any]) -> None:
    """The kernels give NumPy's loops packed items. On others, some of those round otherwise."""
    for each in map(current, operands):
        is_reversed = type(each) in ARRAYS and min(each.strides, default=0) < 0
        if is_reversed and each.dtype.kind in ("fc" if cost_of(ufunc) >= 10 else "c"):
            raise Declined("NumPy's last bits differ on a reversed array")


def check_same_bits(
    ufunc: np.ufunc, result: Node, operands: Sequence[Any], reused: Sequence[bool]
) -> None:
    """`reused` tells of each operand whether an operator may write its result over it."""
    is_huge = [type(each) is int and not -(2**63) <= each < 2**63 for each in operands]
    if any(is_huge) and any(type(each) is Node and each.dtype.kind == "b" for each in operands):
        raise Declined("NumPy refuses so large a number beside bools")
    if ufunc is np.power and type(exponent := operands[1]) is Node and result.dtype.kind == "f":
        is_repeated = exponent.shape != result.shape or repeats_items(exponent)
        if is_repeated and math.prod(exponent.shape) > 1:
            raise Declined("NumPy takes short cuts for an exponent that is alike along a row")
    if ufunc is np.multiply and result.dtype.kind == "c" and reused and reused[1]:
        left, right = operands
        is_real = np.result_type(getattr(left, "dtype", left)).kind != "c"
        is_simple = is_real or (type(left) is complex and not (left.real and left.imag))
        is_left_reused = reused[0] and (left.shape, left.dtype) == (result.shape, result.dtype)
        if right.dtype.kind == "c" and not (is_simple or is_left_reused):
            raise Declined("NumPy may swap these complex factors, which changes the last bit")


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
