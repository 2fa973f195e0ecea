"""Where the kernels would answer otherwise than NumPy, fused code declines the step.

`Gate.simple_terms` lets steps past these rules, so narrow it if a new one could object to those.
"""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from .._errors import Declined
from .._graph.building import as_node
from .._graph.casts import in_dtype
from .._graph.deferred import Deferred, Value
from .._graph.loops import is_costly
from .._graph.nodes import Node
from .._graph.placeholders import current
from .._graph.selections import Selection
from .._kernels.consume import searches
from .._kernels.engine.time_units import changes_unit, has_unit
from .._numpy.given import ARRAYS, if_allowed, repeats_items
from .._plan.executor import run_now
from .._plan.sources import hits_of

_TYPED = (np.ndarray, np.generic)


def _times_among(operands: Iterable[Any]) -> list[Any]:
    times = []
    for each in operands:
        if (kind := type(each)) is list or kind is tuple:
            times += _times_among(each)
        elif kind is Node or kind is Selection or isinstance(each, _TYPED):
            typed = each.values if kind is Selection else each
            if typed.dtype.kind in "mM" and has_unit(typed.dtype):
                times.append(typed)
    return times


def _scan(node: Node) -> None:
    searches.count(hits_of(node))


def check_times_fit(operands: Iterable[Value]) -> None:
    """NumPy brings times to the finest of their units, and wraps or refuses what overflows."""
    times = _times_among(operands)
    if len(times) < 2 or not any(changes_unit(times[0].dtype, each.dtype) for each in times[1:]):
        return
    finest = np.datetime_data(if_allowed(np.result_type, *[each.dtype for each in times]))
    for each in times:
        dtype = np.dtype(f"{each.dtype.kind}8[{finest[1]}{finest[0]}]")
        if changes_unit(each.dtype, dtype):
            node = as_node(each if type(each) is Node else np.asarray(each))
            if_allowed(run_now, "check of times", _scan, if_allowed(in_dtype, node, dtype))


def check_infallible(node: Node) -> Node:
    """For a write, which could not be taken back."""
    if node.may_fail:
        raise Declined("it could raise part-way")
    return node


def check_same_loop(ufunc: np.ufunc, operands: Sequence[Value]) -> None:
    """The kernels give NumPy's loops packed items. On others, some of those round otherwise."""
    for each in map(current, operands):
        is_reversed = type(each) in ARRAYS and min(each.strides, default=0) < 0
        if is_reversed and each.dtype.kind in ("fc" if is_costly(ufunc) else "c"):
            raise Declined("NumPy's last bits differ on a reversed array")


def _owns_memory(value: Value) -> bool:
    value = current(value)
    if type(value) is Deferred:
        return not value.view_of
    return type(value) is np.ndarray and value.flags.owndata


def _may_be_swapped(product: Node, factors: Sequence[Any], reused: list[bool]) -> bool:
    """NumPy writes a product over a temporary, which it makes the first factor."""
    left, right = factors
    if not reused[1] or right.dtype.kind != "c":
        return False
    if reused[0] and (left.shape, left.dtype) == (product.shape, product.dtype):
        return False
    # Beside a real or an imaginary factor, the order decides only the sign of what underflows.
    if type(left) is Node:
        return left.dtype.kind in "fc"
    return bool(left.real and left.imag) or 0 < abs(left) < 1


def _may_take_short_cut(exponent: Node, power: Node, has_out: bool) -> bool:
    """NumPy squares, roots or inverts where its inner loop gets a single exponent."""
    if repeats_items(exponent):
        return True
    if math.prod(exponent.shape) == math.prod(power.shape) != 1:
        return False
    if exponent.shape[-1] > 1 and not (power.keeps_order or has_out):
        return False
    return exponent.step is not None or bool(np.isin(exponent.array, (-1, 0, 0.5, 1, 2)).any())


def check_same_bits(
    ufunc: np.ufunc, result: Node, terms: list[Any], given: Sequence[Value],
    temporary: Sequence[bool] | None,
) -> None:  # fmt: skip
    """The terms are what the given operands have become. `temporary` is as for `step_of`."""
    kind = result.dtype.kind
    reused = [flag and _owns_memory(x) for flag, x in zip(temporary or (), given, strict=False)]
    if any(flag and not x.dtype.isnative for flag, x in zip(reused, terms, strict=False)):
        raise Declined("NumPy may write over a temporary, which keeps its byte order")
    if ufunc is np.power and not result.shape:
        raise Declined("NumPy's version decides whether this power is an array or a scalar")
    if kind == "b" and any(type(each) is int and not -(2**63) <= each < 2**63 for each in terms):
        if any(type(each) is Node and each.dtype.kind == "b" for each in terms):
            raise Declined("NumPy refuses so large a number beside bools")
    elif kind == "f" and ufunc is np.power and type(exponent := terms[1]) is Node:
        if exponent.shape and _may_take_short_cut(exponent, result, has_out=temporary is None):
            raise Declined("NumPy takes short cuts for an exponent that is alike along a row")
    elif kind == "c" and ufunc is np.multiply and reused and _may_be_swapped(result, terms, reused):
        raise Declined("NumPy may swap these complex factors, which can change a bit")
