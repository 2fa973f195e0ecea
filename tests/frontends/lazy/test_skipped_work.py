"""Work that a kernel passes over changes no answer."""

import numpy as np
import pytest

import cyops
from cyops import lazy
from tests.support import arrays
from tests.support.twice import assert_exact


@pytest.mark.parametrize(
    "build",
    [
        lambda x, y: (x > 0) & (y > 0),
        lambda x, y: (x > 0) & (x < 1) & (y * y > 0.1) & (abs(y) < 2),
        lambda x, y: (x > 0) & (y * 2 > 0) | (y * 2 < -1),
        lambda x, y: ((x > 0) & (y > 0)) ^ ((y > 1) & (x * y > 0)),
        lambda x, y: ~((x > 0) & (y + x > 0)) & ((y > 0) | (x > 0) & (y < -1)),
        lambda x, y: ((x > 0) & (y > 0)) * y + y,
    ],
)
def test_an_and_whose_one_side_has_long_stretches_without_hits(engine, rng, build):
    x, y = rng.normal(size=(2, 30_000))
    x[np.arange(x.size) // 5000 % 2 == 0] = -1
    for a, b in ((x, y), (y, x)):
        assert_exact(cyops.evaluate(build(lazy(a), lazy(b))), build(a, b))
        assert cyops.count_nonzero(build(lazy(a), lazy(b))) == np.count_nonzero(build(a, b))


@pytest.mark.parametrize("flags_shape", [(300, 1), (1, 300), (), (300, 300)])
def test_where_in_place_under_flags_that_broadcast(engine, rng, flags_shape):
    x = arrays.in_any_layout(rng, rng.random((300, 300)), arrays.WRITEABLE_LAYOUTS)
    flags = rng.random(flags_shape) < 0.03
    expected = np.where(flags, -1, x)
    arrays.assert_same_values(cyops.where(flags, -1, x, out=x), expected)


def test_where_in_place_under_flags_that_it_overwrites(engine, rng):
    x = rng.random((300, 300)) < 0.03
    expected = np.where(x[::-1, :1], False, x)
    assert_exact(cyops.where(x[::-1, :1], False, x, out=x), expected)
