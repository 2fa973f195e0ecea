"""An expression has the values that it had when it was written, and no write to one is lost."""

import copy
import pickle
import sys
import types
import weakref
from unittest.mock import patch

import numpy as np
import pytest

import cyops
from cyops import evaluate, lazy
from cyops._lazy import uses
from tests.support import arrays
from tests.support.fused_calls import defined, fused
from tests.support.memory import peak_bytes


def lines(text):
    return [line.strip() for line in text.strip().split("\n")]


PRELUDE = """
import functools, operator
class Camera:
    def __init__(self, x): self.frame = x
    def refill(self, *_, **__):
        self.frame[5] += 1e9
        return self.frame
    next = property(refill)
    __getitem__ = __call__ = __array__ = __neg__ = refill
    def __index__(self): return len(self.refill()[:0])
    def keys(self): return self.refill()[:0]
    def __iter__(self): yield self.refill()
    def __add__(self, other): return (self.refill(), other)[1]
    def sum(self, other): return (self.refill(), other)[1].sum()
class Hoarder:
    def __array_ufunc__(self, ufunc, method, *inputs): return inputs[1]
def boxed(item):
    box = np.empty(1, object)
    box[0] = item
    return box
def refills(c):
    for _ in range(3):
        yield c.refill()
"""
# `r` must be what it is in NumPy. `c` writes one item of x whenever it is touched.
WRITES = """
    z = L(x) * 2; x[5] = 1e9; r = z.max()
    z = L(x) * 2; x[L(y) > 3] = 1e9; r = z.max()
    r = np.sum(L(c.frame) * 1.0 - c.next)
    r = np.sum(L(x) * 1 - c[0])
    r = np.sum(L(x) * 1 - c())
    r = np.sum(L(x) * 1 - (-c))
    r = np.sum(L(x) * 1 - L(c))
    r = np.sum(L(x) * 1, **c)
    r = np.sum(L(x) * 1, axis=c)
    r = (L(x) * 1).max(axis=c)
    r = (L(x) * 1).argmax(c)
    r = cyops.max(L(x) * 1, c)
    r = cyops.count_nonzero(L(x) > 1e8, (c,))
    r = np.sum(L(x) * 1 - np.add(x, 1, out=x))
    r = np.sum(L(x) * 1 - np.add(x, 1, x))
    r = np.sum(L(x) * 1 - x.clip(0, 3, x))
    r = np.sum(L(x) * 1 - np.cumsum(x, 0, None, x))
    r = np.sum(L(x) * 1 - x.sort().__sizeof__())
    r = np.sum(L(x) * 1 - np.sum([*c], 0))
    r = np.sum(L(x) * 1 - np.asarray(c))
    r = c.sum(L(x) * 1)
    f = functools.wraps(cyops.sum)(lambda a: (c(), np.sum(a))[1]); r = f(L(x) * 1)
    f = functools.wraps(cyops.lazy)(lambda: c()); r = np.sum(L(x) * 1 - f())
    r = cyops.count_nonzero(cyops.where(L(x) > 1e8, c, 0))
    r = cyops.sum(c, where=L(x) < 1e8)
    r = cyops.sum(*c, where=L(x) < 1e8)
    h = Hoarder(); z = np.add(h, L(x) * 2); c(); r = z
    z = np.array([L(x) * 2, L(x)[1:] * 2], dtype=object); c(); r = z[0]
    b = boxed(L(x)); z = (b * 2)[0]; c(); r = z
    r = np.sum(c + L(x) * 1)
    r = np.where(L(x) > 6, c.next, 0)
    r = np.where(L(x) > 6, *[c(), 0])
    out = []; out.append(L(x) > 6); c(); r = out[0]
    out = [L(x) * 1] + []; c(); r = out[0]
    z = (L(x) * 1, 0)[0]; c(); r = z
    z = {"k": L(x) * 1}; c(); r = z["k"]
    z = L(L(x) * 1); c(); r = z
    z = (L(x) * 1)[1:]; c(); r = z
    z = (L(x) * 1).T; c(); r = z
    f = (L(x) * 1).sum; c(); r = f()
    z = np.sqrt(abs(L(x))); c(); r = z
    z = L(x).astype("f4"); c(); r = z
    z = -L(x); c(); r = z
    z = L(x).clip(0, 1e10); c(); r = z
    z = y + L(x); c(); r = z
    z = L(y) + x; c(); r = z
    z = L(x) > 6; z &= L(x) < 1e8; c(); r = z
    z = ~(L(x) > 6); c(); r = z
    z = L(x)[::-1] + 0; c(); r = z
    r = np.sum(sum(L(each) for each in refills(c)))
    r = np.sum(sum(map(abs, map(L, refills(c)))))
    r = np.sum(functools.reduce(operator.add, map(L, refills(c)), 0))
    r = np.sum((z := L(x) * 1)); c(); r = z
    r = np.sum((L(x) * 1 if len(x) else 0) - c())
    r = (lambda a: (c(), a.sum())[1])(L(x) * 1)
    r = np.sum((lambda: L(x) * 1)() - c())
    z = L(x).astype(int) ** L(y > 0).astype(int); c(); r = z
    z = L(x[:8, None]) + x[:8]; c(); r = z
    z = L(x).astype(object) + 0; c(); r = z
    b = boxed(L(x)); z = abs(b).tolist(); c(); r = z[0]
    b = boxed(L(x)); z = np.multiply(b, 2).copy(); c(); r = z[0]
    b = boxed(L(x)); z = ((y[:1] * 0 + 2) * b).copy(); c(); r = z[0]
    z = L(x).astype(complex); c(); r = z
    z = L(np.lib.stride_tricks.sliding_window_view(x, 4)[::-1]) * 1; c(); r = z
"""


