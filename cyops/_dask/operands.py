"""Takes in the array arguments of a call, and derives its token from them."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, TypeAlias

import dask.array as da
import numpy as np
from dask.tokenize import tokenize

from .._arrays.checks import check, check_mask
from .._arrays.facts import Facts, Use
from .._arrays.foreign import check_unmasked
from .._arrays.output import snapshot, unrepeated
from .._expr.nodes import Node, identity_of
from .._expr.operands import boxed, pair, take
from .._expr.recipes import map_arrays, take_apart
from .._ops.registry import Op
from .._rules.spec import WEAK_TYPES, Array

AnyArray: TypeAlias = Array | da.Array
Operand: TypeAlias = AnyArray | Node

_PAIRED_USES = (Use.CHOOSE, Use.STORE)


def _in_result_form(operand: Any, facts: Facts | None) -> Any:
    is_chunked = isinstance(operand, da.Array) or (type(operand) is Node and operand.form.over_dask)
    return operand if is_chunked else boxed(operand, facts)


def take_in(entry: Op, given: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Check the arrays of a call for their uses, and give them and their facts.

    Each becomes an Operand, or stays a number.
    """
    taken = {name: take(given[name], WEAK_TYPES if name in entry._weak else ()) for name in given}
    paired = [name for name in given if entry._arrays[name] in _PAIRED_USES]
    if len(paired) == 2:
        first, second = paired
        *both, facts = pair(entry._arrays[first], *taken[first], *taken[second])
        taken |= {name: (each, facts) for name, each in zip(paired, both, strict=True)}
    if "where" in taken:
        check_mask(taken["where"][1], taken["x"][1])
    operands = {}
    for name, (operand, facts) in taken.items():
        use = entry._arrays[name]
        if name not in paired:
            check(use, facts)
        holds_values = use is Use.COPY or name in paired
        operands[name] = _in_result_form(operand, facts) if holds_values else operand
    return _with_snapshots(operands), {name: facts for name, (_, facts) in taken.items()}


def _with_snapshots(operands: Mapping[str, Any]) -> dict[str, Any]:
    """The caller may change a NumPy array before the graph runs, so copy each distinct one."""
    copies: dict[Hashable, Array] = {}

    def kept(operand: Any) -> Any:
        if type(operand) is Node:
            return map_arrays(operand, kept)
        if isinstance(operand, da.Array):
            check_unmasked(operand._meta)
        if not isinstance(operand, np.ndarray):
            return operand
        key = identity_of(operand)
        if key not in copies:
            copies[key] = snapshot(operand)
        return copies[key]

    return {name: kept(operand) for name, operand in operands.items()}


def _identity(operand: Operand) -> Any:
    if isinstance(operand, Node):
        recipe, arrays = take_apart(operand)
        return tokenize(recipe, list(map(_identity, arrays)))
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
