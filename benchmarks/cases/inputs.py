"""Seeded input arrays, for any shape, dtype and layout."""

import functools
import importlib.util
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from .layouts import lay_out
from .shapes import Shape

HAS_BFLOAT16 = importlib.util.find_spec("ml_dtypes") is not None
if HAS_BFLOAT16:
    import ml_dtypes  # noqa: F401  (teaches NumPy the name "bfloat16")

_MEAN_BLOCK_LENGTH = 500
_MEAN_RUN_LENGTH = 50
_THRESHOLD = 3
# Noise of floats lies in [0, 1), and of whole numbers below this, which every dtype holds.
_WHOLE_NUMBERS = 100


@dataclass(frozen=True)
class Spec:
    """What a case's input looks like."""

    shape: Shape
    dtype: str
    layout: str = "contiguous"
    axis: int | None = None
    density: float | None = None
    """The share of elements that are hits."""
    blocky: bool = False
    """Whether hits come in long runs instead of one by one."""
    stop_at: int | None = None
    """How far into the scan the element lies that lets it stop early."""
    groups: int | None = None

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def kind(self) -> str:
        """As `np.dtype.kind`, with bfloat16 among the floats."""
        return "f" if self.dtype == "bfloat16" else np.dtype(self.dtype).kind


Maker = Callable[[Spec], np.ndarray]


def laid_out(make: Maker) -> Maker:
    """Turn a maker of contiguous arrays into one that honours the spec's layout."""

    return lambda spec: lay_out(lambda s: make(replace(spec, shape=s)), spec.shape, spec.layout)


