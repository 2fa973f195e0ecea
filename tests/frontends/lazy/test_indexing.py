"""A part of an expression is the same part of its values."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import cyops
from cyops import evaluate, lazy
from tests.support import arrays
from tests.support.memory import peak_bytes
from tests.support.twice import assert_exact

X = np.arange(24).reshape(2, 3, 4)
VALUES = X * 2 - X[0, 0]
EXPRESSION = lazy(X) * 2 - X[0, 0]


@settings(max_examples=150)
@given(st.data())
def test_basic_keys_and_transposes_of_operands_that_broadcast(data):
    shapes = data.draw(hnp.mutually_broadcastable_shapes(num_shapes=3, max_dims=4, min_side=0))
    a, b, c = (np.arange(np.prod(shape, dtype=int)).reshape(shape) for shape in shapes.input_shapes)
    expression, expected = (lazy(a) * 100 + b) * 100 + c, np.asarray((a * 100 + b) * 100 + c)
    for _ in range(2):
        if data.draw(st.booleans()):
            expression, expected = expression.T, expected.T
        key = data.draw(hnp.basic_indices(expected.shape, allow_newaxis=True))
        expression, expected = expression[key], expected[key]
        if isinstance(expected, np.generic):
            assert_exact(expression, expected)
            return
        assert (type(expression), expression.shape) == (cyops.Lazy, expected.shape)
        arrays.assert_same_values(evaluate(expression), expected)


def test_a_part_keeps_its_class_and_only_a_bare_one_follows_its_array():
    x = np.arange(6)
    bare, cond = lazy(x)[1::2], (lazy(x) > 2)[None, ::-1].T
    assert (type(bare), type(cond)) == (cyops.Lazy, cyops.Condition)
    assert cond[np.int8(0), 0] is np.True_
    x[1] = 9
    assert evaluate(bare).tolist() == [9, 3, 5]
    assert evaluate(cond).ravel().tolist() == [True] * 3 + [False] * 3


@pytest.mark.parametrize(
    "key",
    [
        [1, 0],
        np.array(1),
        True,
        X > 5,
        X[..., 0] > 5,
        [True, False],
        (slice(None), [2, 0], [1, 1]),
        (..., X[0, 0] > 1),
        (0, X[0] > 1),
        np.True_,
        [],
    ],
    ids=lambda key: type(key).__name__,
)
def test_any_other_key_gives_an_array(key):
    for expression, values in ((EXPRESSION, VALUES), (lazy(X), X), (EXPRESSION > 9, VALUES > 9)):
        assert type(expression[key]) is np.ndarray
        arrays.assert_same_values(expression[key], values[key])


@pytest.mark.parametrize("dtype", ["u1", ">i2", "f4", "f8", "c16", "M8[s]", "U3", "O"])
def test_a_vector_of_indices_copies_those_rows(engine, rng, dtype):
    block = rng.integers(0, 99, (31, 5, 3)).astype(dtype)
    repeated = np.broadcast_to(block[0], block.shape)
    for x in (block, block[::-2], block[:, 0], block[:, 1, 1], block.ravel(), block.T, repeated):
        for count in (0, 1, 300):
            rows = rng.integers(-len(x), len(x), count)
            for key in (rows, rows[::2], rows.astype(">i8"), rows.astype(np.int32)):
                np.testing.assert_array_equal(lazy(x)[key], x[key], strict=True)


@pytest.mark.parametrize("outside", [300, -301, 2**63 - 1, -(2**63)])
def test_an_index_outside_the_rows_raises(engine, outside):
    rows = np.append(np.arange(3000) % 300, outside)
    with pytest.raises(IndexError, match=f"index {outside} is out of bounds"):
        lazy(np.zeros(300))[rows]


def test_expressions_as_keys():
    for key in (lambda x: x > 5, lambda x: x[..., 0] > 5, lambda x: (0, x[0] > 1), lambda x: x % 2):
        arrays.assert_same_values(EXPRESSION[key(lazy(X))], VALUES[key(X)])
        arrays.assert_same_values(VALUES[key(lazy(X))], VALUES[key(X)])


def test_a_mask_as_key_evaluates_only_what_it_selects():
    x = np.arange(2.0**19)
    for key in (lazy(x) < 5, x < 5):
        assert peak_bytes(lambda key=key: (lazy(x) * 2)[key]) < x.size


@pytest.mark.parametrize(
    "key", [2, (0, -4), (0, 0, 0, 0), (..., ...), 1.5, "a", slice(0, 1, 0), slice(0.5), X[0] > 1]
)
def test_a_bad_key_raises_as_in_numpy(key):
    with pytest.raises((IndexError, TypeError, ValueError)) as in_numpy:
        X[key]
    for expression in (EXPRESSION, lazy(X)):
        with pytest.raises(in_numpy.type):
            expression[key]


@pytest.mark.parametrize("value", [3, 2.5, 99, 4 * X[0, 0]])
def test_membership_is_numpys(value):
    assert (value in EXPRESSION) is (value in VALUES)
    assert (value in lazy(X)) is (value in X)
