"""Short sums have NumPy's bits in every layout, and long ones are no less accurate than NumPy's."""

import numpy as np
import pytest

import cyops
from cyops._kernels.consume.short_lanes import reduce_short_lanes
from cyops._kernels.engine.statistic_table import Answer
from tests.support.fused_calls import check, defined, fused, is_on_kernels, lines

CALLS = """
    x.sum(axis); x.mean(axis, keepdims=True); x.var(axis); x.std(axis, ddof=1); np.nansum(x, axis)
    np.nanmean(x, axis); np.nanvar(x, axis, ddof=1); np.nanstd(x, axis); (x * 3 + 1).mean(axis)
    np.add.reduce(x, axis); (x - 1).std(axis, ddof=0.5); np.average(x, axis); x.sum(axis, "f8")
    np.average(x, axis, weights=abs(x) + 1); x.mean(axis, "f4"); x.var(axis, "f8")
    (-0.0 * abs(x)).sum(axis); x.sum(axis, where=x > 0); x.sum(axis, initial=0.1)
    x.mean(axis, where=x > -99); np.nanvar(x, axis, where=~(x < -50), ddof=1)
    x.std(axis, where=x[..., :1] > -50, ddof=2); np.sum(x * 2, axis, where=x[0] > 0)
    x.sum(axis, where=abs(x) < 200); np.nanmean(x, axis, where=np.ones_like(x, bool))
    x.mean(axis, x.dtype.char); x.real.var(axis, x.real.dtype.char); x.real.sum(axis, 'f2')
    x.sum(axis, out=x.max(axis, keepdims=True), keepdims=True)
"""
ALONG_ONE_AXIS = """
    np.linalg.norm(x, axis=axis); np.linalg.norm(x - 1, 1, axis, True)
    np.average(x, axis, weights=np.linspace(0.1, 1, x.shape[axis], dtype="f4"))
"""
DTYPES = ["f4", "f4", "f4", "f8", "f8", ">f4", "i2", "i8", "f2", "f2", "c8", "c16"]


def in_some_layout(rng, shape, dtype):
    """Permuted, with gaps, backwards, broadcast or unaligned; and with NaN in a few lanes."""
    order = rng.permutation(len(shape)) if rng.random() < 0.5 else np.arange(len(shape))
    steps = rng.choice([1, 1, 1, 1, 2, -1], len(shape))
    extents = [shape[at] * abs(steps[at]) + (rng.random() < 0.2) for at in order]
    x = (rng.normal(size=extents) * {"i8": 2.0**60, "f2": 30}.get(dtype, 100)).astype(dtype)
    if x.dtype.kind == "c":
        x.imag = rng.normal(size=extents) * 100
        x.imag[rng.random(x.shape) < 0.01] = rng.choice([np.nan, np.inf])
    if x.dtype.kind in "fc":
        x[rng.random(x.shape) < 0.02] = np.nan
    if rng.random() < 0.1:
        x = np.frombuffer(b"." + x.tobytes(), x.dtype, offset=1).reshape(x.shape)
    x = x.transpose(np.argsort(order))[tuple(slice(None, None, step) for step in steps)]
    x = x[tuple(map(slice, shape))]
    return np.broadcast_to(x[..., :1], shape) if rng.random() < 0.05 else x


def with_short_lanes(rng, n_axes):
    lane = [(2,), (3,), (4,), (7,), (8,), (9,), (16,), (23,), (32,), (1,)]
    lane += [(2, 2), (3, 3), (4, 4), (2, 16), (8, 3), (2, 2, 2), (1, 9)] * (n_axes > 1)
    extents = lane[rng.integers(len(lane))]
    others = rng.choice([1, 2, 5, 17, 140], rng.integers(3)).tolist()
    axes = sorted(rng.permutation(len(extents) + len(others))[: len(extents)].tolist())
    for axis, extent in zip(axes, extents, strict=True):
        others.insert(axis, extent)
    return in_some_layout(rng, others, rng.choice(DTYPES)), axes[0] if len(axes) == 1 else (*axes,)


def assert_same_bits(function, *args):
    """Of the arrays as they lie, which a copy would tidy."""
    got, expected = fused(function)(*args), function(*args)
    assert (type(got), got.dtype, got.shape) == (type(expected), expected.dtype, expected.shape)
    if got.dtype.kind == "c":
        got, expected = (np.stack([x.real, x.imag]) for x in (got, expected))
    if got.dtype.kind == "f":
        got, expected = (np.where(np.isnan(x), np.nan, x) for x in (got, expected))
    assert got.tobytes() == expected.tobytes()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("line", lines(CALLS) + lines(ALONG_ONE_AXIS))
