"""Reading and writing through a key: selections, lookups in a table, and assignments."""

import math
from typing import Any

import numpy as np

from .._arrays.output import is_same_view
from .._errors import Declined
from .._graph.building import as_node
from .._graph.casts import in_dtype
from .._graph.choices import choose, entry_of
from .._graph.deferred import Deferred, Display, Value, View
from .._graph.nodes import Node, Primitive, leaf_in_order
from .._graph.placeholders import (
    current,
    deferred_among,
    is_plain,
    is_selection,
)
from .._graph.selections import Sample, Selection, selection_of
from .._graph.views import is_basic, resolved, spelled_out, view, with_trailing_axes
from .._kernels.engine.time_units import changes_unit
from .._kernels.types import Array
from .._numpy import answer
from .._numpy.given import (
    ARRAYS,
    as_array,
    as_term,
    check_c_order,
    check_fits,
    repeats_items,
    step,
)
from .._numpy.short_lanes import LONGEST
from .._numpy.statistics import bounds_of
from .._numpy.writes import store
from .._plan import costs
from .._plan.executor import finish_folds, prepare
from .._plan.sources import sample_of
from .._rules.dtypes import integer_range, is_kernel_dtype
from .arithmetic import can_hold, replace
from .deferring import before_write, defer, materialised
from .for_handlers import (
    are_alike,
    arrays_only,
    copy_sparse,
    finish_reductions,
    for_handler,
    is_array,
)
from .gate import Fallback, Gate
from .notes import ANSWERS_FOR_ITSELF, NOT_SHOWN
from .reports import check_quiet

_ONLY_MASKS = "only a mask, or slices that take a formula, have a kernel"


def _node(value: Value) -> Node:
    node = for_handler([materialised(value) if is_selection(value) else value])[0]
    return as_node(as_array(node))


def _with_mask_alone(array: Value, key: Value) -> tuple[Any, Any]:
    """`x[mask, 0]` is `x[:, 0][mask]`, of a view."""
    if type(key) is tuple and key and type(key[0]) in ARRAYS and key[0].dtype == bool:
        is_simple = all(type(part) in (int, slice) for part in key[1:])
        if is_simple and 0 < key[0].ndim <= materialised(array).ndim - len(key[1:]):
            try:
                return materialised(array)[(*[slice(None)] * key[0].ndim, *key[1:])], key[0]
            except IndexError:
                pass  # which NumPy will raise again, with the right axis
    return array, key


def _condition(values: Node, key: Node) -> Node:
    if not key.shape or key.shape != values.shape[: key.ndim]:
        raise Declined("its mask does not fit the array")
    return key


def _sample(cond: Node) -> Sample:
    """A look at the condition tells the cost model its density, and shows that a lane is long."""
    return sample_of(cond, LONGEST + 1)


def _select(values: Node, cond: Node) -> Value:
    if cond.depth:
        values, cond = finish_folds([values, cond])
    return defer(Selection(values, cond, _sample(cond)).as_node())


def _refined(whole: Selection, tests: Selection) -> Node | None:
    """The joint condition, if they test each item or row that the same condition has selected."""
    is_test = tests.values.dtype.kind == "b" and tests.values.shape == tests.cond.shape
    if not (is_test and are_alike(tests.cond, whole.cond)):
        return None
    return step(np.bitwise_and, whole.cond, tests.values)


def _parts(key: Value) -> tuple[Node, Selection | None]:
    selection = selection_of(key.node) if is_selection(key) else None
    return selection.values if selection else _node(key), selection


def _look_up(gate: Gate, table: Array, key: Value) -> Value:
    labels, selection = _parts(key)
    is_vector = table.ndim == 1 and len(table) and table.dtype.isnative
    is_small = is_vector and costs.pays_to_copy_table(len(table), math.prod(labels.shape))
    if not (is_small and gate.any_large([key])):
        check_c_order(leaf_in_order(table))
        return answer(np.take, (np.asarray(table), materialised(key), 0), {})
    if selection and selection.cond.shape != labels.shape:
        return _look_up(gate, table, materialised(key))
    check_c_order(labels)
    if not is_kernel_dtype(table.dtype):
        raise Declined(f"no kernel takes dtype {table.dtype}")
    least, greatest = integer_range(labels.dtype)
    if not (-len(table) <= least and greatest < len(table)):
        labels, cond = prepare((labels, selection.cond if selection else None), n_reads=2)
        least, greatest = bounds_of(labels, cond, True)
        labels, selection = _parts(key)  # which may be stored by now
    if int(least) < -len(table) or int(greatest) >= len(table):
        raise Declined("an index is outside the table")
    entries = entry_of(np.array(table), labels)
    return defer(selection._replace(values=entries).as_node() if selection else entries)


