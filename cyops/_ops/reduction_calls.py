"""What a reduction takes in: values that may be missing, a condition, `initial` and the keys."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from .._arrays.checks import check
from .._arrays.facts import Facts
from .._graph.building import Operand, as_node
from .._graph.casts import cast
from .._graph.choices import choose
from .._graph.nodes import Node
from .._graph.ufuncs import apply
from .._plan.run import reduce as run
from .._plan.sources import values_of
from .._rules import reductions as rules
from .._rules.dtypes import INT64
from .._rules.reduction_options import ReduceOptions
from .._rules.spec import WEAK_TYPES, Use
from .calls import Definition, Intake, Operands, Plan, take_for
from .operands import pair

# A mask of the missing items, and the error to raise unless they are omitted.
_Missing: TypeAlias = tuple[Node, TypeError]


def _take_parted(
    value: object, use: Use, reads: bool
) -> tuple[Operand, Facts | None, _Missing | None]:
    """As `take_for`, for a value that may have missing items."""
    try:
        return *take_for(value, use, reads), None
    except TypeError as refusal:
        from .._arrays.readers.missing import part_missing

        if (parted := part_missing(value)) is None:
            raise
        values, facts, is_missing = parted
        check(use, facts)
        operand = values if isinstance(values, np.ndarray) else as_node(values)
        return operand, facts, (as_node(is_missing), refusal)


def _take_key(key: object, reads: bool) -> tuple[Operand, Facts | None]:
    dtype = getattr(key, "dtype", None) if not hasattr(key, "as_py") else None
    kind = str(getattr(key, "type", None) if dtype is None else dtype).lower()
    if kind.startswith(("categor", "dictionary", "enum")):
        raise TypeError(
            "by holds categories, whose values are no positions; pass their codes "
            "(.cat.codes, .to_physical(), .indices)"
        )
    operand, facts, missing = _take_parted(key, Use.EQUAL, reads)
    if missing is None or operand.dtype.kind not in "biu":
        return operand, facts
    labels = as_node(operand)
    if labels.dtype.kind == "b":
        facts = (facts or Facts(type(key).__name__))._replace(n_bins=2)
    elif labels.dtype.kind == "u" and labels.dtype.itemsize == 8:
        labels = apply(np.minimum, labels, 2**63 - 1)
    labels = labels if labels.dtype.kind == "i" else cast(labels, INT64)
    return choose(labels.dtype.newbyteorder("="), missing[0], -1, labels), facts


def _as_keys(by: object) -> tuple[object, ...]:
    def is_array(item: object) -> bool:
        return bool(getattr(item, "shape", ())) or hasattr(item, "null_count")

    if isinstance(by, list) and any(map(is_array, by)):
        raise TypeError("by is a list of arrays; pass several keys as a tuple, or np.stack them")
    if not isinstance(by, tuple):
        return (by,)
    if not by or not all(is_array(key) or isinstance(key, Sequence) for key in by):
        raise TypeError("a tuple in by= must hold keys, each an array; pass labels as a list")
    return by


class ReductionDefinition(Definition):
    """The arrays are x, `where`, `initial` and perhaps `by`. The options are `ReduceOptions`."""

    rule: Callable[..., rules.Request]
    run: Callable[[rules.Request], Callable[..., object]]

    def __init__(self, reduction: rules.Reduction) -> None:
        rule = partial(rules.reduce, reduction)
        super().__init__(
            reduction.name, rule, run.plan, reduction.use, dtypes=reduction.kernel_dtypes
        )
        self.statistics = reduction.statistics

    def take_in(self, arrays: Sequence[object], options: tuple[Any, ...], reads: bool) -> Intake:
        given, cond, initial, *by = arrays
        asked = ReduceOptions(*options)
        x, facts, missing = _take_parted(given, self.uses[0], reads)
        where = where_facts = unknown = None
        if cond is not None:
            where, where_facts, unknown = _take_parted(cond, Use.TRUTH, reads)
        keys = [_take_key(key, reads) for key in _as_keys(*by)] if by else []
        if missing:  # before its mask gives `where` the joint shape
            rules.joint_shape(x, where, *[key for key, _ in keys])
        for is_missing, refusal in filter(None, (missing, unknown)):
            if self.uses[0] is Use.TRUTH:
                raise refusal
            if not (isinstance(asked.nan, str) and asked.nan == "omit"):
                raise TypeError(f'{refusal}, or leave those items out with nan="omit"')
            if where is None or where.dtype.kind == "b":
                is_present = apply(np.logical_not, is_missing)
                where = (
                    is_present
                    if where is None
                    else apply(np.bitwise_and, as_node(where), is_present)
                )
        n_bins = tuple(each.n_bins if each else None for _, each in keys)
        if any(n_bins):
            options = tuple(asked._replace(order=None, n_bins=n_bins))
        operands = (x, where, _take_initial(initial, x, facts), *[key for key, _ in keys])
        return Intake(operands, options, [facts, where_facts, *[each for _, each in keys]])

    def plan(self, operands: Operands, options: tuple[Any, ...]) -> Plan:
        request = self.rule(*operands[:3], operands[3:], ReduceOptions(*options))
        return Plan(request, self.run(request))


def side_by_side(
    name: str, *statistics: rules.Statistic, dtypes: tuple[str, ...]
) -> ReductionDefinition:
    """A reduction that gives a tuple of these statistics, from one pass."""
    record = rules.Reduction(name, statistics, Use.EXTREME, dtypes, lambda *results: results)
    return ReductionDefinition(record)


def _take_initial(initial: object, x: Operand, facts: Facts | None) -> object:
    if initial is None or (facts is None and type(initial) in WEAK_TYPES):
        return initial
    value, own = (
        (initial, None) if type(initial) in WEAK_TYPES else take_for(initial, Use.CHOOSE, True)
    )
    if getattr(value, "over_dask", False):
        raise TypeError("initial must be a scalar in memory; compute it first")
    if facts is not None or own is not None:
        value = pair(Use.EXTREME, x, facts, value, own)[1]
    return values_of(value) if isinstance(value, Node) else value
