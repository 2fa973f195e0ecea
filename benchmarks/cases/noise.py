"""Inputs for arithmetic and statistics: uniform noise, and awkward arrangements of it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from .inputs import Spec, laid_out

_NAN_SHARE = 0.1
_MEAN_RUN_LENGTH = 50
# Floats lie in [0, 1). Whole numbers lie below this, which every dtype holds.
_WHOLE_NUMBERS = 100

PATTERNS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "sorted": np.sort,
    "descending": lambda u: np.sort(u)[::-1].copy(),
    "constant": np.ones_like,
    "two-valued": np.round,
    # A sample that is taken at a fixed step sees only one phase of these.
    "period 64": lambda u: (np.arange(u.size) % 64 + u) / 64,
    "period 4096": lambda u: (np.arange(u.size) % 4096 + u) / 4096,
    "mostly tied": lambda u: np.where(abs(u - 0.5) < 0.45, 0.5, u),
    "mostly NaN": lambda u: np.where(u < 0.95, np.nan, u),
    "few above t": lambda u: np.where(u < 0.99999, u / 4, u),
}


def _uniform(spec: Spec, seed: int) -> np.ndarray:
    unit = np.random.default_rng(seed).random(spec.size, np.float32)
    return _in_dtype(PATTERNS[spec.pattern](unit) if spec.pattern else unit, spec)


def _in_dtype(unit: np.ndarray, spec: Spec) -> np.ndarray:
    if spec.kind == "b":
        unit = unit > 0.5
    elif spec.kind in "iumM":
        unit = (unit * _WHOLE_NUMBERS).astype(np.int8)
    return unit.astype(spec.dtype, copy=False).reshape(spec.shape)


def cut(spec: Spec) -> object:
    """The scalar that the spec's density of the noise exceeds, or else half of it."""
    share = 0.5 if spec.density is None else 1 - spec.density
    if spec.kind in "iumM":
        whole = round(share * _WHOLE_NUMBERS)
        return np.array(whole).astype(spec.dtype)[()] if spec.kind in "mM" else whole
    return False if spec.kind == "b" else float(np.float32(share))


@laid_out
def uniform(spec: Spec) -> np.ndarray:
    return _uniform(spec, seed=5)


@laid_out
def other_uniform(spec: Spec) -> np.ndarray:
    return _uniform(spec, seed=6)


@laid_out
def with_nan(spec: Spec) -> np.ndarray:
    missing = np.random.default_rng(7).random(spec.shape, np.float32) < _NAN_SHARE
    missing.flat[0] = False  # NumPy refuses the nanargmax of nothing but NaN.
    values = _uniform(spec, seed=5)
    np.putmask(values, missing, np.nan)
    return values


@laid_out
def spells(spec: Spec) -> np.ndarray:
    """Noise that holds each value for a while, so that hits come in runs."""
    rng = np.random.default_rng(8)
    # At a density of a half, a run spans two values on average.
    lengths = rng.integers(1, _MEAN_RUN_LENGTH, 3 * spec.size // _MEAN_RUN_LENGTH + 8)
    levels = _uniform(replace(spec, shape=lengths.shape), seed=5)
    return np.resize(np.repeat(levels, lengths), spec.shape)


@laid_out
def timestamps(spec: Spec) -> np.ndarray:
    """One tick apart, but for a gap of a hundred after about one in a thousand."""
    gaps = np.random.default_rng(9).random(spec.size, np.float32) < 0.001
    return np.cumsum(1 + 99 * gaps).astype(spec.dtype).reshape(spec.shape)
