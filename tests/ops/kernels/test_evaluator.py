"""Chains, skipped branches and rows read in place agree with NumPy, step by step."""

import numpy as np
import pytest

from cyops._kernels.consume import searches
from cyops._kernels.consume.reduce import reduce
from cyops._kernels.consume.reducers import Reducer
from cyops._kernels.consume.values import write_values
from cyops._kernels.engine.statistic_table import Answer
from cyops._kernels.produce.operations import Operation
from cyops._kernels.produce.program import Program
from tests.support.twice import assert_exact

BOOL = np.dtype(bool)
UFUNCS = [np.add, np.subtract, np.multiply, np.divide] * 2
UFUNCS += [np.square, np.negative, np.absolute, np.sqrt, np.floor]


class Draft:
    """The steps of a random program, each beside NumPy's result."""

    def __init__(self, rng, operands):
        self.rng, self.operands, self.dtype = rng, tuple(operands), operands[0].dtype
        self.steps, self.results = [], []

    def add(self, operation, result, *arguments, detail=None):
        self.steps.append((operation, result.dtype, arguments, detail))
        self.results.append(result)
        return len(self.steps) - 1

    def load(self, position):
        return self.add(Operation.LOAD, self.operands[position], detail=position)

    def condition(self, depth):
        a, b = self.number(depth - 1), self.number(depth - 1)
        less = self.add(Operation.LESS, self.results[a] < self.results[b], a, b)
        if depth < 1 or self.rng.random() < 0.7:
            return less
        other = self.condition(depth - 1)
        return self.add(Operation.AND, self.results[less] & self.results[other], less, other)

    def number(self, depth):
        choice = self.rng.random()
        earlier = [at for at, result in enumerate(self.results) if result.dtype != BOOL]
        if earlier and choice < 0.12:
            return int(self.rng.choice(earlier))
        if depth <= 0:
            return self.load(int(self.rng.integers(len(self.operands))))
        if choice < 0.3:
            operation, function, detail = Operation.WHERE, np.where, None
            taken = self.condition(depth - 2), self.number(depth - 1), self.number(depth - 1)
        else:
            operation, function = Operation.UFUNC, self.rng.choice(UFUNCS)
            detail, taken = function, [self.number(depth - 1) for _ in range(function.nin)]
        result = np.asarray(function(*(self.results[at] for at in taken)))
        return self.add(operation, result, *taken, detail=detail)


def operands_of(rng, shape, dtype):
    """Slices, broadcasts and scalars. The ramp makes conditions that hold over whole strips."""
    rows, columns = shape
    grid = rng.normal(size=(rows + 2, columns + 2)).astype(dtype)
    ramp = np.linspace(-9, 9, rows * columns, dtype=dtype).reshape(shape)
    return [ramp, grid[1:-1, 2:], grid[2:, 1:-1], grid[0, 2:], grid[2:, :1], np.array(0.7, dtype)]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shape", [(1, 1), (1, 5003), (7, 301), (40, 13)], ids=str)
@np.errstate(all="ignore")
def test_random_programs(engine, rng, dtype, shape):
    for _ in range(25):
        draft = Draft(rng, operands_of(rng, shape, dtype))
        condition, values = draft.condition(2), draft.number(5)
        mask, expected = (np.broadcast_to(draft.results[at], shape) for at in (condition, values))

        out = np.zeros((shape[0], shape[1] + 3), dtype)
        write_values((Program(draft.steps, None, values), draft.operands, shape), out[:, 1:-2])
        assert_exact(out[:, 1:-2].copy(), expected.copy(), any_nan=True)
        assert not out[:, [0, -2, -1]].any()

        source = Program(draft.steps[: condition + 1], condition, None), draft.operands, shape
        found = np.empty(shape, bool)
        write_values(source, found)
        assert (found == mask).all() and searches.count(source) == mask.sum()

        source = Program(draft.steps, condition, values), draft.operands, shape
        greatest, lowest = np.empty(shape[1], dtype), np.array(-np.inf, dtype)
        reduce(source, (0,), Reducer(draft.dtype, (Answer.MAX,)), (greatest,), 0, lowest)
        np.testing.assert_array_equal(greatest, expected.max(0, where=mask, initial=-np.inf))

        ramp = draft.operands[0]
        expected = expected.copy()
        write_values((Program(draft.steps, None, values), draft.operands, shape), ramp)
        assert_exact(ramp, expected, any_nan=True)


def test_a_chain_longer_than_a_leaf_takes(engine, rng):
    draft = Draft(rng, [rng.random(777), np.array(1.01)])
    last = draft.load(0)
    for ufunc in [np.multiply, np.subtract, np.divide] * 20:
        other = draft.load(int(rng.integers(2)))
        result = ufunc(draft.results[other], draft.results[last])
        last = draft.add(Operation.UFUNC, result, other, last, detail=ufunc)
    out = np.empty(777)
    write_values((Program(draft.steps, None, last), draft.operands, out.shape), out)
    assert_exact(out, result)


@pytest.mark.parametrize("size", [4_001, 40_001])  # in tiny tiles, the second counts as uncached
def test_an_operand_that_is_opened_after_numpys_loop(engine, rng, size):
    x, y = rng.normal(0, 9, (2, size))
    draft = Draft(rng, [x, y])
    expected = np.floor(x) * y
    floor = draft.add(Operation.UFUNC, np.floor(x), draft.load(0), detail=np.floor)
    product = draft.add(Operation.UFUNC, expected, floor, draft.load(1), detail=np.multiply)
    out = np.empty(size)
    write_values((Program(draft.steps, None, product), draft.operands, out.shape), out)
    assert_exact(out, expected)


@pytest.mark.parametrize("density", [0, 0.02, 0.5, 1])
@pytest.mark.parametrize("shape", [(300, 70), (40, 700), (9, 5, 300)], ids=str)
def test_only_the_rows_that_change_are_written(engine, rng, shape, density):
    x = rng.random(shape)
    rows = (rng.random(shape[0]) < density).reshape(-1, *[1] * (x.ndim - 1))
    draft = Draft(rng, [x, rows, np.array(-1.0)])
    taken = draft.load(1), draft.load(2), draft.load(0)
    last = draft.add(Operation.WHERE, expected := np.where(rows, -1, x), *taken)
    write_values((Program(draft.steps, None, last), draft.operands, shape), x, rows)
    assert_exact(x, expected)
