"""Vectors that mislead a sample or a pivot."""

import numpy as np


def _mostly(value, share):
    return lambda rng, n: np.where(rng.random(n) < share, value, rng.random(n))


def _spikes(period):
    return lambda rng, n: rng.random(n) + 9 * (np.arange(n) % period == 0)


AWKWARD = {
    "random": lambda rng, n: rng.normal(size=n),
    "sorted": lambda rng, n: np.arange(n),
    "reversed": lambda rng, n: -np.arange(n),
    "organ-pipe": lambda rng, n: abs(np.arange(n) - n // 2),
    "constant": lambda rng, n: np.full(n, 3),
    "two-halves": lambda rng, n: np.arange(n) >= n // 2,
    "alternating": lambda rng, n: np.arange(n) % 2,
    "few-values": lambda rng, n: rng.integers(7, size=n),
    "mostly-ties": _mostly(0.5, 0.9),
    "mostly-nan": _mostly(np.nan, 0.9),
    "nearly-all-nan": _mostly(np.nan, 0.999),
    "infinite-tails": lambda rng, n: rng.choice([-np.inf, -0.0, 0.0, 1, np.inf], n),
    "sawtooth": lambda rng, n: np.arange(n) % 97,
    "spikes": _spikes(64),
}
