"""What an expression hands out, the errors that it reports, and its meaning on Dask."""

import pickle
import pickletools

import numpy as np
import pytest

import cyops
from cyops import evaluate, lazy


def test_a_condition_keeps_its_values_after_a_write_through_it(x):
    y, expected = np.ones_like(x), x >= 0
    with np.errstate(all="raise"):
        bad = lazy(x) < 0
    x[bad] = 0
    y[bad] = 0
    np.testing.assert_array_equal(y, expected)


def test_a_write_to_what_was_handed_out_is_kept(x):
    z = np.sqrt(lazy(x))
    np.array(z)[:] = evaluate(z)[:] = 7
    assert np.isnan(z.max())
    np.nan_to_num(z, copy=False)
    assert z.min() == 0


def test_scipy_writes_to_an_expression_that_is_its_output(x):
    z = lazy(x) * 2
    pytest.importorskip("scipy.ndimage").maximum_filter1d(x, 3, output=z)
    assert z.min() > 0


def test_an_in_place_operator_shows_under_every_name(x):
    mask = np.ones(len(x), bool)
    wrapper = lazy(mask)
    wrapper &= lazy(x) > 0
    np.testing.assert_array_equal(mask, x > 0)
    sky = good = lazy(x) > 0
    sky &= lazy(x) < 5
    np.testing.assert_array_equal(evaluate(good), (x > 0) & (x < 5))


def test_a_computed_expression_is_no_target(x):
    z = lazy(x) + 1
    with pytest.raises(TypeError, match="evaluate"):
        np.clip(z, 0, 2, out=z)
    z = evaluate(z)
    assert np.clip(lazy(z), 0, 2, out=z).max() == 2


def test_a_pickle_holds_the_values_and_no_operand():
    salaries = np.arange(1000.0) + 0.123
    data = pickle.dumps(lazy(salaries) > 5)
    assert len(pickletools.optimize(data)) < 2 * salaries.size
    assert salaries[7].tobytes() not in data
    np.testing.assert_array_equal(evaluate(pickle.loads(data)), salaries > 5)


STEPS = [
    lambda a: a / 0,
    lambda a: np.log(a - 1),
    lambda a: a * 1e308 * 10,
    lambda a: (a * 1e300).astype("f4"),
    lambda a: a.astype(int) // 0,
    lambda a: np.divide(a, 0, out=np.empty(3)),
    lambda a: np.sum(a * 5e307),
    lambda a: np.where(a > 9, a / 0, 0),
    lambda a: (a * 1e-300) ** 2,
]


@pytest.mark.parametrize("step", STEPS)
def test_an_error_that_was_asked_for_is_raised_or_reported(step):
    a, calls = np.array([1.0, 2, 3]), []
    with np.errstate(all="raise"), pytest.raises(FloatingPointError):
        step(lazy(a))
    with np.errstate(all="call", call=lambda kind, flag: calls.append(kind)):
        step(a)
        expected, calls[:] = calls.copy(), []
        np.asarray(step(lazy(a)))
    assert calls == expected


def test_an_error_that_was_asked_for_is_raised_when_dask_computes():
    chunked = pytest.importorskip("dask.array").ones(4, chunks=2)
    with np.errstate(all="raise"):
        z = lazy(chunked) / 0
    with pytest.raises(FloatingPointError):
        evaluate(z).compute()


@pytest.mark.parametrize("shape", [(1,), (8193,), (3, 1), (3, 8193)])
def test_a_power_has_numpys_bits_wherever_it_is_cut(engine, shape):
    base, exponent = np.full(shape, -np.inf), np.full(shape, 0.5)
    assert (evaluate(lazy(base) ** exponent) == np.inf).all()
    if shape == (3, 8193):
        by_row = np.array([[0.5], [1.5], [0.5]])
        assert (evaluate(lazy(base) ** by_row) == np.inf).all()


@pytest.mark.parametrize("size", [9, 20_000])
@pytest.mark.parametrize("dtype", ["?", "i1", "f2", "f4", "f8", "c8"])
@pytest.mark.parametrize("exponent", [2, 0, 1, 2.0, 0.5, -1.0, 0.0, 1.0, 2.5, True])
def test_a_power_by_an_array_without_axes_is_numpys(rng, size, dtype, exponent):
    """Before NumPy 2.3, some of these keep the dtype of the base."""
    base, exponent = (rng.random(size) * 5 + 1).astype(dtype), np.array(exponent)
    for given in (exponent, lazy(exponent), lazy(exponent[None])[0, ...] * np.True_):
        np.testing.assert_array_equal(evaluate(lazy(base) ** given), base**exponent, strict=True)


@pytest.mark.parametrize("dtype", ["c8", "c16"])
@pytest.mark.parametrize("ufunc", [np.add, np.subtract, np.multiply, np.divide])
def test_complex_arithmetic_with_a_scalar_has_numpys_bits(engine, rng, dtype, ufunc):
    z = rng.normal(size=(7, 2002)).view(complex).astype(dtype)
    for other in (0.3 - 1.7j, 1.1, z[0, 0], z[:, :1], z[:, :1] * z[:1]):
        assert evaluate(ufunc(lazy(z), other)).tobytes() == ufunc(z, other).tobytes()
        assert evaluate(ufunc(other, lazy(z))).tobytes() == ufunc(other, z).tobytes()


