"""Random programs of expressions, views and writes give NumPy's values, or a clear error.

The one write that is left out is an unseen change of a few items in a large array.
"""

import copy
import dataclasses
import operator
import pickle
import random
from typing import Any

import numpy as np
import pytest

import cyops
from cyops import evaluate, lazy


@dataclasses.dataclass(eq=False)
class Variable:
    ours: Any
    plain: np.ndarray
    reads: set  # the variables whose memory it needs
    covers: set  # the arrays of which it reads every item
    is_view: bool = False
    is_sliced: bool = False
    may_raise: bool = False


class Program:
    def __init__(self, seed, side):
        self.random, self.side, self.lines = random.Random(seed), side, []
        rng = np.random.default_rng(seed)
        self.arrays, self.variables = [], []
        for dtype in (float, float, np.int32, bool):
            # Few items are negative or false, so that a write through a mask changes few.
            x = rng.integers(1, 9, (side, side)).astype(dtype)
            x.flat[rng.integers(x.size, size=2)] = -1 if dtype is not bool else False
            array = Variable(x, x.copy(), set(), set())
            self.arrays.append(array)
            self.variables.append(Variable(lazy(x), array.plain, {array}, {array}, is_view=True))

    def pick(self, kinds="fib", test=lambda variable: True):
        fitting = [v for v in self.variables if v.plain.dtype.kind in kinds and test(v)]
        return self.random.choice(fitting)

    def choose(self, *functions):
        function = self.random.choice(functions)
        self.lines.append(f"line {function.__code__.co_firstlineno}")
        return function

    def attempt(self, action, *used):
        """Whether it worked. Only an expression whose operands were written to may fail."""
        try:
            action()
        except RuntimeError as error:
            assert "evaluate" in str(error) and "fuse" in str(error)
            assert any(variable.may_raise for variable in used), "its operands are unchanged"
            return False
        return True

    def define(self, function, *used, is_whole=True):
        def action():
            ours, plain = function(*[v.ours for v in used]), function(*[v.plain for v in used])
            reads = {*used}.union(*(v.reads for v in used))
            covers = set().union(*(v.covers for v in used if is_whole))
            may_raise = any(v.may_raise for v in used)
            self.variables.append(Variable(ours, plain.copy(), reads, covers, may_raise=may_raise))

        self.attempt(action, *used)

    def written(self, target):
        for variable in self.variables:
            variable.may_raise |= target in variable.reads and not variable.is_view

    def compute(self):
        function = self.choose(
            lambda a, b: a + b,
            lambda a, b: np.maximum(a, b) - 1,
            lambda a, b: a.clip(b, 5),
            lambda a, b: a.astype("f4") - b,
            lambda a, b: (a < 0) | (b < 0),
            lambda a, b: a > b,
        )
        self.define(function, self.pick("fi"), self.pick("fi"))

    def combine(self):
        function = self.choose(lambda a, b: a & ~b, lambda a, b: a ^ b)
        self.define(function, self.pick("b"), self.pick("b"))

    def broadcast(self):
        self.define(lambda a, b: a[1] - b[:, 2:3], self.pick("fi"), self.pick("fi"), is_whole=False)

    def duplicate(self):
        function = self.choose(
            lambda a: copy.copy(a),
            lambda a: pickle.loads(pickle.dumps(a)),
            lambda a: a.astype(a.dtype),
        )
        self.define(function, self.pick(), is_whole=False)

    def view(self):
        function = self.choose(lambda a: a.T, lambda a: a[::-1], lambda a: a[..., ::-1])
        old = self.pick()
        new = dataclasses.replace(old, ours=function(old.ours), plain=function(old.plain))
        old.is_sliced = new.is_sliced = True
        self.variables.append(new)

    def write_by_cyops(self):
        target, cond = self.random.choice(self.arrays[:2]), self.pick("b")
        values = self.pick("fi")
        function = self.choose(
            lambda x, c, v: np.copyto(x, v, where=c),
            lambda x, c, v: np.putmask(x, c, 7),
            lambda x, c, v: np.add(v, 1, out=x, where=c),
            lambda x, c, v: np.add(v[0, :1], 1, out=x[3, 2:3], dtype=float),
            lambda x, c, v: np.place(x, c, 6),
            lambda x, c, v: np.add.at(x, (2, slice(1, 2)), v[0, :1]),
            lambda x, c, v: np.max(v[:1, :2], 0, out=x[1, 1:3]),
            lambda x, c, v: v[:1, :2].max(0, out=x[1, 1:3]),
            lambda x, c, v: np.cumsum(v[0, :2], out=x[2, 1:3]),
            lambda x, c, v: np.clip(v[0, :2], 2, 3, out=x[2, 1:3]),
            lambda x, c, v: np.round(v[0, :2] * 1.0, 1, x[2, 1:3]),
            lambda x, c, v: cyops.where(c, 4, x, out=x),
            lambda x, c, v: evaluate(v[1, :2].astype(float), out=x[2, 1:3]),
            lambda x, c, v: cyops.triu(x, 2 - len(x), out=x, fill=3),
        )
        if self.attempt(lambda: function(target.ours, cond.ours, values.ours), cond, values):
            function(target.plain, cond.plain.copy(), values.plain.copy())
            self.written(target)

    def write_in_place(self):
        function = self.random.choice([operator.iand, operator.ior, operator.ixor])
        target, other = self.pick("b", lambda v: v.is_view or not v.is_sliced), self.pick("b")
        if self.attempt(lambda: function(target.ours, other.ours), target, other):
            function(target.plain, other.plain)
            self.written(self.arrays[3] if target.is_view else target)
            if not target.is_view:
                target.reads, target.covers = (
                    (target.reads | other.reads | {other}) - {target},
                    set(),
                )
                target.may_raise |= other.may_raise or target in other.reads

    def write_through_condition(self):
        cond = self.pick("b")
        targets = [array for array in self.arrays[:3] if array in cond.covers]
        if targets:
            target = self.random.choice(targets)
            if self.attempt(lambda: operator.setitem(target.ours, cond.ours, 2), cond):
                target.plain[cond.plain] = 2
                cond.reads, cond.may_raise = set(), False
                self.written(target)

    def write_unseen(self):
        target = self.random.choice(self.arrays[:3])
        key = (1, 2) if target.plain.nbytes <= 8192 else ...
        target.ours[key] += 1
        target.plain[key] += 1
        self.written(target)

    def write_to_what_was_handed_out(self):
        self.define(lambda a: a * 2, self.pick("fi"))
        fresh = self.variables[-1]
        if self.attempt(lambda: np.asarray(fresh.ours).__setitem__((1, 1), 0), fresh):
            fresh.plain[1, 1] = 0
            fresh.reads, fresh.covers, fresh.may_raise = set(), set(), False

    def use(self, variable=None):
        variable = variable or self.pick()
        function = self.choose(
            lambda a: evaluate(a),
            lambda a: evaluate(a.T[1:]),
            lambda a: np.array(a),
            lambda a: a.max(0),
            lambda a: a[2, 1],
            lambda a: a[[2, 1]],
            lambda a: np.sort(a),
            lambda a: cyops.flatnonzero(a),
            lambda a: cyops.sum(a != 0, 1),
        )
        expected = function(variable.plain)
        self.attempt(
            lambda: np.testing.assert_array_equal(function(variable.ours), expected), variable
        )

    def run(self):
        builds = [self.compute] * 4 + [self.combine, self.broadcast, self.duplicate, self.view]
        writes = [self.write_by_cyops, self.write_in_place, self.write_through_condition] * 2
        others = [self.write_unseen, self.write_to_what_was_handed_out, self.use, self.use]
        for step in self.random.choices(builds * 2 + writes + others, k=14):
            self.lines.append(step.__name__)
            step()
        for variable in self.variables:
            self.use(variable)
        for array in self.arrays:
            np.testing.assert_array_equal(array.ours, array.plain)


@pytest.mark.parametrize("side", [4, 32, 150])
def test_programs_keep_their_values(side):
    for seed in range(200):
        program = Program(seed, side)
        try:
            program.run()
        except Exception as error:
            error.add_note(f"seed {seed}: {', '.join(program.lines)}")
            raise
