"""Operators and ufuncs have NumPy's shapes, dtypes and bits."""

import itertools
import operator

import numpy as np
import pytest

import cyops
from cyops import evaluate, lazy
from tests.frontends.lazy.twins import check_twins, plain
from tests.fuzz.expressions import EXTREMES, UFUNCS
from tests.support import arrays
from tests.support.memory import peak_bytes
from tests.support.twice import assert_exact

ARITHMETIC = (operator.add, operator.sub, operator.mul, operator.truediv)
ARITHMETIC += (operator.floordiv, operator.mod, operator.pow)
BITWISE = (operator.and_, operator.or_, operator.xor, operator.lshift, operator.rshift)
UNARY = (operator.neg, operator.pos, operator.abs, operator.invert)
LEAST = np.iinfo(np.int64).min
# No loop that the kernels can call has the bits of ml_dtypes for these.
WHOLE_ON_BFLOAT16 = {"arctan2", "float_power", "nextafter", "power", "sign", "spacing"}

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def every_pair(first, second):
    """Without signalling NaNs, as which NaN a step gives is left open."""
    pools = [plain(arrays.special_values(dtype)) for dtype in (first, second)]
    with np.errstate(invalid="ignore"):
        for pool in pools:
            if pool.dtype in arrays.FLOATS:
                pool[np.isnan(pool)] = np.nan
    return np.meshgrid(*pools)


@pytest.mark.parametrize("function", ARITHMETIC + BITWISE, ids=lambda f: f.__name__)
def test_operators_on_the_special_values_of_every_pair_of_dtypes(function):
    for dtypes in itertools.product(arrays.NUMBERS, repeat=2):
        if function not in BITWISE[:3] or dtypes.count(arrays.BOOL) != 1:
            x, y = every_pair(*dtypes)
            check_twins(lambda lazy, x=x, y=y: function(lazy(x), lazy(y)))


@pytest.mark.parametrize("function", ARITHMETIC + BITWISE, ids=lambda f: f.__name__)
def test_scalars_stay_scalars_on_either_side(function):
    scalars = (0, 2, -1, 300, 2**63, 0.5, 2.0, 0.0, -0.0, 1e300, 1j, np.int8(2), np.float32(0.5))
    for dtype, scalar in itertools.product(arrays.NUMBERS[function in BITWISE :], scalars):
        x = arrays.special_values(dtype)
        check_twins(lambda lazy, x=x, scalar=scalar: function(lazy(x), scalar))
        check_twins(lambda lazy, x=x, scalar=scalar: function(scalar, lazy(x)))


def test_arrays_and_lists_on_either_side(rng):
    x, y = rng.integers(1, 5, (2, 3, 4), np.int16)
    for function, other in itertools.product(
        ARITHMETIC + BITWISE, (y, y[0].tolist(), y[0, 0, ...])
    ):
        check_twins(lambda lazy, f=function, other=other: f(lazy(x), other))
        check_twins(lambda lazy, f=function, other=other: f(other, lazy(x)))


def test_unary_operators_in_every_layout(engine, rng):
    for function, dtype in itertools.product(UNARY, arrays.DTYPES):
        x = arrays.in_any_layout(rng, np.resize(arrays.special_values(dtype), (5, 67)))
        check_twins(lambda lazy, f=function, x=x: f(lazy(x)))


@pytest.mark.parametrize("dtype", arrays.DTYPES, ids=str)
def test_every_ufunc(dtype):
    n_computed = 0
    for ufunc in UFUNCS:
        operands = every_pair(dtype, dtype)[: ufunc.nin]
        if ufunc in EXTREMES:  # either zero will do
            operands = [np.where(x.astype(bool), x, x.flat[1]) for x in operands]
        try:
            ufunc.resolve_dtypes((*[x.dtype for x in operands], None))
        except TypeError:
            with pytest.raises(TypeError):
                ufunc(*map(lazy, operands))
            continue
        if ufunc is np.power and dtype.kind == "i":  # a negative exponent is an error
            operands = [operands[0], np.maximum(operands[1], 0)]
        has_values = check_twins(lambda lazy, f=ufunc, operands=operands: f(*map(lazy, operands)))
        # Newer NumPy refuses a sum of times that overflows.
        assert has_values or (dtype.kind in "mM" and ufunc in (np.add, np.subtract)), ufunc
        n_computed += 1
    assert n_computed >= 10


