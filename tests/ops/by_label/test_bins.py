"""`.bin` places an item as `>=` compares it with the edges."""

import itertools
import pickle

import numpy as np
import pytest

import cyops
from cyops import lazy
from tests.support import arrays
from tests.support.label_oracle import bins_of
from tests.support.twice import assert_exact

REALS = [*map(np.dtype, ("?", "i1", "u1", "i4", "i8", "u8", "f2", "f4", "f8", "g"))]


def assert_bins(x, edges):
    assert_exact(cyops.evaluate(lazy(x).bin(edges)), bins_of(x, edges))


@pytest.mark.parametrize("dtype", REALS, ids=str)
def test_every_pair_of_dtypes(tier, rng, dtype):
    def draw(n, dtype):
        return arrays.draw(rng, n, "f8" if dtype.char == "g" else dtype).astype(dtype)

    for other, n in itertools.product(REALS, (2, 5, 70)):
        with np.errstate(all="ignore"):
            edges = draw(n + 30, other)
            edges = np.sort(edges[edges == edges][:n])
            near = edges.astype(dtype)
            steps = [] if dtype.kind == "b" else [near - 1, near + 1]
            x = np.concatenate([draw(60, dtype), near, *steps])
        assert_bins(x, edges)


def test_times(rng):
    for kind, units in (("M", ("M", "D", "h", "s")), ("m", ("D", "h", "s"))):
        for own, other in itertools.product(units, repeat=2):
            edges = np.sort(rng.integers(-(10**7), 10**7, 6)).astype(f"{kind}8[s]")
            edges = edges.astype(f"{kind}8[{other}]")
            near = edges.astype(f"{kind}8[{own}]")
            assert_bins(
                np.concatenate([near - 1, near, near + 1, np.array(["NaT"], near.dtype)]), edges
            )


def test_the_edges_are_read_at_once():
    edges = np.array([0.0, 1.0, 2.0])
    bins = lazy([0.5, 2.0, np.nan, -1]).bin(edges)
    edges += 10
    assert (bins.dtype, cyops.evaluate(bins).tolist()) == (np.int64, [0, 1, -1, -1])
    assert cyops.evaluate(pickle.loads(pickle.dumps(bins))).tolist() == [0, 1, -1, -1]


def test_the_number_of_bins_outlasts_indexing_but_not_arithmetic():
    bins = lazy(np.zeros((2, 2))).bin([0, 1, 2, 3])
    for by in (bins, bins.T, bins[0], bins[:, None, ::-1]):
        assert cyops.count_nonzero(True, by=by).shape == (3,)
    assert cyops.count_nonzero(True, by=bins + 1).shape == (2,)
    assert cyops.count_nonzero(True, by=(bins, bins), groups=(5, None)).shape == (5, 3)


@pytest.mark.parametrize(
    ("edges", "error"),
    [
        *((edges, ValueError) for edges in (3, [], [1], [[0, 1]], [1, 0], [0, np.nan])),
        *((edges, TypeError) for edges in (["a", "b"], [0, 1j], np.array([0, 1], "M8[D]"))),
    ],
    ids=str,
)
def test_bad_edges(edges, error):
    with pytest.raises(error, match="edges"):
        lazy([1.0]).bin(edges)
