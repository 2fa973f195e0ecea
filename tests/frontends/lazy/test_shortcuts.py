"""Where a kernel goes another way than NumPy's loop, it still has that loop's bits."""

import numpy as np
import pytest

import cyops
from cyops import lazy
from cyops._graph import shortcuts
from cyops._plan import sources
from tests.support import arrays
from tests.support.engines import running_on
from tests.support.twice import assert_exact

FLOATS = pytest.mark.parametrize("dtype", [np.float32, np.float64])
BOUNDS = [0.0, -0.0, 1, -2.5, np.inf, -np.inf, np.nan]


def check(formula, *operands):
    with np.errstate(all="ignore"):
        expected = formula(*operands)
    assert_exact(cyops.evaluate(formula(*map(lazy, operands))), expected, any_nan=True)


def any_bits(rng, n, dtype):
    """Of every magnitude, subnormal too."""
    x = np.frombuffer(rng.bytes(n * np.dtype(dtype).itemsize), dtype)
    return np.where(np.isnan(x), dtype(np.nan), x)


@FLOATS
@pytest.mark.parametrize("extreme", [np.maximum, np.minimum])
def test_an_extreme_takes_either_operand_from_a_chain(engine, rng, dtype, extreme):
    x, y = rng.choice(BOUNDS, (2, 1501)).astype(dtype)
    check(extreme, x, y)
    check(lambda x, y: extreme(-x, y) * 2, x, y)
    check(lambda x, y: extreme(y, -x) * 2, x, y)
    for bound in BOUNDS:
        check(lambda x, bound=bound: extreme(x, bound), x)
        check(lambda x, bound=bound: extreme(bound, -x), x)


@FLOATS
@pytest.mark.parametrize("may_use_extremes", [True, False])
def test_clip_between_scalars(engine, rng, monkeypatch, dtype, may_use_extremes):
    x = rng.choice(BOUNDS, 1501).astype(dtype)
    formula = np.negative
    if not may_use_extremes:
        monkeypatch.setattr(shortcuts, "clips_by_extremes", lambda dtype: False)
        formula = np.positive  # which no cached program has
    for low in BOUNDS:
        for high in BOUNDS:
            check(lambda x, low=low, high=high: formula(x).clip(low, high), x)


@FLOATS
def test_a_division_by_any_power_of_two(tier, rng, dtype):
    x, info = any_bits(rng, 300, dtype), np.finfo(dtype)
    powers = np.ldexp(dtype(1), np.arange(info.minexp - info.nmant, info.maxexp))
    for divisor in (*powers, *-powers[::7], 0.0, np.inf, np.nan, 3.0, 0.75):
        check(lambda x, divisor=divisor: -x / divisor, x)
    check(lambda x: 4 / -x, x)


@FLOATS
@pytest.mark.parametrize("ufunc", shortcuts.SCALINGS)
def test_angles(engine, rng, dtype, ufunc):
    assert shortcuts.scales_by_a_factor(ufunc, np.dtype(dtype))
    check(ufunc, any_bits(rng, 5000, dtype))


def test_hypot_of_float32(engine, rng):
    check(np.hypot, *any_bits(rng, 20_000, np.float32).reshape(2, -1))
    check(np.hypot, *rng.standard_normal((2, 10_000), np.float32))
    check(np.hypot, *rng.choice(BOUNDS, (2, 1501)).astype(np.float32))
    check(lambda x: np.hypot(x, 3), rng.standard_normal(1501, np.float32))


def test_hypot_of_float32_at_ties(engine):
    """Each hypotenuse is an odd number of 25 bits, and so lies halfway between two floats."""
    if not shortcuts.hypot_is_rounded_from_double():
        pytest.skip("this C library has a hypot of its own")
    m, n = np.meshgrid(np.arange(3900, 4096, 2), np.arange(1301, 2000, 2))
    check(np.hypot, (m * m - n * n).astype(np.float32), (2 * m * n).astype(np.float32))


@pytest.mark.parametrize("source", ["i1", "u1", "i2", "u2"])
@pytest.mark.parametrize("target", ["i8", "u8", "f8"])
def test_widening_every_narrow_integer(tier, source, target):
    check(lambda x: x.astype(target), np.arange(2**16 + 13).astype(source))


def test_int64_rounds_to_float64_once(tier, rng):
    x = rng.integers(-(2**63), 2**63, 20_000) >> rng.integers(0, 64, 20_000)
    edges = [-(2**63), 2**63 - 1, 0, -1, 2**53 + 1, 2**53 + 3, -(2**62) - 512, 2**32, -(2**32)]
    check(lambda x: x.astype(np.float64), np.concatenate([edges, x]))


def gamma(x):
    c = x.astype(np.float32) / 255
    return np.where(c <= 0.04, c / 12.92, ((c + 0.055) / 1.055) ** 2.4)


# Each with the number of its tables.
OF_BYTES = {
    "whole": (lambda x, y: gamma(x), 1),
    "part": (lambda x, y: gamma(x) * y, 1),
    "of two arrays": (lambda x, y: gamma(x) - np.sin(y * 0.1), 2),
    "shifted": (lambda x, y: gamma(x[1:]) + gamma(x[:-1]), 2),
    "bools": (lambda x, y: np.log(x * 1.0) > 3, 1),
    "float16": (lambda x, y: np.exp(x), 1),
    "wrapping": (lambda x, y: np.cos(x * x + x) * np.float64(3), 1),
    "beside a scalar array": (lambda x, y: np.exp(x / np.array(50.0)), 1),
    "beside a row": (lambda x, y: np.exp(x / np.arange(1.0, 42)), 0),
    "mixed": (lambda x, y: np.exp((x + y) / 50), 0),
    "cheap": (lambda x, y: (x / 255 - 0.5) / 0.25, 0),
    "integers": (lambda x, y: x // 7, 0),
}


@pytest.fixture
def tables(monkeypatch):
    made, entry_of = [], sources.entry_of
    monkeypatch.setattr(sources, "entry_of", lambda *args: made.append(1) or entry_of(*args))
    return made


@pytest.mark.parametrize("dtype", ["i1", "u1"])
@pytest.mark.parametrize("name", OF_BYTES)
def test_a_costly_formula_of_bytes_is_looked_up(tier, rng, tables, name, dtype):
    formula, n_tables = OF_BYTES[name]
    x, y = rng.integers(0, 256, (2, 100, 41)).astype(dtype)
    with running_on(simd=tier, threads=3, tile_bytes=64):
        check(formula, arrays.in_any_layout(rng, x), y)
    assert len(tables) == n_tables


def test_a_table_waits_for_enough_items(rng, tables):
    x = rng.integers(0, 256, 2**20, np.uint8)
    check(gamma, x[1:])
    assert not tables
    check(gamma, x)
    assert len(tables) == 1


def test_a_table_serves_the_passes_of_fused_code(rng, tables):
    def f(x):
        linear = np.expm1(x / 255)
        return linear, linear.max(), (linear > 0.5).sum(), linear[x > 9].min()

    x = rng.integers(0, 256, 2**21, np.uint8)
    for found, expected in zip(cyops.fuse(f)(x), f(x), strict=True):
        assert_exact(found, expected)
    assert tables
