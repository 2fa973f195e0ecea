"""Each kind of step gives NumPy's result, and those that the docs list run on the kernels."""

import numpy as np
import pytest

import cyops
from tests.support.fused_calls import check, defined, fused, lines
from tests.support.memory import peak_bytes

ON_KERNELS = """
    r = 2 * x + y ** 2 - abs(x) / 3; r = np.hypot(x, y) > 1; r = np.where(x > 0, x, y * 2)
    r = np.clip(x, -1, 1) + x.clip(0, None); r = np.isclose(x, y); r = np.nan_to_num(x / k)
    r = np.round(x, 2); r = np.diff(x, axis=0) + 1; r = (x * 9).astype(np.int16)
    r = x[m]; r = x[x > 0].mean(); r = np.median(x[m]); r = (x[m] - y[m]).std(); r = len(x[m])
    r = np.bincount(k[m], x[m]); r = np.histogram(x[m], 5); r = np.percentile(x[m], [5, 95])
    x[m] = 0; x[x > 0] = y[x > 0]; x[m] *= 2; x[1:] = x[:-1] + y[1:]; x += y * 2; m &= x > 0
    np.copyto(x, y + 1, where=m); np.putmask(x, m, 7); np.multiply(x, y, out=x)
    r = np.ptp(x); r = np.average(x, weights=abs(y)); r = np.linalg.norm(x, axis=1)
    r = np.linalg.norm(x, 1, axis=0); r = np.linalg.norm(x - y, np.inf, axis=-1)
    r = np.cov(x[m], y[m]); r = np.corrcoef(x[m], y[m]); r = np.trace(x); r = np.linalg.trace(x)
    r = np.diag(x[0]); r = np.argwhere(x > 0); r = np.all(np.diff(x) > 0); r = np.nonzero(m)
    r = np.nanmean(x, 0); r = (x - x.mean(1, keepdims=True)).max(0); r = np.unique(k)
    r = x[m[:, 0]].mean(0); r = cyops.sum(x * y, where=x > 0); r = np.where(m & (x > 0))
    r[r > 1] = np.nan; r = np.compress(m[0], x, 1); r = x[m].astype("f4").clip(0, 1).sum()
    r = x[m][x[m] > 0.5].mean(); r = x[m[:, 0]][m[:, 1][m[:, 0]]].sum(); r = x[0].take(k[0])
"""
IN_C_ORDER = """
    r = np.select([x > 1, m], [x, y], -1); r = np.isin(k, [1, 3]); r = np.digitize(x, [-1, 0, 1])
    r = x[k[0]]; r = x - y[0, :4][k]; r = x[m[:, 0]]
"""
OTHERS = """
    r = x @ y.T; r = np.sort(x + y); r = (x + y).T; r = (x + y).reshape(-1); r = (x + y)[1:, 0]
    r = np.take(x, k[0], 0); r = np.isin(k[m], k[0]); r = x[m, None]
    r = (x + y).shape, x[m].shape, x[m].ndim, (x > 0).dtype
    r = divmod(x, 2); r = np.modf(x); r = np.concatenate([x + 1, y]); r = [*(x + y)]
    r = x.astype(">f8") + 1; r = x.astype(">f8")[m]; r = np.add(x, 1, dtype="f4"); r = x + 1j
    r = x.astype(object) + 1; r = k.astype(str) == "1"; r = k.astype("m8[s]") * 2; r = x + [1] * 9
    r = np.ma.masked_less(x, 0) + (y + 1); r = x.view(np.matrix) * (y.T + 1); r = x[:0] + 1
    r = x[0, 0] + x[1, 1]; r = np.array(2.0) * 3; r = np.where(True, 1, 2); r = x[m][:3]
    r = x[m] + y[~m].sum(); r = x[m] * np.arange(m.sum()); x[m] = np.arange(m.sum()); r = +x
    k[m] = 2.7; k[...] = x * 3; x[m[:, 0]] = y[0]; x[m[:, 0], 2] = 5; r = np.sum([x + 1, y])
    r = x.sum(0, None, y[0]); r = np.max(x, 0, out=y[0]); r = np.add.reduce(x + 1)
    r = round(x[0, 0])
    r = np.median(x + 1, overwrite_input=True); r = np.cumsum(x + 1, 0, None, y); r = float(x.max())
    r = np.bincount(k[0])[k[0]]; r = x.astype(float, copy=False); r = np.asarray(x + 1, "f4")
    r = r.clip(0, np.percentile(r, 90)), r; r = (x + 1).sum(axis=tuple(range(1)))
    r = np.tril(x + 1)
    r = np.cov(x[0], y[0]); r = np.corrcoef(x[0], y[0], False)
    r = x.astype("f4", "C"); r = np.diff(x, 1, -1, 0)
    r = x[m[:, 0]] ** k[0]; r = np.add.reduce(x, 0, None, None, True); r = k[0].astype("g")[k]
    r = cyops.evaluate([x + 1, y]); r = cyops.sum(x, by=(k + 1, x > 0))
    r = np.round(x[..., None] * y[0, :2], 1)
    r = np.isin(k, [1], invert=np.array(False)); r = np.histogram(x, density=np.array(False))
    r = np.histogram(x, np.sort(x[0])[np.sort(x[0]) > -1]); r = np.nan_to_num(x, nan=False)
    r = np.nanpercentile(x, [5, 95], axis=0); r = np.nanpercentile(x, [5, 95], axis=1)
    r = np.nanquantile(x[x > 9], [0.1, 0.2]); r = np.broadcast_to(x[0], (2, 9)).astype("f2")
    r = np.where(m, k.astype(">m8[s]"), 3); r = x.astype(dtype="q").dtype.char
    r = np.nanpercentile(x, [5, 95], axis=0, keepdims=True)
    r = np.clip(x[m], [[0], [1]], 9); r = x[0][x[0] == x[0, 0]].clip(list(range(9)), None)
"""
ERRORS = """
    r = x + y[:, :2]; r = k ** -k; r = x[m[:2]]; r = x & y; k += x; r = -m; r = x[0][k + 9]
    r = x[x > 99].max(); x[m] = y[0, :2]; r = bool(x > 0); r = (x + 1).mean(5); r = (x + 1).nope
    np.broadcast_to(x, x.shape)[m] = 0; r = k.astype("u1") + 300; x[1:] = y * 2; k[m] = np.nan
    r = np.bincount(k[0] - 9); r = np.sum(x, bad=1); r = np.where(m, x); r = x[m] + y[~m][:2]
    r = np.clip(x + 1); r = np.sum(); r = np.sqrt(x, x, x); r = np.nanargmax(x * np.nan)
    np.add(x, 1, out=[y]); np.add(x, 1, y, out=y); r = len(x + 1, 2)
    r = len(x.sum()); r = hash(x + 1); r = np.diff(x, 1, 7); r = np.mean(x, 0, None, None, 0, 0, 0)
"""


