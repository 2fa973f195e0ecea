"""NumPy's element-wise functions that are no ufuncs, and its comparisons of whole arrays."""

import math
from functools import partial
from typing import Any

import numpy as np

from .._errors import Declined
from .._graph import composites
from .._graph.bins import place_among
from .._graph.building import as_node
from .._graph.casts import cast, has_kernel_cast, in_dtype
from .._graph.choices import choose
from .._graph.nodes import Node
from .._graph.views import index
from .._ops.find import FIND_FIRST, NONZERO
from .._plan.costs import LIGHT, pays_to_bin
from .._plan.executor import prepare
from .._plan.run.select import choice
from .._plan.sources import is_large, values_of
from .._rules import select as rules
from .._rules.arguments import axis_index
from .._rules.dtypes import FLOAT32, FLOAT64, INT64, canonical, check_holds, is_kernel_dtype, native
from .._rules.spec import Use
from .given import (
    NO_VALUE,
    NUMBERS,
    Given,
    Option,
    Reply,
    as_array,
    as_term,
    check_c_order,
    evaluated,
    if_allowed,
    repeats_items,
    run_op,
    step,
)
from .masks import list_hits
from .membership import is_in
from .records import ADDS, CHOOSES, Meaning, Record
from .writes import store

# NumPy 2.0 refuses a Python int beyond the dtype, which later versions take for no bound.
_CLIP_REFUSES_WIDE_BOUNDS = np.__version__.startswith("2.0.")
_ISIN_MAY_SORT = 10  # values; NumPy compares with each of fewer


def _node(value: Given) -> Node:
    return as_node(as_array(value))


def _as_an_array(node: Node) -> Reply:
    """For a function that gives an array even without axes, where a ufunc gives a scalar."""
    return node if node.shape else values_of(node)


def _first_hit(cond: Node) -> int:
    axis = None
    first: int = run_op(FIND_FIRST, (cond,), (axis,))
    return first


def _where(condition: Given, x: Given = NO_VALUE, y: Given = NO_VALUE, /) -> Reply:
    if x is NO_VALUE:
        return list_hits(NONZERO, condition)
    cond = as_array(condition)
    hit, miss = (each if type(each) in (int, float, complex) else as_array(each) for each in (x, y))
    dtype = if_allowed(rules.where, cond, hit, miss).dtype
    is_swapped_time = dtype.kind in "mM" and not all(
        getattr(x, "dtype", dtype).isnative for x in (hit, miss)
    )
    if is_swapped_time or not is_kernel_dtype(dtype):
        raise Declined(f"no kernel gives NumPy's result for dtype {dtype}")
    return _as_an_array(choice(dtype, cond, hit, miss))  # type: ignore[arg-type]


def _select(condlist: Given, choicelist: Given, default: Given = 0) -> Reply:
    if not (isinstance(condlist, list | tuple) and isinstance(choicelist, list | tuple)):
        raise Declined("its conditions or choices are no list")
    conds, terms = list(map(_node, condlist)), list(map(as_term, (*choicelist, default)))
    if not conds or len(conds) != len(choicelist) or any(cond.dtype.kind != "b" for cond in conds):
        raise Declined("its conditions are not one of bools for each choice")
    check_c_order(*conds, *terms)
    dtype = native(if_allowed(np.result_type, *(getattr(term, "dtype", term) for term in terms)))
    if not is_kernel_dtype(dtype) or dtype.kind in "mM":
        raise Declined(f"no kernel takes dtype {dtype}")
    if dtype.kind == "u" and type(condlist[0]) is Node and int in map(type, choicelist):
        raise Declined("NumPy may refuse a Python int among unsigned choices")
    result: Any = terms[-1]
    for cond, term in zip(conds[::-1], terms[-2::-1], strict=True):
        result = if_allowed(choose, dtype, cond, term, result)
    return _as_an_array(result)


def _closeness(a: Given, b: Given, rtol: Given, atol: Given, equal_nan: Option) -> Node:
    x, y, rtol, atol = (
        each if type(each) in NUMBERS else as_term(each) for each in (a, b, rtol, atol)
    )
    if not (isinstance(x, Node) or isinstance(y, Node)):
        raise Declined("both sides are scalars")
    return composites.isclose(step, x, y, rtol, atol, equal_nan)


def _isclose(
    a: Given, b: Given, rtol: Given = 1e-05, atol: Given = 1e-08, equal_nan: Option = False
) -> Node:
    return _closeness(a, b, rtol, atol, equal_nan)


