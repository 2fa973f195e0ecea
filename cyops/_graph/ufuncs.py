"""Builds the node of an element-wise ufunc, with the dtypes that NumPy would use."""

from functools import partial
from typing import Any

import numpy as np

from .._kernels.engine.time_units import changes_unit
from .._kernels.types import DType
from .._rules.dtypes import BOOL, FLOAT32, FLOAT64, cached_by_dtypes, canonical, is_kernel_dtype
from .._rules.spec import WEAK_TYPES
from .assembler import Assembler, Value
from .building import Term, as_written, node_of
from .casts import cast, cast_in_numpy, constant_in, emit_cast, has_kernel_cast
from .comparisons import COMPARISONS, compare
from .loops import (
    CLIP,
    LOGICAL,
    Emit,
    cost_of,
    emit_checked_power,
    emit_scalar_clip,
    emit_scalar_power,
    emitter_for,
    time_sums_may_fail,
)
from .nodes import Node, Step, typed

# NumPy's loops for these give other bits if all arguments but the first are scalars.
_WITH_SCALARS: dict[np.ufunc, Emit] = {np.power: emit_scalar_power, CLIP: emit_scalar_clip}
_COMPLEX_COST = 4  # times that of a real step


def _kind_of(operand: Any) -> DType | type:
    """What NumPy promotes by: a dtype, or the type of a Python number."""
    return type(operand) if type(operand) in WEAK_TYPES else operand.dtype


@cached_by_dtypes
def _resolve(ufunc: np.ufunc, *kinds: DType | type) -> tuple[tuple[DType, ...], Emit | None]:
    """The dtypes of NumPy's loop, and how a kernel runs it, if one can."""
    dtypes = [kind for kind in kinds if not isinstance(kind, type)]
    try:
        loop = tuple(map(canonical, ufunc.resolve_dtypes((*kinds, None))))
    except TypeError:
        names = " and ".join(getattr(kind, "__name__", None) or str(kind) for kind in kinds)
        raise TypeError(f"{ufunc.__name__} does not apply to dtype {names}") from None
    if not all(map(is_kernel_dtype, (*dtypes, *loop))):
        return loop, None
    if ufunc in LOGICAL:
        loop = (BOOL,) * len(loop)
    casts = zip(kinds, loop, strict=False)
    if all(isinstance(kind, type) or has_kernel_cast(kind, dtype) for kind, dtype in casts):
        return loop, emitter_for(ufunc, loop)
    return loop, None


def _emit_in_loop(emit: Emit, loop: tuple[DType, ...], code: Assembler, *values: Value) -> Value:
    return emit(code, *map(partial(emit_cast, code), values, loop))


@cached_by_dtypes
def _kernel_step(ufunc: np.ufunc, emit: Emit, loop: tuple[DType, ...], *dtypes: DType) -> Step:
    changes_units = any(map(changes_unit, dtypes, loop))
    may_fail = changes_units or emit is emit_checked_power
    may_fail |= ufunc in (np.add, np.subtract) and loop[-1].kind in "mM" and time_sums_may_fail()
    build = partial(_build, ufunc, has_scalars=emit in _WITH_SCALARS.values())
    emit, compute = partial(_emit_in_loop, emit, loop), None if changes_units else ufunc
    cost = cost_of(ufunc) * (_COMPLEX_COST if loop[0].kind == "c" else 1)
    skips = ufunc in (np.bitwise_and, np.logical_and) and loop[-1] == BOOL
    return Step(
        ufunc.__name__, loop[-1], build, emit, compute, cost=cost, may_fail=may_fail, skips=skips
    )


def _for_numpy(operand: Any, dtype: DType) -> Node:
    """Change a time's unit beforehand, as NumPy might wrap it."""
    if isinstance(operand, Node):
        return cast(operand, dtype) if changes_unit(operand.dtype, dtype) else operand
    is_other_time = type(operand) not in WEAK_TYPES and changes_unit(operand.dtype, dtype)
    if is_other_time and constant_in(operand, dtype).dtype != dtype:
        raise OverflowError(f"{operand} does not fit {dtype}")
    return as_written(operand)


def _is_single(node: Node) -> bool:
    return all(extent == 1 for extent in node.shape)


def _as_loaded(scalar: Node, dtype: DType) -> Node:
    """The loop must find a scalar in memory, and not in a strip."""
    is_ready = scalar.dtype == dtype and (scalar.step is None or scalar.step.emit is None)
    return scalar if is_ready else cast_in_numpy(scalar, dtype)


def _may_be_negative(exponent: Node) -> bool:
    return exponent.dtype.kind == "i" if exponent.literal is None else bool(exponent.literal < 0)


def _build(ufunc: np.ufunc, *operands: Term, has_scalars: bool | None = None) -> Node:
    """A block of Dask is told whether the step `has_scalars`, as it may have one item by chance."""
    if ufunc in COMPARISONS:
        return compare(ufunc, *operands)
    loop, emit = _resolve(ufunc, *map(_kind_of, operands))
    if emit is None:
        may_fail = any(dtype.kind in "OSUTmM" for dtype in loop)
        build = partial(_build, ufunc)
        step = Step(ufunc.__name__, loop[-1], build, None, ufunc, may_fail=may_fail)
        return node_of(step, *map(_for_numpy, operands, loop))
    arguments = [
        operand if isinstance(operand, Node) else constant_in(operand, dtype)
        for operand, dtype in zip(operands, loop, strict=False)
    ]
    first, *others = arguments
    if ufunc in _WITH_SCALARS and loop[0] in (FLOAT32, FLOAT64):
        if has_scalars is None:
            has_scalars = all(
                not x.shape or (_is_single(x) and not _is_single(first)) for x in others
            )
        if has_scalars:
            emit, arguments[1:] = _WITH_SCALARS[ufunc], [_as_loaded(x, loop[0]) for x in others]
    elif ufunc is np.power and loop[1].kind == "i" and _may_be_negative(others[0]):
        emit = emit_checked_power
    step = _kernel_step(ufunc, emit, loop, *[argument.dtype for argument in arguments])
    return node_of(step, *arguments)


# Takes a ufunc and its operands, which are nodes and scalars, and at least one node.
apply = partial(typed, _build, node_of)
