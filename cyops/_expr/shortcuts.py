"""What building and lowering would decide in the commonest cases, found by one lookup.

Without these, building `lazy(x) > 0` would take longer than counting a small array.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from .._rules.dtypes import integer_range, is_kernel_dtype
from .._rules.spec import Array, DType, Shape
from .choices import form_of_choice
from .nodes import Constant, Form, Node, Operand, Step, array_form
from .sources import Compiled
from .ufuncs import apply


class BesideNumber(NamedTuple):
    """It holds for any number from `least` to `greatest`, which is cast to `dtype`."""

    step: Step
    form: Form
    number_form: Form
    dtype: DType
    least: float
    greatest: float
    number_first: bool


def _example(form: Form) -> Node:
    """A node with this form. It has several items, since a single one may be a special case."""
    return Node(None, form, (), (2,), form.dtype, ())


@lru_cache(maxsize=4096)
def beside_number(ufunc: np.ufunc, form: Form, kind: type, reflected: bool) -> BesideNumber | None:
    """None where the outcome depends on the number's value, or is an error."""
    if not is_kernel_dtype(form.dtype) or form.dtype.kind in "bmM" or ufunc is np.power:
        return None
    operands = (kind(1), _example(form))
    try:
        node = apply(ufunc, *(operands if reflected else reversed(operands)))
    except TypeError:
        return None
    number_first = type(node.arguments[0]) is Constant
    number = node.arguments[not number_first]
    dtype = number.dtype
    if dtype.kind in "iu" and kind is int:
        bounds: tuple[float, float] = integer_range(dtype)
    elif dtype.kind == "f":
        bounds = float(np.finfo(dtype).min), float(np.finfo(dtype).max)
    else:
        return None
    assert node.step is not None
    return BesideNumber(node.step, node.form, number.form, dtype, *bounds, number_first)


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
