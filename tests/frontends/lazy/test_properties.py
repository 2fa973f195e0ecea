"""Random expressions equal the same ones in NumPy, also once pickled, sliced or transposed."""

import pickle

import numpy as np

import cyops
from tests.fuzz.draws import Draws
from tests.fuzz.expressions import Tree
from tests.support import arrays, oracles


def random_expressions(seed, count):
    for number in range(count):
        draw = Draws(f"{seed}/{number}")
        tree = Tree(draw, draw.shape())
        yield tree(cyops.lazy), np.asarray(tree(oracles.lazy))


def assert_values(expression, expected):
    assert expression.shape == expected.shape
    assert np.can_cast(expression.dtype, expected.dtype, "equiv")  # byte order aside
    arrays.assert_same_values(cyops.evaluate(expression), expected, any_nan=True)


def test_shape_dtype_and_bits(engine):
    for expression, expected in random_expressions(engine, 40):
        assert_values(expression, expected)
        assert cyops.infer("evaluate", expression) == cyops.ArraySpec(
            expected.shape, expected.dtype
        )


def test_rebuilding_keeps_the_values():
    for expression, expected in random_expressions("rebuilt", 100):
        assert_values(pickle.loads(pickle.dumps(expression)), expected)
        assert_values(expression.T, expected.T)
        if 0 < expected.ndim < 64:
            assert_values(expression[None, ::-1], expected[None, ::-1])
