"""Storing an expression as NumPy would: a ufunc with `out=`, `np.copyto` and `np.putmask`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._arrays.output import is_same_view, overlap
from .._errors import Declined
from .._graph.building import Operand
from .._graph.casts import has_kernel_cast, in_dtype
from .._graph.nodes import Node, leaf
from .._kernels.types import Array
from .._plan.executor import run_now
from .._plan.sources import guarded, sparse_flags, write
from .._rules.dtypes import native
from .given import (
    Given,
    Option,
    as_array,
    as_mask,
    as_target,
    as_term,
    check_fits,
    if_allowed,
    step,
)
from .records import CHOOSES, Record


def _write(values: Node, target: Array, mask: Operand | None) -> None:
    flags = None
    if mask is not None:
        values, flags = guarded(values, mask), sparse_flags(mask, target)
    write(values, target, flags, mask if flags is None else flags)


def store(values: Node, out: Given, where: Given = True, casting: Option = "same_kind") -> Array:
    out, view = as_target(out)
    dtype = native(view.dtype)
    check_fits(values.shape, view.shape)
    if casting not in ("same_kind", "unsafe") or not np.can_cast(values.dtype, dtype, casting):
        raise Declined(f"casting={casting!r} from {values.dtype} to {dtype} has no kernel")
    if values.needs_numpy or not has_kernel_cast(values.dtype, dtype):
        raise Declined("NumPy computes it either way, and needs no temporary for that")
    if values.dtype.kind == "c" != dtype.kind:
        raise Declined("NumPy warns that it drops the imaginary parts")
    mask = as_mask(where, view.shape)
    flags = mask.array if type(mask) is Node else mask
    if type(flags) is np.ndarray and overlap(flags, view) and not is_same_view(flags, view):
        raise Declined("NumPy may read this mask while it writes over it")
    run_now("write", _write, in_dtype(values, dtype), view, mask)
    return out


def _call(
    ufunc: np.ufunc, /, *inputs: Given, out: tuple[Given, ...] = (), where: Given = True,
    casting: Option = "same_kind",
) -> Array:  # fmt: skip
    if len(out) != 1 or ufunc.signature is not None:
        raise Declined("only a ufunc with one result takes options on the kernels, with out=")
    terms = list(map(as_term, inputs))
    if any(isinstance(term, Node) for term in terms):
        return store(step(ufunc, *terms), out[0], where, casting)
    return store(leaf(np.asarray(if_allowed(ufunc, *terms))), out[0], where, casting)


def as_stored(value: Given, dst: Given, put: Callable[[Array], object]) -> Node:
    """A scalar becomes what NumPy would store, which `put` shows on an array of one item."""
    term = as_term(value)
    if isinstance(term, Node):
        return term
    item = np.zeros((), as_target(dst)[1].dtype)
    if_allowed(put, item)
    return leaf(item)


def _copyto(dst: Given, src: Any, casting: Option = "same_kind", where: Given = True) -> None:
    store(as_stored(src, dst, lambda item: np.copyto(item, src, casting)), dst, where, casting)


def _putmask(a: Given, /, mask: Given, values: Any) -> None:
    view = as_target(a)[1]
    stored, cond = as_stored(values, a, lambda item: np.putmask(item, True, values)), as_array(mask)
    if cond.shape != view.shape or stored.shape not in ((), view.shape):
        raise Declined("its mask or values are flattened and repeated")
    if not np.can_cast(stored.dtype, view.dtype):
        raise Declined(f"NumPy does not cast {stored.dtype} to {view.dtype} here")
    store(stored, a, cond)


RECORDS: dict[object, Record] = {
    "__call__": Record(_call),
    np.copyto: Record(_copyto, CHOOSES, writes=(0, "dst")),
    np.putmask: Record(_putmask, CHOOSES._replace(mask_at=1), writes=(0, "a")),
}