def as_function(statements, scope):
    if scope == "module":
        body = f"exec({statements!r}, globals(), names)\n    return names['r']"
        source = f"{PRELUDE}def f(**names):\n    {body}"
    else:
        source = f"{PRELUDE}def f(x, y, c, L):\n    {statements}\n    return r"
    function = defined(source)
    return fused(function) if scope == "fused" else function


@pytest.mark.parametrize("scope", ["function", "fused", "module"])
@pytest.mark.parametrize("statements", lines(WRITES))
def test_no_write_reaches_an_expression(x, statements, scope):
    if scope == "module" and ("lambda" in statements or " for " in statements):
        scope = "function"  # which could not see the names
    function, results = as_function(statements, scope), []
    for wrap in (np.asarray, lazy):
        own = x.copy()
        camera = function.__globals__["Camera"](own)
        results.append(np.asarray(function(x=own, y=x[::-1].copy(), c=camera, L=wrap)))
    np.testing.assert_array_equal(results[1], results[0])


INSIDE_ITS_CALL = """
    cyops.sum(x, where=L(x) > 0)
    (L(x) > 0).sum()
    np.mean(abs(L(x) - y) * 2)
    x.sum(where=L(x) > t)
    cyops.count_nonzero((L(x) > 0) & ~(L(y) < t) | m)
    cyops.any(m & (2 * L(x) + 3 * L(y) > 1e99))
    cyops.max(np.hypot(L(x), y), axis=0, nan="omit")
    ((L(x) - x.mean()) / x.max()).max()
    cyops.sum(L(x)[1:] * 2 - L(x)[:-1])
    (L(x) * 2)[1:].T.max()
    cyops.sum(L(x) * 2 + np.pi / y.size)
    cyops.mean(L(x) * 2, by=(L(y) > 9, L(x).bin([0, 5, 9])))
    cyops.sum(L(x).astype(np.float32).clip(0, t) - 1)
    cyops.count_nonzero(L(x).isin([1, 2, 3]) | L(x).isclose(y, 1e-3) | L(x).isnan())
    cyops.sum(x, where=L(x) > 0, **options)
    cyops.sum(L(x) * 2, *axes)
    cyops.sum(c["k"], where=L(x) > 0)
    cyops.sum(c.get("k"), where=L(c["k"]) > 0)
    np.sum(c["k"], where=(L(x) + c["k"]) > 0)
    cyops.sum(L(box.x) * 2, where=L(box.x) > box.t)
    (L(x) + 1).shape
    np.add.reduce(L(x) * 2)
    [cyops.sum(x, where=L(x) > each) for each in (1, 2)]
    L(x)[L(x) < 0]
    (L(x) * 2)[3]
    cyops.evaluate(L(x) * 2 + 1, out=y)
    np.copyto(y, L(x) * 2, where=L(x) > 0)
    y += L(x) * 2
    cyops.sum(L(x) * 2 - cyops.mean(L(y) * 2))
    cyops.sum((L(c["k"]) > 0) & (L(y) > 0))
    cyops.infer("sum", L(x) * 2)
    cyops.count_nonzero(+L(x) > 0)
"""


