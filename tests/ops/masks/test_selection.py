"""The ops that move data by a mask: `boolean_mask` and `where` with three arguments."""

import itertools

import numpy as np
import pytest

import cyops
from tests.support import arrays
from tests.support.differential import check, check_into


def test_boolean_mask_on_every_dtype_in_every_layout(engine, rng):
    for dtype, layout in itertools.product(arrays.DTYPES, arrays.LAYOUTS):
        x = arrays.arrange(arrays.draw(rng, (5, 19, 7), dtype), layout)
        for axis, covered in ((0, 3), (0, 2), (1, 1), (2, 1)):
            cond = arrays.hits(rng, x.shape[axis : axis + covered])
            check("boolean_mask", x, arrays.in_any_layout(rng, cond, arrays.LAYOUTS), axis)


def test_boolean_mask_around_every_seam(engine, rng):
    for dtype, size in itertools.product(arrays.ONE_PER_WIDTH, arrays.SEAM_SIZES):
        x = arrays.draw(rng, size, dtype)
        for density in arrays.DENSITIES:
            check("boolean_mask", x, arrays.hits(rng, size, density=density))


def test_boolean_mask_compresses_every_pattern_of_eight(engine, rng):
    cond = np.unpackbits(np.arange(256, dtype=np.uint8)).view(bool)
    for dtype in arrays.ONE_PER_WIDTH:
        check("boolean_mask", arrays.draw(rng, cond.size, dtype), cond)


def test_boolean_mask_keeps_rows_of_any_width(engine, rng):
    widths = (0, 1, 2, 3, 4, 5, 8, 17, 64, 300)
    for dtype, width, batch in itertools.product(arrays.ONE_PER_WIDTH, widths, (1, 3)):
        x = arrays.draw(rng, (batch, 70, width), dtype)
        for density in (0.1, 0.9):
            check("boolean_mask", x, arrays.hits(rng, 70, density=density), axis=1)


def test_boolean_mask_keeps_a_few_columns_of_many_rows(engine, rng):
    for dtype, n_kept in itertools.product(arrays.ONE_PER_WIDTH, range(1, 10)):
        cond = rng.permutation(11) < n_kept
        check("boolean_mask", arrays.draw(rng, (1500, 11), dtype), cond, axis=1)


def test_boolean_mask_over_every_run_of_axes(engine, rng):
    for shape in ((4, 3, 9, 5), (2, 0, 3), (3, 1, 1, 70)):
        x = arrays.draw(rng, shape, np.int32)
        for axis in range(x.ndim):
            for stop, density in itertools.product(range(axis, x.ndim + 1), (0, 0.5, 1)):
                cond = arrays.hits(rng, shape[axis:stop], density=density)
                check("boolean_mask", x, cond, axis)
                check("boolean_mask", arrays.in_any_layout(rng, x), cond, axis - x.ndim)


def test_zero_dimensional_empty_and_many_axes(engine, rng):
    for shape, density in itertools.product(arrays.AWKWARD_SHAPES, (0, 0.5, 1)):
        x, y = (arrays.in_any_layout(rng, arrays.draw(rng, shape, np.float32)) for _ in "xy")
        cond = arrays.in_any_layout(rng, arrays.hits(rng, shape, density=density))
        check("boolean_mask", x, cond)
        check("where", cond, x, y)


def test_where_on_every_dtype_in_every_layout(engine, rng):
    shape = (3, 5, 37)
    for dtype, layout in itertools.product(arrays.DTYPES, arrays.LAYOUTS):
        cond = arrays.hits(rng, shape, dtype)
        x, y = arrays.draw(rng, (2, *shape), dtype)
        check("where", *(arrays.arrange(operand, layout) for operand in (cond, x, y)))
        check("where", cond, arrays.arrange(x, layout), arrays.in_any_layout(rng, y))


def test_where_around_every_seam(engine, rng):
    densities = itertools.cycle((0.5, 0, 0.02, 1))
    for size, dtype in itertools.product(arrays.SEAM_SIZES, arrays.ONE_PER_WIDTH):
        x, y = arrays.draw(rng, (2, size), dtype)
        a, b = arrays.draw(rng, 2, dtype)
        cond = arrays.hits(rng, size, density=next(densities))
        for arms in ((x, y), (x, b), (a, y), (a, b)):
            check_into("c", "where", cond, *arms)