def test_a_power_of_dask_blocks_of_one_item():
    da = pytest.importorskip("dask.array")
    base, exponent = da.full(3, -np.inf, chunks=1), da.full(3, 0.5, chunks=1)
    assert evaluate(lazy(base) ** exponent).compute().tolist() == [np.inf] * 3


@pytest.mark.parametrize("on_dask", [False, True])
@pytest.mark.parametrize("name", ["sum", "mean", "var", "min", "max", "median", "describe"])
def test_an_item_that_was_left_out_causes_no_error(name, on_dask):
    wrap = pytest.importorskip("dask.array").asarray if on_dask else np.asarray
    function, exponents = getattr(cyops, name), np.array([1, -1, 2])
    for powers in (2 ** lazy(wrap(exponents)), (2 ** lazy(wrap(exponents))).astype("g")):
        result = function(powers, where=wrap(exponents > 0))
        np.testing.assert_array_equal(np.array(result), function([2, 4]))
    if name in ("sum", "min", "max"):
        spans = lazy(wrap(np.array([1, 10**9, 3], "m8[D]"))).astype("m8[ns]")
        for reduce in (function, getattr(np, name)):
            initial = (
                {}
                if reduce is function
                else {"initial": np.timedelta64(0 if name == "sum" else 2, "D")}
            )
            result = reduce(spans, where=exponents > 0, **initial)
            assert np.asarray(result) == function(np.array([1, 3], "m8[D]"))


@pytest.mark.parametrize("on_dask", [False, True])
def test_a_time_that_was_left_out_of_a_mean_need_not_fit(on_dask):
    wrap = pytest.importorskip("dask.array").asarray if on_dask else np.asarray
    spans = lazy(wrap(np.array([1, 10**9, 3], "m8[D]"))).astype("m8[ns]")
    assert np.mean(spans, where=np.array([True, False, True])) == np.timedelta64(2, "D")


def test_a_dask_array_of_masked_blocks_is_refused():
    masked = np.ma.array([1, 100, 3], mask=[0, 1, 0])
    chunked = pytest.importorskip("dask.array").from_array(masked, 2)
    with pytest.raises(TypeError, match=r"^lazy: .*filled"):
        lazy(chunked)
    assert cyops.mean(chunked, nan="omit").compute() == 2


@pytest.mark.parametrize(
    "call",
    [
        lambda x: np.mean(x, axis=5),
        lambda x: x.max(axis=5),
        lambda x: np.median(x, axis=5),
        lambda x: np.count_nonzero(x, axis=5),
        lambda x: np.quantile(x, 2),
        lambda x: np.nanpercentile(x, 200),
    ],
)
def test_a_bad_argument_is_refused_before_dask_computes(call):
    def fail(block):
        raise AssertionError("computed")

    chunked = pytest.importorskip("dask.array").ones(3).map_blocks(fail, meta=np.ones(0))
    with pytest.raises(ValueError):
        call(lazy(chunked))


def test_scalars_that_print_alike_have_dask_keys_of_their_own():
    da = pytest.importorskip("dask.array")
    x = lazy(da.full(2, 0.1, dtype="f4"))
    with np.printoptions(legacy="1.25"):
        weak, strong = da.compute(evaluate(x == 0.1), evaluate(x == np.float64(0.1)))
    assert weak.all() and not strong.any()


def test_an_operand_that_opts_out_answers():
    class Aloof:
        __array_ufunc__ = None
        __radd__ = __rand__ = __rmatmul__ = __lt__ = lambda self, other: "answered"

    a = np.array([1.0, 2])
    assert lazy(a) == pytest.approx(a)
    assert lazy(a) * 2 != pytest.approx(a)
    x, other = lazy(a), Aloof()
    assert x + other == (x > 0) & other == x @ other == (x > other) == "answered"


def test_the_keywords_of_a_ufuncs_methods():
    a = np.arange(4)
    assert np.add.reduceat(lazy(a), indices=[0, 2]).tolist() == [1, 5]
    assert np.add.reduceat(array=lazy(a), indices=lazy([0, 2])).tolist() == [1, 5]
    assert np.add.reduce(array=lazy(a)) == np.add.accumulate(array=lazy(a))[-1] == 6


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("function", [np.nanquantile, np.nanpercentile])
def test_quantiles_of_nothing_keep_the_axis_of_q(function):
    assert function(lazy(np.empty((0, 3))), [0.1, 0.9], axis=0).shape == (2, 3)


def test_any_true_byte_is_one_in_a_step_that_numpy_makes():
    two = pytest.importorskip("ml_dtypes").bfloat16(2)
    assert cyops.evaluate(lazy(np.full(5, 200, np.uint8).view(bool)) ** two).tolist() == [1] * 5
