"""Writes the steps of a kernel's program, each distinct one once.

A kernel cannot raise in the middle of a tile. So an error that depends on values travels beside
them as a bool step, true at the elements at fault, until `check` turns it into a FAIL_IF.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .._kernels.produce.operations import Operation
from .._kernels.produce.program import Program
from .._kernels.types import Array, DType
from .._rules.dtypes import BOOL, canonical

Fault: TypeAlias = tuple[type[Exception], str]
# An operation, its result's dtype, the positions of its arguments, and a detail such as a ufunc.
_Instruction: TypeAlias = tuple[Operation, DType, tuple[int, ...], object]


class Value(NamedTuple):
    """The result of a step, and the steps that tell where it is at fault."""

    position: int
    dtype: DType
    faults: Mapping[Fault, int]


class Assembler:
    def __init__(self, n_operands: int) -> None:
        self._steps: list[_Instruction] = []
        self._positions: dict[_Instruction, int] = {}
        self._n_operands = n_operands
        self._constants: dict[tuple[float, DType], int] = {}

    @property
    def constants(self) -> tuple[Array, ...]:
        """The operands that the steps themselves need. They follow the expression's own."""
        return tuple(np.array(value, dtype) for value, dtype in self._constants)

    def load(self, operand: int, dtype: DType) -> Value:
        return self.add(Operation.LOAD, canonical(dtype), detail=operand)

    def constant(self, value: float, dtype: DType) -> Value:
        position = self._constants.setdefault((value, dtype), len(self._constants))
        return self.load(self._n_operands + position, dtype)

    def add(
        self, operation: Operation, dtype: DType, *arguments: Value, detail: object = None
    ) -> Value:
        """A step that is at fault wherever one of its arguments is."""
        positions = tuple([argument.position for argument in arguments])
        faults: dict[Fault, int] = {}
        for argument in arguments:
            for fault, where in argument.faults.items():
                faults[fault] = self._either(faults.get(fault), where)
        return Value(self._put(operation, dtype, positions, detail), dtype, faults)

    def test(self, operation: Operation, *arguments: Value) -> Value:
        return self.add(operation, BOOL, *arguments)

    def call(self, ufunc: np.ufunc, dtype: DType, *arguments: Value) -> Value:
        return self.add(Operation.UFUNC, dtype, *arguments, detail=ufunc)

    def truth(self, value: Value) -> Value:
        return value if value.dtype == BOOL else self.test(Operation.NONZERO, value)

    def always(self, truth: bool) -> Value:
        never = self.test(Operation.NEVER)
        return self.test(Operation.NOT, never) if truth else never

    def choose(self, cond: Value, hit: Value, miss: Value) -> Value:
        """Only the chosen branch's faults count."""
        if miss.faults:
            miss = self._only_where(miss, self.test(Operation.NOT, cond))
        return self.add(Operation.WHERE, hit.dtype, cond, self._only_where(hit, cond), miss)

    def _only_where(self, value: Value, cond: Value) -> Value:
        """The value without its faults outside the condition."""
        faults = {
            fault: self._put(Operation.AND, BOOL, (where, cond.position))
            for fault, where in value.faults.items()
        }
        return value._replace(faults=faults)

    def failing(self, value: Value, where: Value, fault: Fault) -> Value:
        joined = self._either(value.faults.get(fault), where.position)
        return value._replace(faults={**value.faults, fault: joined})

    def check(self, value: Value) -> Value:
        """Raise the value's faults, and give it again in a step after those that raise."""
        if not value.faults:
            return value
        for fault, where in value.faults.items():
            self._put(Operation.FAIL_IF, BOOL, (where,), fault)
        # An output may overwrite an operand, so it must come after all steps that read those.
        self._steps.append(self._steps[value.position])
        return Value(len(self._steps) - 1, value.dtype, {})

    def program(self, *results: Value | None, n_masks: int = 0) -> Program:
        """The steps that may raise, or lead to these outputs, of which the last few are masks."""
        outputs = [None if each is None else each.position for each in results]
        needed = set(outputs)
        for position, (operation, _, arguments, _) in reversed(list(enumerate(self._steps))):
            if position in needed or operation is Operation.FAIL_IF:
                needed.update((position, *arguments))
        steps: list[_Instruction] = []
        moved: dict[int, int] = {}
        for position, (operation, dtype, arguments, detail) in enumerate(self._steps):
            if position in needed:
                moved[position] = len(steps)
                steps.append((operation, dtype, tuple([moved[at] for at in arguments]), detail))
        places: list[Any] = [None if each is None else moved[each] for each in outputs]
        first_mask = len(places) - n_masks
        (condition, values, labels), items = places[:3], places[3:first_mask]
        return Program(steps, condition, values, labels, items, places[first_mask:])

    def _either(self, first: int | None, second: int) -> int:
        if first is None or first == second:
            return second
        return self._put(Operation.OR, BOOL, (first, second))

    def _put(
        self, operation: Operation, dtype: DType, arguments: tuple[int, ...], detail: object = None
    ) -> int:
        step = (operation, dtype, arguments, detail)
        key = (operation, dtype, arguments, id(detail)) if isinstance(detail, np.ndarray) else step
        position = self._positions.setdefault(key, len(self._steps))
        if position == len(self._steps):
            self._steps.append(step)
        return position
