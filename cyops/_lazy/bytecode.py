"""Follows the result of each step in some code to what takes it, as the bytecode tells.

A formula need not be kept if it is used at once: by an op or a further step, with nothing between
that could write. That depends on what the code's names stand for, so the outcome here is a list of
*needs*, which `uses.py` checks. Any instruction that is not known ends all that was being followed.
"""

import dis
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from types import CodeType
from typing import Any, NamedTuple, TypeAlias


class Name(NamedTuple):
    """Such as `x`, `x.T` or `np.linalg.norm`."""

    load: str  # the kind of instruction: FAST, GLOBAL or NAME
    name: str
    attributes: tuple[str, ...] = ()


class Call(NamedTuple):
    function: Name | None
    method: str  # the last name after a dot, if any
    owner: "Sources"  # of that
    arguments: tuple["Sources", ...]  # those with keywords are last
    keywords: tuple[str, ...]


# What operators, keys and displays have made a value of, apart from constants. None is unknown.
Sources: TypeAlias = frozenset[Name | Call | None]


class Need(Enum):
    LOADS = auto()  # reading a name's attributes runs no code
    PLAIN = auto()  # it is a scalar, a plain array or an expression, or a list of those
    READABLE = auto()  # it is plain, or a container that `lazy` knows
    DICT = auto()
    WRITES_NOTHING = auto()
    MAKES_A_STEP = auto()  # a call has no code between it and the step, as `map` would have
    TAKES = auto()  # a call is done with its arguments when it returns


Needs: TypeAlias = set[tuple[Need, Name | Call | None]]

_UNKNOWN: Sources = frozenset([None])
_IDLE = frozenset({"NOP", "EXTENDED_ARG", "PUSH_NULL", "PRECALL", "KW_NAMES", "LIST_TO_TUPLE"})
_N_OPERANDS = {
    **dict.fromkeys(("UNARY_NEGATIVE", "UNARY_POSITIVE", "UNARY_INVERT"), 1),
    **dict.fromkeys(("BINARY_OP", "COMPARE_OP", "BINARY_SUBSCR"), 2),
    "BINARY_SLICE": 3,
}
# These are all that an expression gives up, or a step that keeps its own result.
_FINAL_ATTRIBUTES = frozenset({"shape", "ndim", "size", "dtype", "T"})


@dataclass(eq=False)
class _Step:
    needs: Needs
    is_taken: bool = False


@dataclass(frozen=True)
class _Value:
    """An item on the stack."""

    sources: Sources = _UNKNOWN
    steps: tuple[_Step, ...] = ()  # whose results it holds
    name: Name | None = None  # if it is no more than that
    attribute: str = ""
    constant: Any = None
    is_result: bool = False  # of its one step, or a method of that
    is_display: bool = False


def _all(need: Need, values: Iterable[_Value]) -> Needs:
    return {(need, source) for value in values for source in value.sources}


def _joined(values: list[_Value]) -> Sources:
    return frozenset().union(*[value.sources for value in values])


