"""Quantiles by label, against NumPy's for each group in turn."""

import ml_dtypes
import numpy as np
import pytest

from tests.support.labelled import LAYOUTS, each_group, quantiles, source_of

Q = np.array([0.9, 0, 0.25, 1, 0.25])


def check(x, labels, where, axes, n_groups, q, omits_nan):
    out, has_beyond = quantiles(source_of(x, labels, where), axes, n_groups, q, omits_nan)
    wanted = np.full(out.shape, np.nan).reshape(len(out), out.size // len(out))
    for cell, (items, _) in enumerate(each_group(x.astype(float), labels, where, axes, n_groups)):
        numbers = items[~np.isnan(items)] if omits_nan else items
        if len(numbers):
            wanted[:, cell] = np.median(numbers) if q is None else np.quantile(numbers, q)
    np.testing.assert_array_equal(out, wanted.reshape(out.shape))
    selected = np.broadcast_to(True if where is None else where, x.shape)
    assert has_beyond == (selected & (labels >= n_groups)).any()


@pytest.mark.parametrize(("shape", "labels_shape", "axes", "n_groups"), LAYOUTS)
def test_every_layout(engine, rng, shape, labels_shape, axes, n_groups):
    x = np.where(rng.random(shape) < 0.02, np.nan, rng.normal(size=shape))
    labels = rng.integers(-1, n_groups, labels_shape, np.int32)
    check(x, labels, None, axes, n_groups, None, False)
    where = np.asarray(rng.random(shape) < 0.9)
    check(x.astype(">f8", order="F"), labels, where, axes, n_groups - 1, Q, True)


@pytest.mark.parametrize("dtype", [*"?bhiqBHIQefd", ml_dtypes.bfloat16])
def test_every_dtype_in_short_and_long_groups(engine, rng, dtype):
    labels = rng.choice(4, 3000, p=[0.01, 0, 0.9, 0.09])
    check(rng.integers(0, 100, 3000).astype(dtype), labels, None, (0,), 4, Q, False)


def test_whole_tiles(default_tiles, rng):
    labels = rng.integers(-20, 20, 700_000).clip(0)
    check(rng.random(len(labels), np.float32), labels, None, (0,), 20, None, False)


def test_large_integers_that_cancel(engine):
    source = source_of(np.array([-(2**62), 5, 2**62 + 2]), np.array([0, 1, 0]))
    assert quantiles(source, (0,), 2)[0].tolist() == [[1, 5]]


def test_answers_are_rounded_to_the_out_and_there_may_be_none(engine):
    source = source_of(np.float16([1, 2, 7]), np.array([0, 0, 2]))
    np.testing.assert_array_equal(quantiles(source, (0,), 3, dtype="f2")[0], [[1.5, np.nan, 7]])
    assert quantiles(source, (0,), 2, np.empty(0))[1]


def test_the_arguments_must_suit_each_other():
    labels = np.zeros(4, int)
    for x in None, np.ones(4, complex), np.ones(4, "m8[s]"):
        with pytest.raises(TypeError, match="only real"):
            quantiles(source_of(x, labels), (0,), 1)
    for q in -0.1, 1.1, np.nan:
        with pytest.raises(ValueError, match="q must"):
            quantiles(source_of(labels, labels), (0,), 1, np.array([0.5, q]))
    with pytest.raises(TypeError, match="cannot hold"):
        quantiles(source_of(labels, labels), (0,), 1, dtype=int)
