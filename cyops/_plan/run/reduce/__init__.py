"""The routes of a reduction, and the choice among them.

A route reduces whole lanes at once. For data that is never in one place it also works in parts:
it folds each into states, merges those in the order of their items, and finishes the result.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from ...._graph.building import Operand
from ...._rules.dtypes import has_nan
from ...._rules.reductions import RANKS, TRUTHS, Request, runs_on_kernels, within_reason
from .bits import OfBools, OnBits
from .few_rows import OfFewRows, has_few_rows
from .groups import is_true, likely_count, with_groups
from .kernels import OnKernels
from .ranks import Ranked
from .route import Route


def route_for(request: Request) -> Route:
    first, dtype = request.reduction.statistics[0], request.values_dtype
    if first in RANKS:
        return Ranked(request)
    if first in TRUTHS and not request.groups:
        return OnBits(request)
    if has_few_rows(request):
        return OfFewRows(request)
    if first in TRUTHS or runs_on_kernels(request.reduction, dtype):
        return OfBools(request) if dtype.kind == "b" and not request.groups else OnKernels(request)
    from .in_numpy import InNumPy

    return InNumPy(request)


def _guess(request: Request, x: Operand, where: Operand | None, key: Operand) -> int:
    """A likely number of groups, or 0. Only a kernel that meets every label can confirm it."""
    if request.reduction.statistics[0] in TRUTHS:
        meets_all = is_true(x)
    else:
        meets_all = where is None and not (request.omits_nan and has_nan(x.dtype))
    is_joint = math.prod(key.shape) == math.prod(request.joint_shape)
    return likely_count(key) if meets_all and is_joint else 0


def _with_groups_found(
    request: Request, x: Operand, where: Operand | None, initial: object, *keys: Operand
) -> object:
    if len(keys) == 1 and (count := _guess(request, x, where, keys[0])):
        with suppress(ValueError):  # for a label beyond the guess
            guessed = route_for(within_reason(request._replace(groups=(count,))))
            return guessed.answer(x, where, initial, *keys)
    return route_for(with_groups(request, keys)).answer(x, where, initial, *keys)


def plan(request: Request) -> Callable[..., object]:
    """A function of x, `where`, `initial` and the keys."""
    if None in request.groups:
        return partial(_with_groups_found, request)
    return route_for(request).answer
