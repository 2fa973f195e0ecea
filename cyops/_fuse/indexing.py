"""Reading and writing through a key: selections, lookups in a table, and assignments."""

from typing import Any

import numpy as np

from .._arrays.output import is_same_view
from .._expr.casts import in_dtype
from .._expr.choices import choose, entry_of
from .._expr.nodes import as_node
from .._expr.views import is_basic, with_trailing_axes
from .._kernels.engine.time_units import changes_unit
from .._kernels.graph.gate import Gate, Left, current, is_plain, leaf_in_order
from .._kernels.graph.nodes import Node
from .._kernels.types import Array
from .._numpy import answer
from .._numpy.arguments import (
    ARRAYS,
    Declined,
    as_array,
    as_term,
    check_fits,
    in_c_order,
    repeats_items,
    step,
)
from .._numpy.reductions import lanes_of
from .._numpy.statistics import BOUNDS
from .._numpy.writes import store
from .._rules.dtypes import integer_range, is_kernel_dtype
from .arithmetic import can_hold, replace
from .operands import ANSWERS_FOR_ITSELF, for_handler, is_array, is_selection, waiting_among
from .pending import Pending
from .recording import on_kernels
from .reports import check_quiet
from .waiting import are_alike, before_pass, before_write, real, wait

# A larger table is not copied, and so its items are looked up at once.
_MOST_TABLE_ITEMS = 2**20
_NO_KERNEL = "only a mask, or slices that take a formula, have a kernel"


def _node(value: object) -> Node:
    node = for_handler([real(value) if is_selection(value) else value])[0]
    return as_node(as_array(node))


def _with_mask_alone(array: Any, key: Any) -> tuple[Any, Any]:
    """`x[mask, 0]` is `x[:, 0][mask]`, of a view."""
    if type(key) is tuple and key and type(key[0]) in ARRAYS and key[0].dtype == bool:
        is_simple = all(type(part) in (int, slice) for part in key[1:])
        if is_simple and 0 < key[0].ndim <= real(array).ndim - len(key[1:]):
            try:
                return real(array)[(*[slice(None)] * key[0].ndim, *key[1:])], key[0]
            except IndexError:
                pass  # which NumPy will raise again, with the right axis
    return array, key


def _condition(values: Node, key: Node) -> Node:
    if not key.shape or key.shape != values.shape[: key.ndim]:
        raise Declined("its mask does not fit the array")
    return key


def _refines(mask: Any, selection: Any) -> bool:
    """Whether it is a test of each item or row that the same condition has selected."""
    is_test = mask.node.dtype.kind == "b" and mask.node.shape == mask.cond.shape
    return is_test and are_alike(mask.cond, selection.cond)


def _look_up(gate: Gate, table: Array, key: Any) -> Any:
    is_small = table.ndim == 1 and 0 < len(table) <= _MOST_TABLE_ITEMS and table.dtype.isnative
    if not (is_small and gate.any_large((current(key),))):
        in_c_order(leaf_in_order(table))
        with on_kernels("take"):
            return answer(np.take, (np.asarray(table), real(key), 0), {})
    labels = _node(key)
    in_c_order(labels)
    if not is_kernel_dtype(table.dtype):
        raise Declined(f"no kernel takes dtype {table.dtype}")
    least, greatest = integer_range(labels.dtype)
    if not (-len(table) <= least and greatest < len(table)):
        before_pass(waiting_among([key]), 2)
        labels = _node(key)
        with on_kernels("bounds of the indices"):
            _, least, greatest = lanes_of(labels).reduce(BOUNDS)
    if int(least) < -len(table) or int(greatest) >= len(table):
        raise Declined("an index is outside the table")
    return wait(entry_of(np.array(table), labels))


