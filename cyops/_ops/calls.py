"""The one path of every call: take the arrays in, apply the rule, and choose who runs it."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .._arrays.checks import aligned, check, check_units, relabelled
from .._arrays.facts import Facts, box
from .._arrays.intake import describe_stored, read
from .._arrays.output import writable
from .._errors import NAMED_ERRORS, name_error
from .._graph.building import Operand
from .._graph.nodes import Handle, absent_leaf, plan_call
from .._rules.arguments import check_out
from .._rules.dtypes import KERNEL_DTYPES
from .._rules.spec import WEAK_TYPES, ArraySpec, Use
from .keeping import is_read_harmlessly, kept
from .operands import boxed, pair, take

# After intake: arrays, nodes, Python numbers, and None for what was left out.
Operands: TypeAlias = tuple[object, ...]
# As the caller gave them, for the rule to check.
Options: TypeAlias = tuple[object, ...]

_PAIRED = (Use.CHOOSE, Use.STORE)
_OBJECT = np.dtype(object)


class Asked(NamedTuple):
    """A first argument by which `infer` asks an op for the spec of its result."""

    value: object


class Plan(NamedTuple):
    request: Any  # the record that the rule gives, with a shape and a dtype, or several
    run: Callable[..., object]  # takes the operands, and perhaps `out`


class Intake(NamedTuple):
    operands: Operands
    options: Options
    facts: list[Facts | None]  # of each operand


def take_for(value: object, use: Use, reads: bool) -> tuple[Operand, Facts | None]:
    """One array, in the form that suits the use: for ORDER, that may be its ranks."""
    stored = (
        None if reads else (value, None) if isinstance(value, ArraySpec) else describe_stored(value)
    )
    if stored is not None:
        return absent_leaf(None, stored[0].shape, stored[0].dtype), stored[1]
    operand, facts = take(value)
    if facts is None or use in _PAIRED:
        return operand, facts
    if use is Use.ORDER and facts.ranks is not None and (facts.rounded or facts.own_order):
        operand, facts = facts.ranks(), facts._replace(rounded=False, own_order="")
    check(use, facts)
    return operand, facts


class Definition:
    """What makes an op. The arguments that it uses as arrays come first, and then the options."""

    def __init__(
        self,
        name: str,
        rule: Callable[..., object],
        run: Callable[..., object],
        *uses: Use,
        last_is_optional: bool = False,
        synonyms: tuple[str, ...] = (),
        dtypes: tuple[str, ...] = KERNEL_DTYPES,
    ) -> None:
        self.name, self.rule, self.run, self.uses = name, rule, run, uses
        self.last_is_optional, self.synonyms, self.dtypes = last_is_optional, synonyms, dtypes

    def take_in(self, arrays: Sequence[object], options: Options, reads: bool) -> Intake:
        """Read the containers, unless their facts forbid their uses."""
        is_absent = self.last_is_optional and arrays[-1] is None
        uses = (Use.COPY,) if is_absent else self.uses
        taken: list[tuple[Any, Facts | None]] = [
            (value, None)
            if at and use in _PAIRED and type(value) in WEAK_TYPES
            else take_for(value, use, reads)
            for at, (value, use) in enumerate(zip(arrays, uses, strict=False))
        ]
        if uses[-1] in _PAIRED:
            *both, facts = pair(uses[-1], *taken[-2], *taken[-1])
            taken[-2:] = [(operand, facts) for operand in both]
        operands = [
            _boxed(operand, facts, reads) if use in (Use.COPY, *_PAIRED) else operand
            for (operand, facts), use in zip(taken, uses, strict=True)
        ]
        return Intake((*operands, *[None] * is_absent), options, [facts for _, facts in taken])

    def plan(self, operands: Operands, options: Options) -> Plan:
        request = self.rule(*operands, *options)
        return Plan(request, partial(self.run, request))

    def call(self, arrays: tuple[object, ...], options: Options, out: object) -> object:
        """The whole path, for a call that the compiled `call` finds no plan for."""
        if type(arrays[0]) is Asked:
            arrays = (arrays[0].value, *arrays[1:])
            return _specs(self, *check_call(self, arrays, options, reads=False), out)
        return run_call(self, *check_call(self, arrays, options), out)

    def name_error(self, error: Exception) -> None:
        if isinstance(error, NAMED_ERRORS):
            name_error(self.name, error)


def _boxed(operand: Operand | complex, facts: Facts | None, reads: bool) -> Operand | complex:
    if reads or facts is None or not facts.boxed or isinstance(operand, int | float | complex):
        return boxed(operand, facts)
    return absent_leaf(None, operand.shape, _OBJECT)


def check_call(
    op: Definition, arrays: Sequence[object], options: Options, reads: bool = True
) -> tuple[Plan, Intake]:
    """Raise whatever the call deserves before any value is read."""
    given: list[Any] = [x for each in arrays for x in (each if type(each) is tuple else [each])]
    if reads and not all(map(is_read_harmlessly, (*given, *options))):
        for expression in (each for each in given if issubclass(type(each), Handle)):
            expression._node = kept(expression._node)
    intake = op.take_in(arrays, options, reads)
    plan = plan_call(op, intake.operands, intake.options)
    labels, *others = intake.facts
    for facts in filter(None, others):
        trailing = (None,) * getattr(plan.request, "trailing", 0)
        labels = aligned(relabelled(facts, facts.axes + trailing), labels)
    return plan, intake


def _to_box(op: Definition, intake: Intake) -> Facts | None:
    """The facts of values that are picked out as times, and given as objects."""
    facts = intake.facts[0]
    return facts if facts and facts.boxed and op.uses[0] in (Use.SELECT, Use.EXTREME) else None


def _check_target(out: object, plan: Plan, intake: Intake) -> None:
    if any(getattr(operand, "over_dask", False) for operand in intake.operands):
        raise TypeError("out does not apply to Dask arrays; write the result with dask.array.store")
    check_out(out, plan.request.shape, plan.request.dtype)
    if type(out) is not np.ndarray and hasattr(out, "unit") and (theirs := read(out)[1]):
        ours = intake.facts[-1]
        if ours is not None and theirs.unit is not None:
            check_units(Use.STORE, ours, out, theirs)


def run_call(op: Definition, plan: Plan, intake: Intake, out: object = None) -> object:
    if out is not None:
        _check_target(out, plan, intake)
        view = writable(out)
        plan.run(*intake.operands, view)
        return out
    if any(getattr(operand, "over_dask", False) for operand in intake.operands):
        from .._dask import build_graph

        return build_graph(op.name, op.run, plan.request, intake.operands)
    result = plan.run(*intake.operands)
    facts = _to_box(op, intake)
    return result if facts is None else box(np.asarray(result), facts)[()]


def _specs(
    op: Definition, plan: Plan, intake: Intake, out: object
) -> ArraySpec | tuple[ArraySpec, ...]:
    if out is not None:
        _check_target(out, plan, intake)
    if isinstance(out, np.ndarray):
        writable(out)
    shape, dtype = plan.request.shape, _OBJECT if _to_box(op, intake) else plan.request.dtype
    if isinstance(shape, list):
        return tuple(ArraySpec(each, dtype) for each in shape)
    if isinstance(dtype, tuple):
        return tuple(ArraySpec(shape, each) for each in dtype)
    return ArraySpec(shape, dtype)
