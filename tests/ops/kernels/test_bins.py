"""The steps that make labels: the bin of an item, and the entry of a table."""

import bisect
import pickle

import numpy as np
import pytest

from cyops._kernels.consume.values import write_values
from cyops._kernels.produce.edges import Edges
from cyops._kernels.produce.operations import Operation
from cyops._kernels.produce.program import Program

INTEGERS = ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"]


def apply(operation, x, dtype, detail):
    steps = [(Operation.LOAD, x.dtype, (), 0), (operation, np.dtype(dtype), (0,), detail)]
    out = np.empty(x.shape, dtype)
    write_values((Program(steps, None, 1), (x,), x.shape), out)
    return out


def check_bins(x, edges):
    *starts, last = edges.tolist()
    detail = pickle.loads(pickle.dumps(Edges(edges[:-1], edges[-1, ...])))
    expected = [
        bisect.bisect_right(starts, item) - 1 if item <= last else -1 for item in x.tolist()
    ]
    assert apply(Operation.BIN, x, np.int32, detail).tolist() == expected


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_bins_of_floats_are_exact_beside_every_edge(engine, rng, dtype):
    info = np.finfo(dtype)
    for edges in [
        np.linspace(0, 49, 50),
        np.linspace(0, 1, 11),
        np.linspace(1e6, 1e6 + 1, 257),
        np.geomspace(1e-30, 1e30, 100),
        np.sort(rng.normal(size=77)),
        [1, 1],
        [0, 0, 0, 1, 1, 2, 2],
        [-np.inf, -np.inf, 0, 1, np.inf, np.inf],
        [-np.inf, np.inf],
        [info.min, 0, info.max, info.max],
        np.arange(5) * info.smallest_subnormal,
    ]:
        edges = np.array(edges, dtype)
        with np.errstate(all="ignore"):
            near = [np.nextafter(edges, edges.dtype.type(end)) for end in (-np.inf, np.inf)]
        others = [np.nan, np.inf, -np.inf, -0.0, info.min, info.max, *rng.normal(size=99)]
        check_bins(np.concatenate([edges, *near, others], dtype=dtype), edges)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_bins_of_integers_are_exact_beside_every_edge(engine, rng, dtype):
    info = np.iinfo(dtype)
    anywhere = rng.integers(info.min, info.max, 99, dtype, endpoint=True)
    for edges in [
        range(0, 100, 7),
        range(info.max - 40, info.max + 1, 2),
        [info.min, info.min, 5, info.max],
        np.sort(anywhere[:40]),
        [3, 3],
    ]:
        edges = np.array(edges, dtype)
        check_bins(np.concatenate([edges, edges - 1, edges + 1, anywhere]), edges)


@pytest.mark.parametrize("index_dtype", INTEGERS)
def test_an_index_wraps_once_and_then_clamps(engine, rng, index_dtype):
    info = np.iinfo(index_dtype)
    indices = [info.min, info.max, *range(max(info.min, -50), 50)] * 11
    places = [min(max(index + 20 * (index < 0), 0), 19) for index in indices]
    for dtype in ["?", "f2", "f4", "M8[s]", "c16"]:
        table = rng.integers(0, 9, 20).astype(dtype)
        taken = apply(Operation.TAKE, np.array(indices, index_dtype), dtype, table)
        np.testing.assert_array_equal(taken, table[places])


def test_details_must_suit_their_steps():
    x = np.arange(4)
    with pytest.raises(TypeError):
        apply(Operation.BIN, x, np.int32, Edges(np.zeros(1), np.ones(())))
    with pytest.raises(ValueError, match="at least one"):
        Edges(np.zeros(0), np.ones(()))
    with pytest.raises(TypeError, match="gives no"):
        apply(Operation.TAKE, x, np.float64, np.zeros(3, np.float32))
    for table in np.zeros(0), np.zeros(8)[::2], np.zeros((2, 2)):
        with pytest.raises(ValueError, match="a table must"):
            apply(Operation.TAKE, x, np.float64, table)
    with pytest.raises(ValueError, match="under 2"):
        apply(Operation.TAKE, x, np.uint8, np.empty(2**31, np.uint8))