@dataclass
class _Stack:
    """The interpreter's, without the NULLs. What lies beneath its items is unknown."""

    items: list[_Value] = field(default_factory=list)
    steps: dict[object, list[_Step]] = field(default_factory=lambda: defaultdict(list))

    def pop(self, count: int) -> list[_Value]:
        return [self.items.pop() if self.items else _Value() for _ in range(count)][::-1]

    def meanwhile(self, needs: Needs) -> None:
        """Something runs while the results on the stack wait."""
        for value in self.items:
            for step in value.steps:
                step.needs |= needs

    def take(self, value: _Value, needs: Needs) -> None:
        for step in value.steps:
            step.needs |= needs
            step.is_taken = True

    def push_step(self, at: dis.Instruction, sources: Sources, needs: Needs) -> None:
        self.steps[at.positions].append(step := _Step(needs))
        self.items.append(_Value(sources, (step,), is_result=True))

    def load(self, kind: str, name: str) -> None:
        self.items.append(_Value(frozenset([found := Name(kind, name)]), name=found))

    def display(self, parts: list[_Value]) -> None:
        steps = sum((part.steps for part in parts), ())
        self.items.append(_Value(_joined(parts), steps, is_display=True))

    def operator(self, at: dis.Instruction, operands: list[_Value]) -> None:
        first, *others = operands
        self.meanwhile(_all(Need.PLAIN, [first]) | _all(Need.READABLE, others))
        if first.is_result:  # and no list, which would pass its items on
            self.take(first, _all(Need.READABLE, others))
        if others and others[-1].is_result:  # whatever code made the first operand is over by now
            self.take(others[-1], _all(Need.PLAIN, [first]))
        # An array of objects could make the step for each of its items, and hold on to the results.
        self.push_step(at, _joined(operands), _all(Need.READABLE, operands))

    def attribute(self, at: dis.Instruction, owner: _Value) -> None:
        if owner.name is not None:
            name = owner.name._replace(attributes=(*owner.name.attributes, at.argval))
            self.meanwhile({(Need.LOADS, name)})
            self.items.append(_Value(frozenset([name]), name=name, attribute=at.argval))
            return
        self.meanwhile(_all(Need.PLAIN, [owner]))
        if at.argval in _FINAL_ATTRIBUTES and owner.is_result:
            self.take(owner, set())
            self.push_step(at, owner.sources, set())
        else:
            is_method = owner.is_result and not owner.attribute and at.argval[0] != "_"
            steps = owner.steps if is_method else ()
            self.items.append(replace(owner, steps=steps, attribute=at.argval))

    def call(self, at: dis.Instruction, values: list[_Value], keywords: tuple[str, ...]) -> None:
        callee, *arguments = values
        sources = tuple(each.sources for each in arguments)
        call = Call(callee.name, callee.attribute, callee.sources, sources, keywords)
        self.meanwhile({(Need.WRITES_NOTHING, call)})
        if callee.attribute:
            self.take(callee, _all(Need.READABLE, arguments))
        for argument in arguments:
            self.take(argument, {(Need.TAKES, call)})
        self.push_step(at, frozenset([call]), {(Need.MAKES_A_STEP, call)})

    def run(self, at: dis.Instruction, before: list[dis.Instruction], code: CodeType) -> None:
        name, count = at.opname, at.arg or 0
        if name in ("LOAD_CONST", "LOAD_SMALL_INT"):
            self.items.append(_Value(frozenset(), constant=at.argval))
        elif name.startswith("LOAD_FAST") or name == "LOAD_DEREF":
            for variable in at.argval if type(at.argval) is tuple else [at.argval]:
                self.load("FAST", variable)
        elif name == "STORE_FAST_LOAD_FAST":
            self.items.clear()
            self.load("FAST", at.argval[1])
        elif name in ("LOAD_GLOBAL", "LOAD_NAME"):
            self.load(name.removeprefix("LOAD_"), at.argval)
        elif name in ("LOAD_ATTR", "LOAD_METHOD"):
            self.attribute(at, *self.pop(1))
        elif name in _N_OPERANDS or at.argrepr == "INTRINSIC_UNARY_POSITIVE":
            self.operator(at, self.pop(_N_OPERANDS.get(name, 1)))
        elif name in ("BUILD_TUPLE", "BUILD_LIST", "BUILD_SET", "BUILD_SLICE", "BUILD_MAP"):
            self.display(self.pop(count * (1 + (name == "BUILD_MAP"))))
        elif name == "BUILD_CONST_KEY_MAP":
            self.display(self.pop(count + 1))
        elif name in ("LIST_APPEND", "LIST_EXTEND", "SET_UPDATE", "DICT_MERGE") and count == 1:
            self.display(parts := self.pop(2))
            if name != "LIST_APPEND":
                self.meanwhile(_all(Need.DICT if name == "DICT_MERGE" else Need.PLAIN, parts[1:]))
        elif name == "CALL":
            named = [code.co_consts[each.arg or 0] for each in before if each.opname == "KW_NAMES"]
            self.call(at, self.pop(count + 1), named[0] if named else ())
        elif name == "CALL_KW":
            *values, keywords = self.pop(count + 2)
            self.call(at, values, keywords.constant)
        elif name == "CALL_FUNCTION_EX":
            has_keywords = before[-1].opname != "PUSH_NULL" if at.arg is None else count & 1
            values = self.pop(2 + has_keywords)
            unpacked = _all(Need.PLAIN, [values[1]] * (not values[1].is_display))
            for step in (step for value in values for step in value.steps):
                step.needs |= unpacked
            if values[1].is_result:  # which is unpacked, and so takes no part itself
                values[1] = _Value()
            self.call(at, values, ("**",))
        elif name not in _IDLE and at.argrepr != "INTRINSIC_LIST_TO_TUPLE":
            self.items.clear()


def _steps_in(code: CodeType) -> Iterator[tuple[object, list[_Step]]]:
    stack, before = _Stack(), list[dis.Instruction]()
    for instruction in dis.get_instructions(code):
        if instruction.is_jump_target:
            stack.items.clear()
        stack.run(instruction, before, code)
        if instruction.opname != "EXTENDED_ARG":
            before = [] if instruction.opname == "CALL" else [*before[-1:], instruction]
    yield from stack.steps.items()
    for constant in code.co_consts:
        if type(constant) is CodeType:
            yield from _steps_in(constant)


def needs_by_place(code: CodeType) -> dict[object, Needs]:
    """By their places in the source, for the steps whose results may be used at once."""
    steps: dict[object, list[_Step]] = defaultdict(list)
    for place, found in _steps_in(code):
        steps[place] += found  # the compiler writes some code twice
    return {
        place: set().union(*[step.needs for step in found])
        for place, found in steps.items()
        if all(step.is_taken for step in found)
    }