def test_where_broadcasts_all_three_operands(engine, rng):
    shapes = ((), (3,), (67, 1), (4, 1, 1), (4, 1, 3), (4, 67, 3))
    for cond_shape, x_shape, y_shape in itertools.product(shapes, repeat=3):
        x, y = (arrays.draw(rng, shape, np.int16) for shape in (x_shape, y_shape))
        check("where", arrays.hits(rng, cond_shape), x, y)


@np.errstate(invalid="ignore")  # Casting a signalling NaN raises the flag.
def test_where_promotes_every_pair_of_dtypes(engine, rng):
    pairs = ((a, b) for a in arrays.NUMBERS for b in arrays.numbers_promotable_with(a))
    for x_dtype, y_dtype in pairs:
        cond = arrays.hits(rng, (3, 101))
        x, y = (arrays.draw(rng, cond.shape, dtype) for dtype in (x_dtype, y_dtype))
        check("where", cond, x, y)
        check("where", cond, arrays.in_any_layout(rng, x), y[0, 0])


def test_where_promotes_time_units(engine, rng):
    calendar, fixed = ("Y", "M"), ("W", "D", "h", "s", "ms", "ns")
    pairs = [
        *itertools.product(["M8"], calendar + fixed, calendar + fixed),
        *itertools.product(["m8"], calendar, calendar),
        *itertools.product(["m8"], fixed, fixed),
    ]
    for kind, *units in pairs:
        x, y = (arrays.draw(rng, 200, f"{kind}[{unit}]", special=False) for unit in units)
        x[::7] = y[::5] = "NaT"
        for other in (y, y[0], y[1]):
            check("where", arrays.hits(rng, 200), x, other)


def test_where_takes_integers_as_timedeltas(rng):
    x, cond = arrays.draw(rng, 100, arrays.TIMEDELTA), arrays.hits(rng, 100)
    for y in (7, arrays.draw(rng, 100, np.int32), np.timedelta64("NaT", "ms")):
        check("where", cond, x, y)


@np.errstate(invalid="ignore")
def test_where_treats_python_scalars_as_weak(rng):
    scalars = (True, 0, 100, 0.1, -0.0, np.inf, np.nan, 1 - 2j)
    cond = arrays.hits(rng, 70)
    for dtype, scalar in itertools.product(arrays.NUMBERS, scalars):
        x = arrays.draw(rng, 70, dtype)
        check("where", cond, x, scalar)
        check("where", cond, scalar, x)
    for pair in itertools.product(scalars, repeat=2):
        check("where", cond, *pair)


@pytest.mark.parametrize("dtype", arrays.INTEGERS, ids=str)
def test_where_takes_python_ints_up_to_the_ends_of_the_dtype(dtype):
    for end in (np.iinfo(dtype).min, np.iinfo(dtype).max):
        check("where", [True, False], np.ones(2, dtype), end)


def test_large_arrays(default_tiles, rng):
    cases = [
        ((600_001,), np.uint8, "c"),
        ((411, 523), np.float32, "fortran"),
        ((200, 301, 3), np.int16, "c"),
        ((30, 40, 70), np.complex128, "reversed"),
    ]
    for shape, dtype, layout in cases:
        x = arrays.arrange(arrays.draw(rng, shape, dtype), layout)
        cond = arrays.hits(rng, shape)
        check("where", cond, x, arrays.draw(rng, shape, dtype))
        check("where", cond, arrays.draw(rng, shape[-1:], np.int8), x)
        check("boolean_mask", x, cond)
        check("boolean_mask", x, arrays.hits(rng, shape[:-1]))
        check("boolean_mask", x, arrays.hits(rng, shape[-1:], density=0.7), -1)


def test_boolean_mask_across_the_grain_of_memory(engine, rng):
    for dtype, density in itertools.product(arrays.ONE_PER_WIDTH, (0.01, 0.6)):
        for shape in ((70, 1100), (300, 40), (9, 30, 50)):
            x = np.asfortranarray(arrays.draw(rng, shape, dtype))
            check("boolean_mask", x, rng.random(shape[-1]) < density, -1)
            check("boolean_mask", x[::2], rng.random(shape[1:]) < density, 1)


def test_boolean_mask_of_a_huge_empty_array():
    x = np.empty((0, 2**28, 2**20), np.uint8)
    assert cyops.boolean_mask(x, np.broadcast_to(True, 2**28), 1).shape == x.shape


def test_where_refuses_to_mix_dates_with_durations():
    with pytest.raises(TypeError, match=r"^where: .*timedelta64"):
        cyops.where(True, np.ones(1, "m8[Y]"), np.ones(1, "M8[ns]"))