@pytest.mark.parametrize("scope", ["function", "fused", "module"])
@pytest.mark.parametrize("line", lines(INSIDE_ITS_CALL))
def test_a_formula_inside_its_call_stores_nothing(line, scope):
    x = np.arange(2.0**22)
    names = {"x": x, "y": x + 1, "m": x > 5, "t": 3, "L": lazy, "c": {"k": x}, "axes": (0,)}
    names |= {"options": {"axis": 0}, "box": types.SimpleNamespace(x=x, t=1)}
    function = defined(f"def f({', '.join(names)}):\n    {line}")
    if scope == "module":
        code, names = compile(line, "<cell>", "exec"), {"np": np, "cyops": cyops, **names}

        def function(**names):
            exec(code, names)

    function = fused(function) if scope == "fused" else function
    function(**names)  # which imports what it needs
    assert peak_bytes(lambda: function(**names)) < x.size / 2


def test_a_call_over_several_lines_stores_nothing_when_fused():
    def f(x, y):
        low = y * 2 > 5
        return (
            (low & (lazy(x) > 0))
            .astype("f4")
            .sum()
        )  # fmt: skip

    x, function = np.arange(2.0**22), fused(f)
    function(x, x)
    assert peak_bytes(lambda: function(x, x)) < 1.5 * x.size


def test_columns_of_pandas_store_nothing_either():
    series = pytest.importorskip("pandas").Series(np.arange(2.0**22))

    def count():
        return cyops.count_nonzero((lazy(series) > 0) & (lazy(series) < series))

    count()
    assert peak_bytes(count) < len(series) / 2


def test_a_kept_formula_holds_the_smaller_of_its_result_and_its_operands():
    column, bytes_ = np.arange(20_000.0)[:, None], np.ones(2**20, np.uint8)
    windows = np.lib.stride_tricks.sliding_window_view(column[:, 0], 5000)
    for build, most in [
        (lambda: lazy(column) > column.T, 3 * column.nbytes),
        (lambda: lazy(windows) > 7, 2 * column.nbytes),
        (lambda: lazy(bytes_).astype(float), 2 * bytes_.nbytes),
    ]:
        build()
        assert peak_bytes(build) < most
    held = sys.getrefcount(column)
    cond = lazy(column) > 5
    assert type(cond) is cyops.Condition and sys.getrefcount(column) == held


@pytest.mark.parametrize("scope", ["function", "fused", "module"])
@pytest.mark.parametrize("changed", ["total", "other", "module"])
def test_a_line_that_was_safe_is_judged_anew_when_its_names_change(x, scope, changed):
    line = "r = total(L(x) * 1 - other - module.sum(y))"
    function = defined(f"{PRELUDE}def f(x, y, L, total, other, module):\n    {line}\n    return r")
    camera, module = function.__globals__["Camera"](x), types.ModuleType("module")
    if scope == "module":
        code = compile(line, "<cell>", "exec")

        def function(**names):
            exec(code, names)
            return names["r"]

    function = fused(function) if scope == "fused" else function
    module.sum, before = np.sum, x.copy()
    names = {"x": x, "y": np.zeros(1), "total": np.sum, "other": 0, "module": module}
    for _ in range(2):
        function(L=lazy, **names)
    if changed == "module":
        module.sum = lambda y: camera()[0]
    else:
        names[changed] = camera.sum if changed == "total" else camera
    result = function(L=lazy, **names)
    x[:] = before
    assert result == pytest.approx(function(L=np.asarray, **names))


def test_a_line_is_judged_once(x):
    def f(a):
        return cyops.sum(lazy(a) * 2)

    f(x)
    with patch.object(uses._Place, "is_met_by", side_effect=AssertionError):
        assert f(x.copy()) == pytest.approx((x * 2).sum())


def test_a_verdict_holds_nothing_of_the_users(x):
    def f(columns):
        return cyops.sum(columns["k"], where=lazy(x) > 0)

    columns = {"k": x.copy()}
    held = weakref.ref(columns["k"])
    f(columns)
    del columns
    assert held() is None


def test_looking_at_a_frame_keeps_no_variable_alive(x):
    def f():
        a = np.zeros(4)
        cyops.sum(lazy(x) * 2)
        a.resize(8, refcheck=sys.version_info < (3, 14))
        return sys.getrefcount(a)

    a = np.zeros(4)
    expected = sys.getrefcount(a)
    assert f() == expected