def _random_bytes(shape: Shape, seed: int) -> np.ndarray:
    size = math.prod(shape)
    words = np.random.default_rng(seed).bit_generator.random_raw(size // 8 + 1)
    return words.view(np.uint8)[:size].reshape(shape)


def _hits(spec: Spec) -> np.ndarray:
    rng = np.random.default_rng(0)
    density = spec.density or 0.0
    if spec.blocky:
        lengths = rng.integers(1, 2 * _MEAN_BLOCK_LENGTH, 4 * spec.size // _MEAN_BLOCK_LENGTH + 8)
        runs = np.repeat(rng.random(lengths.size) < density, lengths)
        return np.resize(runs, spec.shape)
    words = rng.bit_generator.random_raw(spec.size // 4 + 1)
    return words.view(np.uint16)[: spec.size].reshape(spec.shape) < round(density * 2**16)


def _set_stop(array: np.ndarray, spec: Spec, value: float) -> np.ndarray:
    """Store `value` where the scan of each lane is to stop: at its end, unless told otherwise."""
    lanes = array.reshape(-1) if spec.axis is None else np.moveaxis(array, spec.axis, 0)
    lanes[-1 if spec.stop_at is None else spec.stop_at] = value
    return array


def _late_hits(spec: Spec) -> np.ndarray:
    return _set_stop(_hits(spec), spec, True)


def _above_threshold_at(hits: np.ndarray, dtype: str) -> np.ndarray:
    if dtype == "bool":
        return hits
    low = _random_bytes(hits.shape, seed=1) & _THRESHOLD
    return (low + hits.view(np.uint8) * (_THRESHOLD + 1)).astype(dtype)


def _small_integers(spec: Spec, seed: int) -> np.ndarray:
    # Their sums are exact in any order, even in bfloat16, so no check needs a tolerance.
    return ((_random_bytes(spec.shape, seed) & 7) + 1).astype(spec.dtype)


def _ramp(spec: Spec) -> np.ndarray:
    """Rise from 1, in as many steps as the dtype can tell apart."""
    steps = min(spec.size, {1: 100, 2: 100, 4: 2**24}.get(np.dtype(spec.dtype).itemsize, spec.size))
    ramp = np.arange(1, steps + 1).astype(spec.dtype)
    if steps < spec.size:
        ramp = np.repeat(ramp, math.ceil(spec.size / steps))[: spec.size]
    return ramp.reshape(spec.shape)


def threshold(spec: Spec) -> object:
    """The scalar that only the hits of `readings` exceed."""
    if spec.kind in "mM":
        return np.array(_THRESHOLD).astype(spec.dtype)[()]
    return False if spec.kind == "b" else _THRESHOLD


@laid_out
def mask(spec: Spec) -> np.ndarray:
    """Nonzero at the hits."""
    return _hits(spec).view(np.uint8).astype(spec.dtype)


def selector(spec: Spec) -> np.ndarray:
    """A bool mask over the whole shape, or over its axis if the spec names one."""
    if spec.axis is None:
        return mask(replace(spec, dtype="bool"))
    # An axis may be so short that chance would give quite another density.
    length = spec.shape[spec.axis]
    return np.random.default_rng(0).permutation(length) < round(length * (spec.density or 0))


def row_flags(spec: Spec) -> np.ndarray:
    """A column with one bool for each row."""
    return selector(replace(spec, axis=0))[:, None]


@laid_out
def mask_with_margin(spec: Spec) -> np.ndarray:
    """A mask with hits only in the middle half of each axis."""
    middle = tuple(slice(extent // 4, extent - extent // 4) for extent in spec.shape)
    framed = np.zeros(spec.shape, np.uint8)
    framed[middle] = _hits(replace(spec, shape=framed[middle].shape))
    return framed.astype(spec.dtype)


# A hit in every lane spares `np.argmax` a test for there being none.
mask_with_late_hit = laid_out(lambda spec: _late_hits(spec).astype(spec.dtype))
mask_with_early_hit = laid_out(lambda spec: np.flip(_late_hits(spec)).astype(spec.dtype, order="C"))
readings = laid_out(lambda spec: _above_threshold_at(_hits(spec), spec.dtype))
readings_with_late_hit = laid_out(lambda spec: _above_threshold_at(_late_hits(spec), spec.dtype))
values = laid_out(functools.partial(_small_integers, seed=2))
other_values = laid_out(functools.partial(_small_integers, seed=3))


@laid_out
def codes(spec: Spec) -> np.ndarray:
    """Whole numbers below 1,000, or as many of them as the dtype holds."""
    return np.random.default_rng(4).integers(0, 1000, spec.shape, np.int16).astype(spec.dtype)


def frame(spec: Spec) -> np.ndarray:
    """`readings` as a DataFrame."""
    import pandas as pd

    return cast(np.ndarray, pd.DataFrame(readings(spec)))


def diagonal_values(spec: Spec) -> np.ndarray:
    """One value for each diagonal element of a batch of square matrices."""
    return other_values(replace(spec, shape=spec.shape[:-1]))


@laid_out
def ascending(spec: Spec) -> np.ndarray:
    """In order along every axis and when flattened, except at `stop_at`."""
    return _ramp(spec) if spec.stop_at is None else _set_stop(_ramp(spec), spec, False)


late_drop = laid_out(lambda spec: _set_stop(_ramp(spec), spec, False))


def _uniform(spec: Spec, seed: int = 5) -> np.ndarray:
    unit = np.random.default_rng(seed).random(spec.shape, np.float32)
    if spec.kind in "iumM":
        unit = (unit * _WHOLE_NUMBERS).astype(np.int8)
    return unit > 0.5 if spec.kind == "b" else unit.astype(spec.dtype, copy=False)


noise = laid_out(_uniform)
other_noise = laid_out(functools.partial(_uniform, seed=6))


def noise_threshold(spec: Spec) -> object:
    """The scalar that the spec's density of the noise exceeds, or else half of it."""
    share = 0.5 if spec.density is None else 1 - spec.density
    if spec.kind in "iumM":
        whole = round(share * _WHOLE_NUMBERS)
        return np.array(whole).astype(spec.dtype)[()] if spec.kind in "mM" else whole
    return False if spec.kind == "b" else float(np.float32(share))


@laid_out
def noise_with_nan(spec: Spec) -> np.ndarray:
    missing = np.random.default_rng(7).random(spec.shape, np.float32) < 0.1
    missing.flat[0] = False  # NumPy refuses the nanargmax of nothing but NaN.
    return np.where(missing, np.nan, _uniform(spec)).astype(spec.dtype, copy=False)


def noise_with_late_nan(spec: Spec) -> np.ndarray:
    return _set_stop(noise(spec), spec, np.nan)


def masked_noise(spec: Spec) -> np.ndarray:
    return np.ma.array(noise(spec), mask=np.isnan(noise_with_nan(spec)))


@laid_out
def spells(spec: Spec) -> np.ndarray:
    """Noise that holds each value for a while, so that hits come in runs."""
    rng = np.random.default_rng(8)
    # At a density of a half, a run spans two values on average.
    lengths = rng.integers(1, _MEAN_RUN_LENGTH, 3 * spec.size // _MEAN_RUN_LENGTH + 8)
    return np.resize(np.repeat(_uniform(replace(spec, shape=lengths.shape)), lengths), spec.shape)


def timestamps(spec: Spec) -> np.ndarray:
    """One tick apart, but for a gap of a hundred after about one in a thousand."""
    gaps = np.random.default_rng(9).random(spec.size, np.float32) < 0.001
    return np.cumsum(1 + 99 * gaps).astype(spec.dtype)


def labels(spec: Spec) -> np.ndarray:
    """Labels at random or, if blocky, the square regions of an image."""
    assert spec.groups
    if not spec.blocky:
        return np.random.default_rng(10).integers(0, spec.groups, spec.shape, np.int32)
    side = math.isqrt(spec.groups)
    rows, columns = (np.arange(extent, dtype=np.int32) * side // extent for extent in spec.shape)
    return side * rows[:, None] + columns


def months(spec: Spec) -> np.ndarray:
    """The month of each day along the first axis, from 0."""
    return np.arange(spec.shape[0]).astype("M8[D]").astype("M8[M]").astype(np.int32) % 12


def wide_ids(spec: Spec) -> np.ndarray:
    """As many different values as there are groups, spread over 40 bits."""
    rng = np.random.default_rng(11)
    return rng.choice(rng.integers(0, 2**40, spec.groups), spec.shape)


def close_ids(spec: Spec) -> np.ndarray:
    """Values below four times the number of groups, for which NumPy's `isin` makes a table."""
    return labels(replace(spec, groups=4 * (spec.groups or 0))).astype(spec.dtype)


def wanted_ids(spec: Spec) -> np.ndarray:
    rng = np.random.default_rng(12)
    return rng.integers(0, 4 * (spec.groups or 0), spec.groups).astype(spec.dtype)