def function_of(line):
    return defined(f"def f(x, y, m, k):\n    r = x * 1\n    {line}\n    return r,\n")


def arguments(order="C", dtype=float):
    rng = np.random.default_rng(5)
    x, y = rng.normal(size=(2, 7, 9)).astype(dtype)
    return [np.asarray(each, order=order) for each in (x, y, x > y, rng.integers(0, 4, x.shape))]


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("line", lines(ON_KERNELS + IN_C_ORDER.strip("\n") + OTHERS))
def test_a_step_gives_numpys_result(line, order):
    for dtype in (np.float64, np.float32):
        check(function_of(line), *arguments(order, dtype), rtol=1e-5)


@pytest.mark.parametrize("line", lines(ON_KERNELS + IN_C_ORDER.strip("\n")))
def test_a_listed_step_runs_on_the_kernels(line):
    steps = cyops.explain(fused(function_of(line)), *arguments()).steps
    assert steps
    assert [step for step in steps if not step.on_kernels] == []


@pytest.mark.parametrize("line", lines(ERRORS))
def test_an_error_comes_from_the_same_line(line):
    function = function_of(line)
    outcome = check(function, *arguments(), may_raise=True)
    assert isinstance(outcome, Exception) or "clip" in line  # which NumPy allows from 2.1 on


