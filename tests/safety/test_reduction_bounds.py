"""The reducers read nothing beyond their operands, and no values in a tile without hits."""

import numpy as np
import pytest

import cyops
from cyops import lazy
from tests.support import arrays
from tests.support.fences import ENDS, fenced, pages, protect
from tests.support.reduce_oracle import DTYPES
from tests.support.twice import assert_exact

# Lanes of 3, rows that end inside a vector, and rows of several words.
SHAPES = ((67, 3), (17, 19), (2, 131))


@pytest.mark.parametrize("name", ["describe", "sum", "argmin", "argmax"])
def test_inputs_against_a_guard_page(engine, rng, name):
    reduce = getattr(cyops, name)
    for dtype in DTYPES[name]:
        for shape in SHAPES:
            x, mask = arrays.draw(rng, shape, dtype, special=False), arrays.hits(rng, shape)
            mask[0, 0] = mask[-1, -1] = True
            guarded = [(fenced(x, end), fenced(mask, end)) for end in ENDS]
            for axis in (None, 0, 1):
                expected = reduce(x, axis), reduce(x, axis, where=mask)
                for values, where in guarded:
                    actual = reduce(values, axis), reduce(values, axis, where=where)
                    assert_exact(actual, expected, any_nan=True)


@pytest.mark.parametrize("axis", [None, 0, 1])
def test_values_are_not_read_where_the_condition_has_no_hit(tier, axis):
    x = pages(2**24).view(np.float32).reshape(-1, 1024)
    x[0] = 3
    flags = np.zeros(x.shape, np.int8)
    flags[0] = 1
    protect(x[1024:])
    plain = cyops.describe(x, axis, where=lazy(flags) > 0)
    for summary in (plain, cyops.describe(lazy(x) * 1, axis, where=lazy(flags) > 0)):
        assert summary.sum.sum() == 3 * 1024
    assert cyops.argmax(x, axis, where=flags.view(bool)).max() == 0