def item(gate: Gate, array: Any, key: Any) -> Any:
    if is_plain(key) and any(type(array) is kind for kind in (list, tuple, dict)):
        return Left("", is_harmless=True)
    if not (is_plain((array, key)) and is_array(array)):
        return ANSWERS_FOR_ITSELF
    try:
        whole, alone = _with_mask_alone(array, key)
        if not (is_array(alone) and gate.any_large((whole, alone))):
            raise Declined("only a mask or one array of indices has a kernel")
        if is_selection(whole) and is_selection(alone) and _refines(alone, whole):
            return wait(whole.node, step(np.bitwise_and, whole.cond, alone.node))
        labels = _node(alone)
        if labels.dtype.kind in "iu" and labels.shape:
            return _look_up(gate, real(whole), alone)
        if labels.dtype.kind != "b":
            raise Declined("its key is no mask, nor an array of indices")
        values = _node(whole)
        cond = _condition(values, _node(alone))
        if values.ndim > cond.ndim:
            in_c_order(values)
        if values.ndim > cond.ndim + 1 and repeats_items(values):
            raise Declined("NumPy would turn the axes of this broadcast array")
        return wait(values, cond)
    except Declined as reason:
        return Left(str(reason), is_harmless=True)


def _values_at_hits(value: Any, target: Node, cond: Node) -> Node:
    """What `target[cond] = value` stores, at each place."""
    trailing = target.shape[cond.ndim :]
    if is_selection(value):
        if not (are_alike(value.cond, cond) and value.node.ndim == target.ndim):
            raise Declined("its values are selected by another condition")
        check_fits(value.node.shape, target.shape)
        return value.node  # type: ignore[no-any-return]
    if is_array(value):
        node = _node(value)
        if node.ndim > len(trailing):
            raise Declined("its values are one for each hit; write x[mask] = f(y)[mask]")
        check_fits(node.shape, trailing)
        return node
    as_term(value)
    stored = np.zeros((1, *trailing) if np.ndim(value) else 1, target.dtype)
    try:
        stored[np.ones(1, bool)] = value
    except (TypeError, ValueError, OverflowError) as refusal:
        raise Declined(str(refusal)) from None
    if np.ndim(value) > len(trailing):
        raise Declined("its values are one for each hit")
    return leaf_in_order(stored[0, ...])


def _store(values: Node, target: Array, where: object = True) -> None:
    if changes_unit(values.dtype, target.dtype):
        raise Declined("a time could overflow in the array's unit")
    store(values, target, where, "unsafe")


def _assign_through_mask(value: Any, array: Any, key: object) -> None:
    target = _node(array)
    cond = _condition(target, _node(key))
    values = _values_at_hits(value, target, cond)
    if type(current(array)) is Pending and can_hold(target.dtype, values, "unsafe"):
        spread = with_trailing_axes(cond, target.ndim - cond.ndim)
        if replace(array, choose(target.dtype, spread, in_dtype(values, target.dtype), target)):
            return
    array = real(array)
    before_write(array, (value, key))
    before_pass(waiting_among((value, key)))
    # Some of the operands may have been computed by now.
    target, cond = _node(array), _node(key)
    values = _values_at_hits(current(value), target, cond)
    with on_kernels("setitem"):
        _store(values, array, with_trailing_axes(cond, target.ndim - cond.ndim))


def _assign_to_slices(value: Any, array: Any, parts: tuple[Any, ...]) -> None:
    if not is_basic(parts):
        raise Declined(_NO_KERNEL)
    try:
        target = real(array)[parts if ... in parts else (*parts, ...)]
    except (IndexError, TypeError, ValueError):
        raise Declined(_NO_KERNEL) from None
    value = current(value)
    if type(value) in ARRAYS and is_same_view(value, target) and target.flags.writeable:
        return  # as after `x[a:b] += y`
    if type(value) is not Pending or is_selection(value) or not target.ndim:
        raise Declined(_NO_KERNEL)
    check_quiet()
    before_write(target, [value])
    before_pass(waiting_among([value]))
    with on_kernels(_node(value)):
        _store(_node(value), target)


def assign(gate: Gate, value: Any, array: Any, key: Any) -> Any:
    """A write that is left to Python may be what another thread waits for."""
    if not (is_plain((array, key, value)) and is_array(array)):
        return ANSWERS_FOR_ITSELF
    try:
        whole, alone = _with_mask_alone(array, key)
        if is_array(alone) and _node(alone).dtype.kind == "b" and gate.any_large((whole, alone)):
            check_quiet()
            return _assign_through_mask(value, whole, alone)
        return _assign_to_slices(value, array, key if type(key) is tuple else (key,))
    except Declined as reason:
        return Left(str(reason), is_harmless=False)