def test_operators_that_are_not_element_wise_give_arrays(rng):
    x = rng.integers(1, 9, (3, 3))
    for function, other in itertools.product((operator.matmul, divmod), (x, x.tolist(), lazy(x))):
        np.testing.assert_equal(function(lazy(x) + 1, other), function(x + 1, x))
        np.testing.assert_equal(function(other, lazy(x) + 1), function(x, x + 1))


def test_a_ufunc_of_another_library(rng):
    special = pytest.importorskip("scipy.special")
    x = rng.normal(size=100)
    check_twins(lambda lazy: special.erf(lazy(x) * 2) + 1)


def test_conditions_take_part_in_arithmetic_and_compare(rng):
    x, y = rng.normal(size=(2, 100)).astype(np.float32)
    check_twins(lambda lazy: (lazy(x) > 0) * y + (lazy(y) > 0))
    check_twins(lambda lazy: (lazy(x) > 0) + (lazy(y) > 0))
    check_twins(lambda lazy: (lazy(x) > 0) == (lazy(y) > 0))
    check_twins(lambda lazy: (lazy(x) > 0) < (y > 0))
    check_twins(lambda lazy: (lazy(x) > 0) << 3)


def test_each_step_rounds_to_its_own_dtype(tier):
    x = np.full(100, 1 + 2**-12, np.float32)
    assert not evaluate(lazy(x) * x - np.float32(1 + 2**-11)).any()  # fused, it is 2**-24
    for dtype in arrays.FLOATS:
        large = np.full(100, 2.0**15, dtype)
        assert not evaluate(lazy(large) + dtype.type(2.0**-45) - large).any()


def test_integers_wrap_unless_widened():
    a, b = np.array([3], np.uint8), np.array([5], np.uint8)
    assert evaluate(abs(lazy(a) - b)).tolist() == [254]
    assert evaluate(abs(lazy(a).astype(np.int16) - b)).tolist() == [2]


@pytest.mark.parametrize(
    ("left", "function", "right", "answer"),
    [
        (-7, operator.mod, 3, 2),
        (-7, operator.floordiv, 2, -4),
        (LEAST, operator.floordiv, -1, LEAST),
        (LEAST, operator.mod, -1, 0),
        (7, operator.floordiv, 0, 0),
        (7, operator.mod, 0, 0),
        (7, operator.lshift, 64, 0),
        (-7, operator.rshift, 64, -1),
    ],
)
def test_integer_operators_follow_python_and_not_c(engine, left, function, right, answer):
    x = np.full(300, left, np.int64)
    for other in (right, np.full(300, right)):
        assert evaluate(function(lazy(x), other)).tolist() == [answer] * 300


def test_floating_point_errors_are_silent_unless_asked_for_where_the_step_is_written():
    for dtype in (np.float16, np.float32, np.longdouble):
        x = lazy(np.array([0, -1, 6e4], dtype))
        cond = np.isnan(np.log(x) / x * 1e300)
        with np.errstate(all="raise"):
            assert cyops.count_nonzero(cond) == 1
            assert np.ones(3).sum() == 3  # no flag is left for NumPy to find