def test_a_short_sum_has_numpys_bits(engine, rng, line):
    function = defined(f"f = lambda x, axis: {line}")
    for _ in range(25):
        x, axis = with_short_lanes(rng, 1 if line in ALONG_ONE_AXIS else 3)
        try:
            assert_same_bits(function, x, axis)
        except AssertionError as error:
            error.add_note(f"of {x.dtype} {x.shape}, with strides {x.strides}, along {axis}")
            raise


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "c8", "c16"])
@pytest.mark.parametrize(
    "line",
    lines("""
        x.sum(axis); x.mean(axis); np.nanmean(x, axis); x.sum(axis, where=m); x.real.var(axis)
        np.nansum(x, axis, where=m); x.mean(axis, where=m); np.nanstd(x.real, axis, where=m, ddof=1)
    """),
)
def test_long_runs_of_any_float_add_on_the_kernels(tier, rng, line, dtype):
    """Dense masks leave runs that NumPy deals out. Halves overflow, and have subnormal squares."""
    function = defined(f"f = lambda x, m, axis: {line}")
    layouts = [((300, 32), 1, "C"), ((19, 300), 0, "F"), ((70, 3, 9), (1, 2), "C")]
    layouts += [((2, 70, 13), (0, 2), "C"), ((5, 12, 130), 1, "C")]
    for shape, axis, order in layouts:
        x = np.empty(shape, dtype, order)
        x.real = rng.normal(size=shape) * rng.choice([1e-3, 1, 1e4])
        if x.dtype.kind == "c":
            x.imag = np.where(rng.random(shape) < 0.005, np.nan, rng.normal(size=shape))
        x[rng.random(shape) < 0.005] = np.nan
        m = np.less(rng.random(shape), 0.93, out=np.empty_like(x, bool))
        assert_same_bits(function, x, m, axis)
        assert all(step.on_kernels for step in cyops.explain(fused(function), x, m, axis).steps)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "line",
    lines("""
        x[m].sum(); x[m].std(); (x * 2)[m].mean(); np.linalg.norm(x[m]); np.cov(x[m], x[m] ** 2)
        x[m.any(1)].mean(0); x[np.arange(len(x)) % 4 == 1].var(0); np.nanmean(x[m]); x[:4, :8].sum()
        np.average(x[m], weights=abs(x)[m]); np.trace(x[:20, :20])
        np.linalg.trace(x.reshape(-1, 10, 10))
        np.lib.stride_tricks.sliding_window_view(x, (3, 3)).mean((2, 3))
        np.lib.stride_tricks.sliding_window_view(x, 9, axis=1).std(-1); np.linalg.norm(x[0, :30])
    """),
)
def test_a_few_selected_items_add_as_in_numpy(rng, line):
    function = defined(f"f = lambda x, m: {line}")
    for count in (3, 8, 17, 32):
        x, m = rng.normal(size=(100, 300)).astype("f4"), np.zeros((100, 300), bool)
        m.flat[rng.permutation(m.size)[:count]] = True
        assert_same_bits(function, x, m)


@pytest.mark.parametrize(
    "grey",
    [
        "rgb.mean(axis=2)",
        "np.nanmean(rgb, axis=2)",
        "rgb[..., 0].copy().reshape(200, 2, 200, 2).mean(axis=(1, 3))",
    ],
)
def test_no_pixel_changes_its_level(rng, grey):
    function = defined(f"f = lambda rgb: ({grey} * 255).astype(np.uint8)")
    rgb = rng.integers(256, size=(400, 400, 3)).astype("f4") / 255
    check(function, rgb, min_size=None)
    assert any(
        step.on_kernels and "mean" in step.call for step in cyops.explain(function, rgb).steps
    )


@pytest.mark.parametrize(
    ("length", "run", "dtype", "answer", "message"),
    [
        (128, 1, "f4", Answer.MEAN, "longer than 127"),
        (9, 2, "f4", Answer.SUM, "runs of 2"),
        (3, 3, "c8", Answer.VARIANCE, "real values"),
        (3, 3, "i4", Answer.SUM, "float or complex"),
    ],
)
def test_the_kernel_refuses_what_it_would_get_wrong(length, run, dtype, answer, message):
    x, out = np.ones((5, length), dtype), np.zeros(5, dtype)
    with pytest.raises((TypeError, ValueError), match=message):
        reduce_short_lanes(x, (1,), run, answer, False, 0, out)
    assert not out.any()


def test_constant_data_has_no_spread():
    def f(x):
        return x.mean(), x.std(), ((x - x.mean()) / x.std())[0]

    with np.errstate(invalid="ignore"):
        mean, spread, score = fused(f)(np.full(100_000, 0.1))
    assert (mean, spread) == (0.1, 0) and np.isnan(score)


@pytest.mark.filterwarnings("ignore:Precision loss")
def test_other_libraries_statistics_of_constant_data():
    stats, metrics = pytest.importorskip("scipy.stats"), pytest.importorskip("sklearn.metrics")
    x = np.full(100_000, 0.1)
    skew, r2_score = fused(stats.skew), fused(metrics.r2_score)
    assert np.isnan(skew(x)) and is_on_kernels(skew, x)
    assert is_on_kernels(r2_score, x, x + 0.1)
    if x.mean() == 0.1:  # which an unfused helper finds, and NumPy 2.0 misses
        assert r2_score(x, x + 0.1) == 0


def test_a_trace_is_as_accurate_as_a_sum():
    x = np.broadcast_to(0.1, (10**5, 10**5))
    assert fused(lambda x: np.trace(x))(x) == np.trace(cyops.lazy(x)) == 10**4


@pytest.mark.parametrize("line", ["np.histogram(k, 8, weights=w)[0]", "np.bincount(k, w)"])
def test_no_sum_by_label_is_less_accurate_than_the_call_that_it_replaces(rng, line):
    function, labels = defined(f"f = lambda k, w: {line}"), rng.integers(8, size=2**24, dtype="u1")
    weights, exact = np.broadcast_to(0.1, labels.shape), np.bincount(labels) * 0.1
    ours, theirs = (abs(f(labels, weights) - exact).max() for f in (fused(function), function))
    assert ours <= theirs