@pytest.mark.parametrize(
    "line", ["r = x / 0", "x /= 0", "r = np.log(x - 9)", "r = (x * 1e308).sum()"]
)
def test_numpy_reports_errors_that_are_asked_for(line):
    source = f"def f(x):\n    with np.errstate(all='raise'):\n        {line}\n    return 1"
    assert isinstance(check(defined(source), np.full(9, 1.5), may_raise=True), FloatingPointError)


def test_the_error_state_where_a_step_is_written_counts():
    def f(x):
        early = x / 0
        with np.errstate(all="raise"):
            return early.copy()

    assert np.isinf(check(f, np.ones(9))).all()


def test_a_memory_map_is_read_and_written(tmp_path):
    def f(first, second):
        before = first + 1
        second[second > 2] = 0
        return before, first.sum(), type(first * 2), type(first[first > 0])

    outcomes = []
    for function in (f, fused(f)):
        np.arange(9.0).tofile(tmp_path / "x")
        before, *rest = function(*(np.memmap(tmp_path / "x", float) for _ in range(2)))
        outcomes.append((type(before), before.tolist(), rest))
    assert outcomes[0] == outcomes[1]


@pytest.mark.parametrize(
    "line",
    [
        "np.sqrt(x * x + y * y).mean()",
        "x[x > y].std()",
        "x[y > 0][x[y > 0] < 1].astype('f4').mean()",
        "np.where(x > 0, x, y).max()",
        "np.all(np.diff(x) > 0)",
        "np.bincount((x > 0)[y > 0], x[y > 0])",
    ],
)
def test_a_reduction_stores_nothing_on_the_way(line):
    x, y = np.random.default_rng(0).normal(size=(2, 2**21))
    function = fused(defined(f"f = lambda x, y: {line}"), None)
    assert peak_bytes(lambda: function(x, y)) < x.nbytes / 8


def test_a_long_loop_holds_few_arrays():
    def smooth(x):
        total = x * 0
        for step in range(40):
            total = 0.9 * total + np.roll(x, step)
        return total

    x, function = np.ones(2**18), fused(smooth, None)
    assert peak_bytes(lambda: function(x)) <= peak_bytes(lambda: smooth(x)) + 3 * x.nbytes


@pytest.mark.parametrize("rows", ["k % 3 == 1", "k > 6", "k == 2", "k % 5 < 2", "k < 0"])
@pytest.mark.parametrize("call", ["{}.mean(0)", "{}.std()", "{}.max(0)", "np.median({}, 0)"])
def test_rows_at_equal_distances_reduce_as_any_others(rows, call):
    x, function = np.random.default_rng(0).random((12, 300)), f"(x + 1)[{rows}]"
    check(
        defined(f"f = lambda x, k: {call.format(function)}"),
        x,
        np.arange(12),
        may_raise=True,
        rtol=1e-12,
    )