def _allclose(
    a: Given, b: Given, rtol: Option = 1e-05, atol: Given = 1e-08, equal_nan: Option = False
) -> bool:
    x, y, first = as_term(a), as_term(b), 0
    is_alike = (
        isinstance(x, Node) and isinstance(y, Node) and x.dtype == y.dtype and x.dtype.kind in "fc"
    )
    if is_alike and type(atol) is float and type(rtol) in (int, float) and 0 <= rtol <= 1:
        # A pair within `atol` is close, however NumPy's steps round. That takes a third of the
        # steps, so the full test begins only where it fails.
        gap = step(np.absolute, step(np.subtract, x, y))
        first = _first_hit(step(np.invert, step(np.less, gap, atol)))
        if first < 0:
            return True
    close = _closeness(a, b, rtol, atol, equal_nan)
    if is_large(first):
        close = index(close, (slice(first // math.prod(close.shape[1:]), None),))
    return _first_hit(step(np.invert, close)) < 0


def _array_equal(a1: Given, a2: Given, equal_nan: Option = False) -> bool:
    x, y = _node(a1), _node(a2)
    if x.shape != y.shape:
        return False
    differs = step(np.not_equal, x, y)
    if equal_nan:
        both = step(np.bitwise_and, step(np.isnan, x), step(np.isnan, y))
        differs = step(np.bitwise_and, differs, step(np.invert, both))
    return _first_hit(differs) < 0


def _isin(
    element: Given, test_elements: Given, assume_unique: Option = False, invert: Option = False, *,
    kind: Option = None,
) -> Reply:  # fmt: skip
    x, values = _node(element), evaluated(as_array(test_elements)).ravel()
    kinds = {x.dtype.kind, values.dtype.kind}
    if kind not in (None, "sort") or (len(kinds) > 1 and not kinds.isdisjoint("mM")):
        raise Declined("no kernel takes this kind=, or times beside numbers")
    check_c_order(x)
    common = if_allowed(np.result_type, x.dtype, values.dtype)
    may_round = x.dtype.kind in "iu" and x.dtype.itemsize == 8 and common.kind in "fc"
    if len(values) >= _ISIN_MAY_SORT and (may_round or assume_unique is not False):
        raise Declined("if NumPy sorts them, it takes items that repeat or round alike for members")
    if not kinds.isdisjoint("biu") and not kinds.issubset("biu"):
        # NumPy rounds an integer before it compares it with a float, and the method does not.
        x = cast(x, common) if may_round else x
        values = values.astype(common)
    is_member = if_allowed(is_in, x, values)
    return _as_an_array(step(np.invert, is_member) if invert else is_member)


def _clip_method(a: Given, /, min: Given = None, max: Given = None, out: Given = None) -> Reply:
    x = _node(a)
    if min is None and max is None:
        raise Declined("it has no bounds")
    for bound in (min, max):
        if _CLIP_REFUSES_WIDE_BOUNDS and type(bound) is int and x.dtype.kind in "iu":
            if_allowed(check_holds, x.dtype, bound)
    clipped = composites.clip(
        step, x, *[None if each is None else as_term(each) for each in (min, max)]
    )
    return clipped if out is None else store(clipped, out)


def _clip(
    a: Given, a_min: Given = NO_VALUE, a_max: Given = NO_VALUE, out: Given = None, *,
    min: Given = None, max: Given = None,
) -> Reply:  # fmt: skip
    if a_min is NO_VALUE and a_max is NO_VALUE:
        return _clip_method(a, min, max, out)
    if min is not None or max is not None:
        raise Declined("its bounds are given twice")
    return _clip_method(a, a_min, a_max, out)


def _native_floats(x: Given) -> Node:
    node = _node(x)
    if node.dtype not in (FLOAT32, FLOAT64):
        raise Declined("only that of native float32 and float64 has a kernel")
    return node


def _check_not_repeated(node: Node) -> None:
    """A copy puts an axis of stride 0 innermost, where a ufunc does not."""
    if node.ndim > 1 and repeats_items(node):
        raise Declined("the array is broadcast")


def _nan_to_num(
    x: Given, copy: Option = True, nan: Given = 0.0, posinf: Given = None, neginf: Given = None
) -> Node:
    node = result = _native_floats(x)
    _check_not_repeated(node)
    limits = np.finfo(node.dtype)
    values = nan, limits.max if posinf is None else posinf, limits.min if neginf is None else neginf
    if copy is not True or not all(
        isinstance(value, int | float | np.floating) for value in values
    ):
        raise Declined("only a copy with scalars in it has a kernel")
    tests = step(np.isnan, node), step(np.equal, node, np.inf), step(np.equal, node, -np.inf)
    for test, value in zip(tests, values, strict=True):
        result = if_allowed(choose, node.dtype, test, as_term(value), result)
    return result


def _round(a: Given, decimals: Option = 0, out: Given = None) -> Node:
    x = _native_floats(a)
    if out is not None or type(decimals) is not int or abs(decimals) > 22:
        raise Declined("no kernel takes its out= or decimals")
    if not decimals:
        return step(np.rint, x)
    if x.ndim > 2:  # NumPy's result is then in C's order or Fortran's, but no other
        check_c_order(x)
    there, back = (np.multiply, np.divide) if decimals > 0 else (np.divide, np.multiply)
    scale = float(10 ** abs(decimals))
    return step(back, step(np.rint, step(there, x, scale)), scale)


def _diff(a: Given, n: Option = 1, axis: Option = -1) -> Node:
    x = _node(a)
    if type(n) is not int or not 1 <= n <= 4 or not x.shape:
        raise Declined("only the first four differences of an array have a kernel")
    before = (slice(None),) * if_allowed(axis_index, axis, x.ndim)
    x = prepare(x, n_reads=n + 1)
    for _ in range(n):
        later, earlier = (index(x, (*before, part)) for part in (slice(1, None), slice(-1)))
        x = step(np.not_equal if x.dtype.kind == "b" else np.subtract, later, earlier)
    return x


def _digitize(x: Given, bins: Given, right: Option = False) -> Node:
    node, edges = _node(x), evaluated(as_array(bins))
    kinds = node.dtype.kind + edges.dtype.kind
    if not set(kinds) <= set("iuf") or edges.ndim != 1 or not len(edges) or not node.shape:
        raise Declined("only that of real numbers, in a vector of bins, has a kernel")
    if not pays_to_bin(len(edges), node):
        raise Declined("preparing its bins would cost more than searching among them")
    check_c_order(node)
    if "f" not in kinds and np.result_type(node.dtype, edges.dtype).kind == "f":
        edges = edges.astype(FLOAT64)  # as NumPy rounds integers of both signs
    is_rising = bool((edges[1:] >= edges[:-1]).all())
    if np.isnan(edges[0]) or not (is_rising or (edges[1:] <= edges[:-1]).all()):
        raise Declined("its bins are out of order")
    starts = np.array(edges if is_rising else edges[::-1], native(edges.dtype))
    below = place_among(starts, np.array(np.inf), bool(right), node)
    if node.dtype.kind == "f":
        below = choose(below.dtype, step(np.isnan, node), len(edges) - 1, below)
    places = step(np.add, below, 1) if is_rising else step(np.subtract, len(edges) - 1, below)
    return in_dtype(places, INT64)


def _astype(x: Given, /, dtype: Option, *, copy: Option = True) -> Reply:
    node, asked = _node(x), if_allowed(np.dtype, dtype)
    is_plain = (
        asked.isnative
        and asked.metadata is None
        and asked.char == canonical(asked).char
        and node.dtype.kind not in "cmM"
    )
    if not (is_plain and asked.kind not in "mM" and has_kernel_cast(node.dtype, asked)):
        raise Declined(f"the cast from {node.dtype} to {asked} has no kernel")
    if not copy and node.dtype == asked:
        raise Declined("it changes nothing")
    _check_not_repeated(node)
    return _as_an_array(cast(node, asked))


_per_item = partial(Record, n_deferrable=1, is_per_item=True)
_cast = partial(_per_item, keeps_subclass=True)
_in_table = partial(_per_item, takes_tables=True, follows_order=False)

_COMPARES = Meaning(Use.EQUAL, mixes_values=True)
_COMPARES_PAIRS = _COMPARES._replace(pairs_items=True)
_CLIPS = CHOOSES._replace(use=Use.EXTREME)

RECORDS: dict[object, Record] = {
    np.where: Record(_where, CHOOSES._replace(mask_at=0), n_deferrable=3),
    np.select: Record(_select, CHOOSES._replace(mask_at=0), n_deferrable=3),
    np.isclose: Record(_isclose, _COMPARES_PAIRS, n_deferrable=2),
    np.allclose: Record(_allclose, _COMPARES_PAIRS),
    np.array_equal: Record(_array_equal, _COMPARES),
    np.isin: _in_table(_isin, _COMPARES),
    np.clip: _per_item(_clip, _CLIPS, LIGHT, n_deferrable=3),
    "clip": _per_item(_clip_method, _CLIPS, LIGHT, n_deferrable=3),
    np.nan_to_num: _cast(_nan_to_num, overwrites_with=(1, "copy")),
    **dict.fromkeys((np.round, np.around, "round"), _cast(_round)),
    np.diff: Record(_diff, ADDS, LIGHT, follows_order=False),
    np.digitize: _in_table(_digitize),
    **dict.fromkeys((np.astype, "astype"), _cast(_astype, pays_from=LIGHT)),
}
