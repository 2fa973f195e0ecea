"""Builds the node of an element-wise ufunc, with the dtypes that NumPy would use."""

import math
from functools import lru_cache, partial
from typing import Any

import numpy as np

from .._rules.dtypes import BOOL, canonical, is_kernel_dtype
from .._rules.spec import WEAK_TYPES, DType
from .assembler import Assembler, Value
from .casts import cast, cast_in_numpy, changes_unit, constant_in, emit_cast, has_kernel_cast
from .comparisons import COMPARISONS, compare
from .loops import LOGICAL, Emit, emit_checked_power, emitter_for, time_sums_may_fail
from .nodes import Constant, Node, Scalar, Step, as_written, node_of


def _kind_of(operand: Node | Scalar) -> Any:
    """What NumPy promotes by: a dtype, or the type of a Python number."""
    return type(operand) if type(operand) in WEAK_TYPES else operand.dtype


@lru_cache(maxsize=2048)
def _resolve(ufunc: np.ufunc, *kinds: Any) -> tuple[tuple[DType, ...], Emit | None]:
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


@lru_cache(maxsize=2048)
def _kernel_step(ufunc: np.ufunc, emit: Emit, loop: tuple[DType, ...], *dtypes: DType) -> Step:
    may_fail = emit is emit_checked_power or any(map(changes_unit, dtypes, loop))
    may_fail |= ufunc in (np.add, np.subtract) and loop[-1].kind in "mM" and time_sums_may_fail()
    emit = partial(_emit_in_loop, emit, loop)
    return Step(ufunc.__name__, loop[-1], partial(apply, ufunc), emit, may_fail=may_fail)


@lru_cache(maxsize=256)
def _numpy_step(ufunc: np.ufunc, dtype: DType) -> Step:
    return Step(ufunc.__name__, dtype, partial(apply, ufunc), compute=ufunc)


def _for_numpy(operand: Node | Scalar, dtype: DType) -> Node:
    """Change a time's unit beforehand, as NumPy might wrap it."""
    if type(operand) is Node:
        return cast(operand, dtype) if changes_unit(operand.dtype, dtype) else operand
    is_other_time = type(operand) not in WEAK_TYPES and changes_unit(operand.dtype, dtype)
    if is_other_time and constant_in(operand, dtype).dtype != dtype:
        raise OverflowError(f"{operand} does not fit {dtype}")
    return as_written(operand)


def _as_scalar_exponent(exponent: Node, dtype: DType) -> Node:
    """NumPy's loop rounds otherwise for a single exponent, so it must see it as one."""
    is_ready = exponent.dtype == dtype and (exponent.step is None or exponent.step.emit is None)
    if is_ready or None in exponent.shape or math.prod(exponent.shape) != 1:
        return exponent
    return cast_in_numpy(exponent, dtype)


def _may_be_negative(exponent: Node) -> bool:
    return exponent.literal < 0 if type(exponent) is Constant else exponent.dtype.kind == "i"


def apply(ufunc: np.ufunc, *operands: Node | Scalar) -> Node:
    """At least one operand is a node."""
    if ufunc in COMPARISONS:
        return compare(ufunc, *operands)
    loop, emit = _resolve(ufunc, *map(_kind_of, operands))
    if emit is None:
        return node_of(_numpy_step(ufunc, loop[-1]), *map(_for_numpy, operands, loop))
    arguments = [
        operand if type(operand) is Node else constant_in(operand, dtype)
        for operand, dtype in zip(operands, loop, strict=False)
    ]
    if ufunc is np.power and loop[1].kind == "f":
        arguments[1] = _as_scalar_exponent(arguments[1], loop[1])
    elif ufunc is np.power and loop[1].kind == "i" and _may_be_negative(arguments[1]):
        emit = emit_checked_power
    step = _kernel_step(ufunc, emit, loop, *[argument.dtype for argument in arguments])
    return node_of(step, *arguments)


class _Spy(np.ndarray[Any, Any]):
    """Answers an operator with the ufunc that NumPy calls for it, and the dtype that it passes."""

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        return ufunc, inputs[0].dtype


@lru_cache(maxsize=256, typed=True)
def _power_shortcut(dtype: DType, exponent: Scalar) -> tuple[np.ufunc, DType]:
    shortcut: Any = np.empty(0, dtype).view(_Spy) ** exponent
    return shortcut[0], canonical(shortcut[1])


def raise_to(base: Node | Scalar, exponent: Node | Scalar) -> Node:
    """`**`, which for some exponents is square, sqrt or their like, and which depends on NumPy."""
    if type(exponent) is Node or not is_kernel_dtype(base.dtype):
        return apply(np.power, base, exponent)
    ufunc, dtype = _power_shortcut(base.dtype, exponent)
    if ufunc is np.power:
        return apply(ufunc, base, exponent)
    base = base if base.dtype == dtype else cast(base, dtype)
    if ufunc.__name__ == "_ones_like":  # the power of the base itself may keep a signalling NaN
        return apply(np.power, cast(apply(np.isnan, base), dtype), 0)
    return apply(ufunc, base)
