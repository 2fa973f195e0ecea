"""What building and lowering would decide in the commonest cases, found by one lookup.

Without these, building `lazy(x) > 0` would take longer than counting a small array.
"""

from collections.abc import Hashable
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy import asarray, ndarray

from .._rules.dtypes import BOOL, integer_range, is_kernel_dtype
from .._rules.spec import WEAK_TYPES, Array, DType, Shape
from .calls import BITWISE
from .choices import form_of_choice
from .lowering import key_of
from .nodes import Constant, Form, Node, Operand, Scalar, Step, array_form, common_shape
from .sources import Compiled
from .ufuncs import apply, raise_to

# The scalars that `beside_number` takes.
NUMBER_TYPES = frozenset({int, float, *(np.dtype(code).type for code in "bhilqBHILQefd")})
NUMPY_TIME_TYPES = frozenset({np.datetime64, np.timedelta64})


class Pattern(NamedTuple):
    """A step on a node and a scalar. Some need no constant, as `** 2` is `square`."""

    step: Step
    form: Form
    constant: Constant | None
    constant_comes_first: bool


def _example(form: Form) -> Node:
    """A node with this form. It has several items, since a single one may be a special case."""
    return Node(None, form, (), (2,), form.dtype, ())


def _mixes_truth_and_bits(ufunc: np.ufunc, *dtypes: DType | None) -> bool:
    """That is an error for a condition, but not for a bool array."""
    return ufunc in BITWISE and len({dtype is BOOL for dtype in dtypes}) > 1


def _try(ufunc: np.ufunc, form: Form, scalar: Scalar, reflected: bool) -> Pattern | None:
    """None if the outcome is an error, or more than one step."""
    example = _example(form)
    operands = (scalar, example) if reflected else (example, scalar)
    try:
        node = raise_to(*operands) if ufunc is np.power else apply(ufunc, *operands)
    except (TypeError, OverflowError):
        return None
    if (
        node.step is None
        or node.step.emit is None
        or _mixes_truth_and_bits(ufunc, form.dtype, None)
    ):
        return None
    match [each for each in node.arguments if each is not example]:
        case []:
            return Pattern(node.step, node.form, None, False)
        case [Constant() as constant] if len(node.arguments) == 2:
            return Pattern(node.step, node.form, constant, constant is node.arguments[0])
    return None


@lru_cache(maxsize=4096)
def _for_any_number(
    ufunc: np.ufunc, form: Form, kind: type, reflected: bool
) -> tuple[Pattern, float, float] | None:
    """The pattern for 1, and the range of numbers that differ from it only in their constant."""
    pattern = None if ufunc is np.power else _try(ufunc, form, kind(1), reflected)
    if pattern is None or pattern.constant is None:
        return None
    dtype = pattern.constant.dtype
    if dtype.kind in "iu" and (kind is int or (issubclass(kind, np.integer) and dtype == kind)):
        return pattern, *integer_range(dtype)
    if dtype.kind == "f" and (kind in WEAK_TYPES or dtype == kind):
        largest = (float if kind is int else kind)(np.finfo(dtype).max)
        return pattern, -largest, largest
    return None


@lru_cache(maxsize=4096, typed=True)
def beside_number(
    ufunc: np.ufunc, form: Form, number: Scalar, reflected: bool, zero: str | Literal[False]
) -> Pattern | None:
    """`zero` spells out a number that is zero, since the cache takes -0.0 for 0.0."""
    kind: type = type(number)
    usual = _for_any_number(ufunc, form, kind, reflected)
    if usual is None or not usual[1] <= number <= usual[2]:
        return _try(ufunc, form, number, reflected)
    step, result, one, comes_first = usual[0]
    assert one is not None
    return Pattern(
        step, result, Constant(number, asarray(number, one.dtype), one.form), comes_first
    )


@lru_cache(maxsize=1024)
def beside_time(
    ufunc: np.ufunc, form: Form, dtype: DType, ticks: bytes, reflected: bool
) -> Pattern | None:
    """The time comes in parts, since equal ones may differ in their units."""
    return _try(ufunc, form, np.frombuffer(ticks, dtype)[0], reflected)


@lru_cache(maxsize=4096)
def between(ufunc: np.ufunc, *forms: Form) -> tuple[Step, Form] | None:
    """None where the outcome depends on more than the forms, or is an error."""
    dtypes = [form.dtype for form in forms]
    if ufunc is np.power or not all(map(is_kernel_dtype, dtypes)):
        return None
    examples = tuple(map(_example, forms))
    try:
        node = apply(ufunc, *examples)
    except (TypeError, OverflowError):
        return None
    is_one_step = node.arguments == examples and not _mixes_truth_and_bits(ufunc, *dtypes)
    return (node.step, node.form) if node.step and is_one_step else None


@lru_cache(maxsize=256)
def shape_between(first: Shape, second: Shape) -> Shape | None:
    try:
        return common_shape(first, second)
    except ValueError:
        return None


@lru_cache(maxsize=256)
def _programs_of_choice(dtype: DType, *dtypes: DType) -> dict[Hashable, Any]:
    return form_of_choice(dtype, *map(array_form, dtypes)).programs


def known_choice(
    dtype: DType, cond: Operand, hit: Operand, miss: Operand, shape: Shape
) -> Compiled | None:
    """The source of `choose`, if such a choice has been lowered before."""
    if type(cond) is type(hit) is type(miss) is ndarray:
        known = _programs_of_choice(dtype, cond.dtype, hit.dtype, miss.dtype).get("values")
        return known and (known[0], (cond, hit, miss, *known[1]), shape)
    forms: list[Form] = []
    operands: tuple[Array, ...] = ()
    for each in (cond, hit, miss):
        if isinstance(each, ndarray):
            forms.append(array_form(each.dtype))
            operands += (each,)
        else:
            forms.append(each.form)
            operands += each.operands
    programs = form_of_choice(dtype, *forms).programs
    assembled = programs.get("values") or programs.get(key_of("values", operands))
    return None if assembled is None else (assembled[0], operands + assembled[1], shape)
