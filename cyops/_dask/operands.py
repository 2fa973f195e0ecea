"""Takes in the array arguments of a call, and derives its token from them."""

from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import dask.array as da
import numpy as np
from dask.tokenize import tokenize

from .._arrays.foreign import check_unmasked, is_dask_array
from .._arrays.intake import as_array
from .._arrays.output import snapshot, unrepeated
from .._expr.comparisons import Step
from .._expr.conditions import Condition, Lazy, condition_of
from .._rules.spec import Array

AnyArray: TypeAlias = Array | da.Array
Operand: TypeAlias = AnyArray | Condition


def replace_operands(
    steps: Iterable[Step], kind: type | tuple[type, ...], replace: Callable[[Any], Any]
) -> list[Step]:
    """The steps with each operand of that kind replaced, once however often it occurs."""
    replacements: dict[int, Any] = {}

    def replaced(operand: Any) -> Any:
        if not isinstance(operand, kind):
            return operand
        if id(operand) not in replacements:
            replacements[id(operand)] = replace(operand)
        return replacements[id(operand)]

    return [(code, replaced(left), replaced(right), dtype) for code, left, right, dtype in steps]


def replace_arrays(cond: Condition, replace: Callable[[AnyArray], Any]) -> list[Step]:
    return replace_operands(cond._steps, (np.ndarray, da.Array), replace)


def _admit(array: AnyArray) -> AnyArray:
    if isinstance(array, da.Array):
        check_unmasked(array._meta)
        return array
    # The caller may change the array before the graph runs, which its token would not reflect.
    return snapshot(array)


def as_operand(value: Any) -> Operand:
    if type(value) is Condition:
        steps = replace_arrays(value, _admit)
        return condition_of(steps, value._shape, value._over_dask, value._depth)
    if type(value) is Lazy:
        value = value._array
    return _admit(value if is_dask_array(value) else as_array(value))


def _identity(operand: Operand) -> Any:
    if isinstance(operand, Condition):
        return replace_arrays(operand, _identity)
    if isinstance(operand, da.Array):
        # compute_chunk_sizes() changes the chunks and keeps the name.
        return tokenize(operand.name, operand.chunks)
    # Dask hashes in memory order, so it cannot tell a matrix from its transpose.
    items = unrepeated(operand)
    # It also joins an object array's strings with dashes, so ["a-b", "c"] equals ["a", "b-c"].
    content = items.ravel().tolist() if items.dtype.hasobject else items.ravel()
    return tokenize(content, str(items.dtype), items.shape, operand.shape)


def token_of(operands: Iterable[Operand], *options: Any) -> str:
    return tokenize([_identity(operand) for operand in operands], options)