def test_a_kept_step_that_may_raise_does_so_only_for_the_items_that_are_used(x):
    exponents = np.sign(x).astype(int)
    powers, wanted = 2 ** lazy(exponents), x > 0
    exponents[:] = 3
    assert cyops.max(powers, where=wanted) == 2


def test_an_expression_over_dask_stays_lazy_and_copies_its_arrays(x):
    da, loaded = pytest.importorskip("dask.array"), []
    chunked = da.zeros(len(x), chunks=len(x) // 2).map_blocks(
        lambda b: loaded.append(1) or b, meta=x[:0]
    )
    z, expected = (lazy(chunked) + x)[1:], x[1:].copy()
    x[5] = 1e9
    assert not loaded
    np.testing.assert_array_equal(evaluate(z).compute(), expected)


@pytest.mark.parametrize("build", [lambda x: lazy(x) > 0, lambda x: (lazy(x) > 0).T[::-1][::-1]])
def test_a_write_through_a_slice_reaches_the_expression(x, build):
    cond, expected = build(-x), -x > 0
    for each in (cond, expected):
        part = each[5:]
        part |= True
        each[1:3] ^= True
        np.asarray(each[:1])[:] = True
        each &= np.arange(len(x)) != 6
        assert not part[1]
    np.testing.assert_array_equal(evaluate(cond), expected)


def test_a_write_that_could_not_reach_it_is_refused():
    column = np.arange(2000)[:, None]
    cond = lazy(column) > column.T
    part = cond[1:][1:]
    with pytest.raises(TypeError, match="would not reach"):
        part |= True
    with pytest.raises(ValueError, match="read-only"):
        np.asarray(cond.T)[0] = True
    assert cyops.count_nonzero(cond) == 1999 * 1000
    del cond
    part |= True
    assert part.all()


@pytest.mark.parametrize("layout", arrays.WRITEABLE_LAYOUTS)
def test_a_small_operand_is_copied_in_any_layout(rng, layout):
    for dtype in arrays.DTYPES:
        x = arrays.arrange(arrays.draw(rng, (3, 5), dtype, special=False), layout)
        expected, greater = np.maximum(x, x[::-1]), np.maximum(lazy(x), x[::-1])
        x[...] = np.zeros((), dtype)
        np.testing.assert_array_equal(evaluate(greater), expected)


def test_copies_and_objects_keep_their_values(x):
    objects, expected = x.astype(object), x.copy()
    twins, total = (copy.copy(lazy(x)), copy.deepcopy(lazy(x))), lazy(objects) + 0
    x += 1
    objects += 1
    for twin in (*twins, total):
        np.testing.assert_array_equal(evaluate(twin), expected)


@pytest.mark.parametrize("kind", ["plain", "levels", "categories", "xarray"])
def test_a_pickle_holds_only_the_labels_that_show(kind):
    pd = pytest.importorskip("pandas")
    names = pd.Index([f"name{n}" for n in range(99)])
    index = {
        "levels": pd.MultiIndex.from_arrays([names, names]),
        "categories": pd.CategoricalIndex(names),
    }
    series = pd.Series(np.arange(99.0), index.get(kind, names))
    if kind == "xarray":
        series = pytest.importorskip("xarray").DataArray(series)
    data = pickle.dumps(lazy(series)[:2] * 2)
    assert b"name1" in data and b"name2" not in data
    assert evaluate(pickle.loads(data) + series[:2]).tolist() == [0, 3]
    with pytest.raises(ValueError, match="labels"):
        pickle.loads(data) + series[1:3]


def test_scalars_that_differ_only_in_their_bits_are_told_apart():
    da = pytest.importorskip("dask.array")
    for nan in (np.nan, np.float32("nan")):
        for ones in (np.ones(2), da.ones(2)):
            both = da.compute(*(evaluate(np.copysign(lazy(ones), each)) for each in (nan, -nan)))
            assert [each[0] for each in both] == [1, -1]


@pytest.mark.parametrize("holder", ["Series", "Index", "array"])
def test_pandas_finds_a_nan_among_an_expressions_values(holder):
    values = getattr(pytest.importorskip("pandas"), holder)([1, np.nan], dtype=float)
    assert list(values.isin(lazy(np.array([np.nan])) * 1)) == [False, True]