def _slice(gate: Gate, result: Deferred, key: Value) -> Deferred:
    """A large slice as a formula of slices. Whatever needs it as an array gets the real view."""
    node, parts = result.node, key if type(key) is tuple else (key,)
    steps = [part.step for part in parts if type(part) is slice and part.step is not None]
    if node.primitive != Primitive.MAP or node.keeps_order or result.view_of or result.escapes:
        raise Declined(NOT_SHOWN)
    try:
        sliced = view(node, spelled_out(parts, node.shape))
    except (IndexError, TypeError, ValueError):
        raise Declined(NOT_SHOWN) from None
    size = math.prod(sliced.shape)
    is_large = size > 1 and gate.is_enough(size, node.dtype.itemsize)
    share = size / max(math.prod(node.shape), 1)
    if min(steps, default=1) < 0 or not (is_large and costs.pays_to_slice(node, share)):
        raise Declined(NOT_SHOWN)
    part = Deferred(resolved(sliced))
    costs.note_recomputing(node, share)
    part.view_of = View(result, key)
    return part


def _item(gate: Gate, array: Value, key: Value) -> Value:
    if type(array) is Deferred and is_basic(key if type(key) is tuple else (key,)):
        return _slice(gate, array, key)
    copy_sparse((array, key))
    whole, alone = _with_mask_alone(current(array), current(key))
    if not (is_array(alone) and gate.any_large((whole, alone))):
        raise Declined("only a mask or one array of indices has a kernel")
    if is_selection(whole) and is_selection(alone):
        selection = selection_of(whole.node)
        if cond := _refined(selection, selection_of(alone.node)):
            return _select(selection.values, cond)
    labels, _ = _parts(alone)
    if labels.dtype.kind in "iu" and labels.shape:
        return _look_up(gate, materialised(whole), alone)
    if labels.dtype.kind != "b":
        raise Declined("its key is no mask, nor an array of indices")
    values = _node(whole)
    cond = _condition(values, _node(alone))
    if values.ndim > cond.ndim:
        check_c_order(values)
    if values.ndim > cond.ndim + 1 and repeats_items(values):
        raise Declined("NumPy would turn the axes of this broadcast array")
    return _select(values, cond)


def item(gate: Gate, array: Value, key: Value) -> Value:
    items = (array.items if type(array) is Display else None) or ()
    if type(key) is int and -len(items) <= key < len(items) and deferred_among([items[key]]):
        return items[key]
    array, key = arrays_only(array, key)
    if is_plain(key) and any(type(array) is kind for kind in (list, tuple, dict)):
        return Fallback(NOT_SHOWN, is_harmless=True)
    if not (is_plain((array, key)) and is_array(array)):
        return ANSWERS_FOR_ITSELF
    try:
        return _item(gate, array, key)
    except (Declined, IndexError) as reason:  # which NumPy raises again, in the user's frame
        return Fallback(str(reason), is_harmless=True)


def _values_at_hits(value: Any, target: Node, cond: Node) -> Node:
    """What `target[cond] = value` stores, at each place."""
    trailing = target.shape[cond.ndim :]
    if is_selection(value):
        values, own_cond, _ = selection_of(value.node)
        if not (are_alike(own_cond, cond) and values.ndim == target.ndim):
            raise Declined("its values are selected by another condition")
        check_fits(values.shape, target.shape)
        return values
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


def _assign_through_mask(value: Value, array: Any, key: Value) -> None:
    finish_reductions([key])
    target = _node(array)
    cond = _condition(target, _node(key))
    values = _values_at_hits(value, target, cond)
    is_deferred = type(current(array)) is Deferred and can_hold(target.dtype, values, "unsafe")
    if is_deferred and costs.pays_to_defer_write(target, cond, lambda: _sample(cond).density):
        spread = with_trailing_axes(cond, target.ndim - cond.ndim)
        if replace(array, choose(target.dtype, spread, in_dtype(values, target.dtype), target)):
            return
    array = materialised(array)
    before_write(array, (value, key))
    # Some of the operands may have been computed by now.
    target, cond = _node(array), _node(key)
    values = _values_at_hits(current(value), target, cond)
    _store(values, array, with_trailing_axes(cond, target.ndim - cond.ndim))


def _assign_to_slices(value: Value, array: Value, parts: tuple[object, ...]) -> None:
    if not is_basic(parts):
        raise Declined(_ONLY_MASKS)
    try:
        target = materialised(array)[parts if ... in parts else (*parts, ...)]
    except (IndexError, TypeError, ValueError):
        raise Declined(_ONLY_MASKS) from None
    value = current(value)
    if type(value) in ARRAYS and is_same_view(value, target) and target.flags.writeable:
        return  # as after `x[a:b] += y`
    if type(value) is not Deferred or is_selection(value) or not target.ndim:
        raise Declined(_ONLY_MASKS)
    check_quiet()
    before_write(target, [value])
    _store(_node(value), target)


def assign(gate: Gate, value: Value, array: Value, key: Value) -> Fallback | None:
    """A write that is left to Python may be what another thread waits for."""
    value, array, key = arrays_only(value, array, key)
    if not (is_plain((array, key, value)) and is_array(array)):
        return ANSWERS_FOR_ITSELF
    try:
        whole, alone = _with_mask_alone(array, key)
        if is_array(alone) and _node(alone).dtype.kind == "b" and gate.any_large((whole, alone)):
            check_quiet()
            _assign_through_mask(value, whole, alone)
        else:
            _assign_to_slices(value, array, key if type(key) is tuple else (key,))
    except Declined as reason:
        return Fallback(str(reason), is_harmless=False)
    return None