@pytest.mark.parametrize(
    "line",
    [
        "z * np.conj(w), z * (w + 1), (z + 1) * (w + 1), z[1:] * (w[1:] + 1), (1 + 2j) * (w + 1)",
        "z * w.copy(), z.astype('c8') * (w + 1), x * (w + 1), 2j * (w + 1), z[1:] * w[1:]",
        "[np.signbit((a * (x - 1e-200j)).imag) for a in (x * 1e-200, 1e-200, np.float64(1e-200))]",
        "[np.signbit((a * (x - 5e-324j)).view(float)) for a in (0.5, 0.5j, 1, -2j, 0, x > 0.5)]",
        "np.exp(x[::-1]), np.log10(x.astype('f4')[::-1]), x[::-1] ** 2.2, abs(z[::-1])",
        "np.exp((x + 1)[::-1]), z[::-1] * w, np.exp(x, out=np.empty_like(x)[::-1])",
        "x ** np.array([[2], [0.5], [-1]]), x ** np.broadcast_to(0.5, x.shape)",
        "x ** np.array([[2.2], [0.3]]), x[:, None] ** np.array([2, 0.5, -1]), x[:, None] ** [0, 1]",
        "np.power(x[:, None], np.array([2, 0.5, -1]), out=np.empty((len(x), 3), order='F'))",
        "x.astype('f4') ** np.array(0.5, 'f4'), x.astype('f4') ** np.array(2.0)",
        "np.power(np.where(x > 0.5, -np.inf, -0.0), np.array(0.5))",
        "(x > 0.5) ** np.array(2), z.astype('c8') ** np.array(0.5)",
        "[x[at : at + 1] ** np.array([[-1]], 'i1') for at in range(99)]",
        "np.asfortranarray(x.reshape(-1, 4)) ** np.array([2, 0.5, -1, 3])",
        "x.reshape(-1, 4, 1) ** np.array([[2], [0.5], [-1], [3]]), x[:1, None] ** x[:9999].round()",
        "wide[np.arange(10) > 1], wide[np.arange(10) > 1].sum(1)",
        "np.average(np.asfortranarray(wide[:2]) * 2, (0, 1), abs(wide[:2]))",
        "np.linalg.norm(np.broadcast_to((x * 2**60).astype(int), (11, len(x))), 1, axis=0)",
        "np.asfortranarray(wide * 9, int).sum(0, where=wide.copy() > 0.5)",
        "(x.view(np.dtype(float, metadata={'a': 1})) * 2).dtype.metadata == {'a': 1}",
    ],
)
def test_bits_that_depend_on_how_numpy_meets_its_operands(rng, line):
    """It reuses only temporaries of 256 KiB."""
    x, (z, w) = rng.random(40_000), rng.normal(size=(2, 80_000)).view(complex)
    wide = np.broadcast_to(x.reshape(10, 1, -1), (10, 12, 4000))
    function = defined(f"def f(x, z, w):\n    return {line}", wide=wide)
    check(function, x, z, w)


@pytest.mark.parametrize(
    "line", ["x ** np.array([2.0, 0.5, 2.4])", "x ** x[:, :1]", "x ** np.array(0.5)"]
)
def test_an_exponent_without_a_short_cut_runs_on_the_kernels(rng, line):
    function, x = defined(f"def f(x):\n    return {line}"), rng.random((20_000, 3))
    check(function, x)
    assert cyops.explain(fused(function), x).steps[-1].on_kernels


@pytest.mark.parametrize("exponent", [2, 0.5, -1.0])
def test_a_power_in_place_by_an_array_without_axes(rng, exponent):
    def f(x, e):
        y = x * 1
        y **= e
        x **= e
        return y, np.signbit(y) & (y == 0)

    check(f, rng.choice([-np.inf, -0.0, 0.3, 7.1], 40_000).astype("f4"), np.array(exponent))


@pytest.mark.parametrize(
    "line",
    [
        "t.max()",
        "t.sum()",
        "t[1:] - t[:-1]",
        "np.where(k > 3, t, t[::-1])",
        "k.astype(t.dtype)",
        "np.median(t)",
        "k * t[2]",
    ],
)
def test_a_unit_is_not_that_of_an_earlier_call(line):
    """NumPy's dtypes of these units compare equal."""
    function, k = defined(f"def f(t, k):\n    return {line}"), np.arange(99)
    for unit in ("1000ms", "s", "1000ms"):
        t = k.astype(f"m8[{unit}]")
        assert fused(function)(t, k).dtype.str == function(t, k).dtype.str


def test_a_power_without_axes_has_numpys_type():
    function = defined("def f(x):\n    return x ** 2.0")
    assert type(fused(function)(np.array(3))) is type(function(np.array(3)))
