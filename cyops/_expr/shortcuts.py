"""What building and lowering would decide in the commonest cases, found by one lookup.

Without these, building `lazy(x) > 0` would take longer than counting a small array.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy import asarray, ndarray

from .._rules.dtypes import integer_range, is_kernel_dtype
from .._rules.spec import WEAK_TYPES, Array, DType, Shape
from .choices import form_of_choice
from .nodes import Constant, Form, Node, Operand, Scalar, Step, array_form
from .sources import Compiled
from .ufuncs import apply, raise_to

# The scalars that `beside_number` takes.
NUMBER_TYPES = frozenset({int, float, *(np.dtype(code).type for code in "bhilqBHILQefd")})


class Pattern(NamedTuple):
    """A step with its form and its constants, which come before or after one other argument."""

    step: Step
    form: Form
    before: tuple[Constant, ...]
    after: tuple[Constant, ...]


def _example(form: Form) -> Node:
    """A node with this form. It has several items, since a single one may be a special case."""
    return Node(None, form, (), (2,), form.dtype, ())


def _try(ufunc: np.ufunc, form: Form, number: Scalar, reflected: bool) -> Pattern | None:
    """None if the outcome is an error, or more than one step."""
    example = _example(form)
    operands = (number, example) if reflected else (example, number)
    try:
        node = raise_to(*operands) if ufunc is np.power else apply(ufunc, *operands)
    except (TypeError, OverflowError):
        return None
    if node.step is None or node.step.emit is None or example not in node.arguments:
        return None
    at = node.arguments.index(example)
    before, after = (
        tuple(each for each in side if type(each) is Constant)
        for side in (node.arguments[:at], node.arguments[at + 1 :])
    )
    is_whole = len(before) + len(after) + 1 == len(node.arguments)
    return Pattern(node.step, node.form, before, after) if is_whole else None


@lru_cache(maxsize=4096)
def _for_any_number(
    ufunc: np.ufunc, form: Form, kind: type, reflected: bool
) -> tuple[Pattern, float, float] | None:
    """The pattern for 1, and the range of numbers that differ from it only in their constant."""
    pattern = None if ufunc is np.power else _try(ufunc, form, kind(1), reflected)
    if pattern is None:
        return None
    (one,) = pattern.before + pattern.after
    if one.dtype.kind in "iu" and kind is int:
        return pattern, *integer_range(one.dtype)
    if one.dtype.kind == "f":
        return pattern, float(np.finfo(one.dtype).min), float(np.finfo(one.dtype).max)
    return None


@lru_cache(maxsize=4096, typed=True)
def beside_number(
    ufunc: np.ufunc, form: Form, number: Scalar, reflected: bool, zero: str
) -> Pattern | None:
    """`zero` spells out a number that is zero, since the cache takes -0.0 for 0.0."""
    kind: type = type(number)
    usual = _for_any_number(ufunc, form, kind, reflected) if kind in WEAK_TYPES else None
    if usual is None or not usual[1] <= number <= usual[2]:
        return _try(ufunc, form, number, reflected)
    step, result, before, after = usual[0]
    one = (before or after)[0]
    constants = (Constant(number, asarray(number, one.dtype), one.form),)
    return Pattern(step, result, before and constants, after and constants)


@lru_cache(maxsize=4096)
def between(ufunc: np.ufunc, *forms: Form) -> tuple[Step, Form] | None:
    """None where the outcome depends on more than the forms, or is an error."""
    if ufunc is np.power or not all(is_kernel_dtype(form.dtype) for form in forms):
        return None
    examples = tuple(map(_example, forms))
    try:
        node = apply(ufunc, *examples)
    except (TypeError, OverflowError):
        return None
    return (node.step, node.form) if node.step and node.arguments == examples else None


def known_choice(
    dtype: DType, cond: Operand, hit: Operand, miss: Operand, shape: Shape
) -> Compiled | None:
    """The source of `choose` between two arrays, if such a choice has been lowered before."""
    if type(hit) is not ndarray or type(miss) is not ndarray:
        return None
    operands: tuple[Array, ...]
    if isinstance(cond, ndarray):
        form, operands = array_form(cond.dtype), (cond, hit, miss)
    else:
        form, operands = cond.form, (*cond.operands, hit, miss)
    assembled = form_of_choice(dtype, form, hit.dtype, miss.dtype).programs.get("values")
    return None if assembled is None else (assembled[0], operands + assembled[1], shape)