def test_sums_and_differences_of_times(engine, rng):
    dates, spans = (rng.integers(-999, 999, 300).astype(dtype) for dtype in ("M8[s]", "m8[ms]"))
    dates[::7] = spans[::11] = "NaT"
    check_twins(lambda lazy: lazy(dates)[1:] - lazy(dates)[:-1] > np.timedelta64(1, "m"))
    check_twins(lambda lazy: lazy(dates) + spans - np.timedelta64(1, "h"))
    check_twins(lambda lazy: abs(lazy(dates) - np.datetime64("1970-01-02")) / spans)
    check_twins(lambda lazy: lazy(spans) * 1.5 // 2)


@pytest.mark.parametrize(
    "build",
    [
        lambda days: days.astype("M8[ns]"),
        lambda days: days + np.timedelta64(1, "ns"),
        lambda days: days - np.zeros(2, "M8[ns]"),
        lambda days: np.maximum(days, np.datetime64(0, "ns")),
        lambda days: (days - np.datetime64(0, "D")) % np.timedelta64(7, "ns"),
    ],
)
def test_a_change_of_unit_that_overflows(engine, build):
    days = np.array(["2020-01-01", "9999-12-31"], "M8[D]")
    expression = build(lazy(days))
    with pytest.raises(OverflowError, match=r"^evaluate: .*does not fit"):
        evaluate(expression)
    with pytest.raises(OverflowError, match=r"^count_nonzero: "):
        cyops.count_nonzero(expression)
    days[1] = days[0]
    assert_exact(evaluate(build(lazy(days))), build(days))


def test_an_error_of_a_value_is_raised_only_if_the_result_depends_on_it(engine):
    exponents = np.resize([2, -1, 3], 600)
    powers, is_valid = 2 ** lazy(exponents), exponents >= 0
    for call in (evaluate, cyops.count_nonzero, cyops.flatnonzero, np.asarray):
        with pytest.raises(ValueError, match="negative integer powers"):
            call(powers)
    with pytest.raises(ValueError, match=r"^where: "):
        cyops.where(~is_valid, powers, 0)
    assert cyops.where(is_valid, powers, 0).tolist() == [4, 0, 8] * 200
    assert cyops.boolean_mask(powers, is_valid).tolist() == [4, 8] * 200
    assert evaluate(powers[::3]).tolist() == [4] * 200


def test_other_dtypes_go_through_numpy():
    words, numbers = np.array(["a", "bc"]), np.array([2**70, 3], object)
    check_twins(lambda lazy: lazy(words) + "d" == "bcd")
    check_twins(lambda lazy: (lazy(numbers) * 2 + 1).astype(float) / 2)
    check_twins(lambda lazy: np.sqrt(lazy(np.arange(5)).astype(np.longdouble)) - 1)


@pytest.mark.parametrize("dtype", arrays.DTYPES, ids=str)
def test_no_step_on_a_kernel_dtype_makes_an_array(dtype):
    x = np.ones(2**19, np.int8).astype(dtype)
    functions = {"c": (np.add, np.subtract, np.multiply, np.divide, np.absolute)}
    functions |= {"m": (np.add, np.subtract), "M": (np.subtract,)}
    whole = []
    for ufunc in functions.get(dtype.kind, UFUNCS):
        try:
            expression = ufunc(*[lazy(x)] * ufunc.nin)
        except TypeError:
            continue
        cyops.find_first(expression)  # so that no cache grows while memory is measured
        if peak_bytes(lambda each=expression: cyops.find_first(each)) > x.size // 2:
            whole.append(ufunc.__name__)
    assert set(whole) <= (WHOLE_ON_BFLOAT16 if dtype.name == "bfloat16" else set())


@pytest.mark.parametrize("ufunc", UFUNCS, ids=lambda ufunc: ufunc.__name__)
def test_any_true_byte_counts_as_one(ufunc):
    odd = np.array([[0, 227, 2, 0, 1], [4, 0, 64, 0, 255]], np.uint8).view(bool)[: ufunc.nin]
    with np.errstate(all="ignore"):
        try:
            expected = ufunc(*(odd.view(np.uint8) != 0))
        except TypeError:
            with pytest.raises(TypeError):
                ufunc(*map(cyops.lazy, odd))
        else:
            actual = cyops.evaluate(ufunc(*map(cyops.lazy, odd)))
            arrays.assert_same_values(actual, expected, any_nan=True)
