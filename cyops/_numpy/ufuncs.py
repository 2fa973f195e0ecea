"""A ufunc's call with `out=`, and its reductions."""

from typing import Any, NamedTuple

import numpy as np

from .._expr import table
from .._expr.casts import cast
from .._expr.choices import choose
from .._expr.lazy import Expression, lazy
from .._expr.nodes import Node, as_node
from .._expr.operands import take
from .._expr.sources import write
from .._rules.dtypes import is_kernel_dtype, native
from .._rules.spec import Array
from . import reductions
from .arguments import as_array, as_mask, as_operand, as_out, check_fits
from .handlers import Declined, declining

_EXTREMES: dict[np.ufunc, tuple[str, str]] = {
    np.minimum: ("min", "propagate"),
    np.maximum: ("max", "propagate"),
    np.fmin: ("min", "omit"),
    np.fmax: ("max", "omit"),
}
_TRUTHS: dict[np.ufunc, str] = {np.logical_or: "any", np.logical_and: "all"}


class Assignment(NamedTuple):
    """A write that is checked and ready.

    It runs outside `declining`: after an error half-way, NumPy would read what was written.
    """

    values: Node
    view: Array
    out: Any

    def run(self) -> Any:
        write(self.values, self.view)
        return self.out


def as_target(out: Any) -> tuple[Any, Any]:
    """An `out` as it is returned, and wrapped. A bare `lazy(x)` stands for x."""
    if isinstance(out, Expression) and out._node.step is None:
        out = np.asarray(as_array(out))
    return out, lazy(as_out(out))


def assignment(
    values: Any, out: Any, target: Any, where: Any = True, casting: Any = "same_kind"
) -> Assignment:
    """Prepare to store an expression as a ufunc stores its result."""
    node, old = values._node, target._node
    dtype = native(old.dtype)
    check_fits(node.shape, old.shape)
    if not (is_kernel_dtype(dtype) and casting in ("same_kind", "unsafe")):
        raise Declined
    if node.dtype != dtype:
        if not np.can_cast(node.dtype, dtype, casting):
            raise Declined
        node = cast(node, dtype)
    mask = as_mask(where, old.shape)
    if mask is not None:
        node = choose(dtype, as_node(take(mask)[0]), node, old)
    return Assignment(node, old.operands[0], out)


@declining
def _prepare_call(ufunc: np.ufunc, *inputs: Any, out: tuple[Any, ...], **options: Any) -> Any:
    if ufunc.nout != 1 or ufunc.signature is not None:
        raise Declined
    result, target = as_target(out[0])
    # With one view for both, `write` need not ask whether an input overlaps `out`.
    values = ufunc(*[target if each is out[0] else as_operand(each) for each in inputs])
    if not isinstance(values, Expression):  # all inputs are scalars
        values = lazy(values)
    elif values._node.step is None or values._node.step.emit is None:
        raise Declined  # NumPy computes it either way, and needs no temporary for that
    return assignment(values, result, target, **options)


def _call(ufunc: np.ufunc, *inputs: Any, **options: Any) -> Any:
    prepared = _prepare_call(ufunc, *inputs, **options)
    return prepared if prepared is NotImplemented else prepared.run()


def _reduce(
    ufunc: np.ufunc,
    array: Any,
    axis: Any = 0,
    dtype: Any = None,
    out: tuple[Any, ...] = (None,),
    **options: Any,
) -> Any:
    if ufunc is np.add:
        return reductions.total("propagate", array, axis, dtype, *out, **options)
    if ufunc in _EXTREMES and dtype is None:
        return reductions.extreme(*_EXTREMES[ufunc], array, axis, *out, **options)
    if ufunc in _TRUTHS:
        return reductions.truth(_TRUTHS[ufunc], array, axis, dtype, *out, **options)
    raise Declined


table.UFUNC_METHODS["__call__"] = _call
table.UFUNC_METHODS["reduce"] = declining(_reduce)
