import collections
import dataclasses
import datetime
import decimal
import functools
import io
import math
import subprocess
import sys
import threading
import types
from html.parser import HTMLParser

import ml_dtypes
import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided

import cyops

pd, xr = pytest.importorskip("pandas"), pytest.importorskip("xarray")

# NumPy overflows on the way to this sum and the kernels do not, which tells the sides apart.
PROBE = np.repeat([1e308, -1e308], 200_000)
Pair = collections.namedtuple("Pair", "left right")


@dataclasses.dataclass
class Record:
    value: object


@dataclasses.dataclass(slots=True)
class Slotted:
    value: object


class Scaler:
    def __init__(self):
        self.total = np.zeros(3)

    def __call__(self, x, factor=1):
        self.total += factor * x
        return self.total.copy()


@pytest.fixture(autouse=True)
def quiet_overflow():
    with np.errstate(over="ignore", invalid="ignore"):
        yield


def sides(plain, fused):
    """The comparison of a function that does one thing plain and another fused."""

    def f():
        return fused() if math.isfinite(PROBE.sum()) else plain()

    return cyops.compare(f)


def giving(plain, fused):
    return sides(lambda: plain, lambda: fused)


def grid(values=(1.0, 2.0), dim="x", labels=(5, 6), **options):
    return xr.DataArray(np.array(values), {dim: list(labels)}, [dim], **options)


def test_a_function_that_agrees(rng):
    told = cyops.compare(lambda x, by: (x - x.mean()) / by, rng.random(400_000), by=2)
    assert isinstance(told, cyops.Comparison)
    assert told.agrees is True
    assert told.differences == ()
    assert told.speedup == told.plain_seconds / told.fused_seconds


def test_decorated_helpers_run_plain_beneath_the_plain_side():
    @cyops.fuse
    def helper():
        return math.isfinite(PROBE.sum())

    for function in (helper, lambda: helper()):
        assert cyops.compare(function).differences == ("result is False plain but True fused.",)


def test_a_fused_function_keeps_its_size():
    sums = []

    def f(x):
        sums.append(float(x.sum()))

    cyops.compare(f, PROBE[::1000])
    assert 0 not in sums
    cyops.compare(cyops.fuse(f, min_size=0), PROBE[::1000])
    assert 0 in sums


SAME = {
    "nan": lambda: [math.nan, np.array([np.nan, np.inf, -np.inf]), decimal.Decimal("nan")],
    "nat": lambda: np.array(["NaT", "2020"], "M8[s]"),
    "empty": lambda: (np.zeros((0, 3)), [], {}, pd.DataFrame()),
    "masked": lambda: (np.ma.masked_all(3), np.ma.masked, np.ma.array([("a", 1)], "O,i4")),
    "keys": lambda: {Scaler(): 1, (1, 2): 2, float("nan"): 3},
    "set": lambda: {Scaler(), 1, "a", float("nan")},
    "objects": lambda: (Record(np.ones(2)), Slotted([1]), Scaler().__call__, np.sum, int),
    "compiled": lambda: (np.random.default_rng(1), slice(2), bytearray(2), np.dtype("i2,f4")),
    "stream": lambda: io.StringIO("a"),
    "local class": lambda: type("Local", (), {})(),
    "expression": lambda: cyops.lazy(np.ones(3)) > 0,
    "frame": lambda: pd.DataFrame(
        {"a": pd.array([1, None]), "b": ["x", None], "c": pd.Categorical(["u", None])},
        pd.date_range("2020", periods=2, tz="UTC"),
    ),
    "levels": lambda: pd.Series([1], pd.MultiIndex.from_tuples([(1, "a")])),
    "dataset": lambda: xr.Dataset({"a": grid()}, attrs={"scale": np.ones(2)}),
}


@pytest.mark.parametrize("make", SAME.values(), ids=SAME)
def test_equal_things_agree_as_results_and_as_arguments(make):
    assert sides(make, make).differences == ()
    assert cyops.compare(lambda x: None, make()).differences == ()


@pytest.mark.parametrize(
    ("plain", "fused", "words"),
    [
        (1.0, np.float64(1), "result has type float plain but numpy.float64 fused"),
        (np.ones(2), np.ones(2, "f4"), "dtype float64 plain but float32"),
        (np.ones(2, "<f8"), np.ones(2, ">f8"), "dtype"),
        (np.ones(2), np.ones((2, 1)), "shape (2,) plain but (2, 1)"),
        (np.eye(2), np.diag([1.25, 1.5]), "by up to 0.5 in 2 of 4 values: at [1, 1] it is 1.0"),
        (np.array([np.inf, 1]), np.array([np.inf, 2]), "by 1 in 1 of 2"),
        (np.inf, -np.inf, "inf plain but -inf"),
        (1.0, np.nan, "1.0 plain but nan"),
        (1.7e308 + 1.7e308j, 0j, "result differs"),
        (np.int64(2**62), np.int64(2**62 + 1), "by 1:"),
        (np.int64(-(2**63)), np.int64(2**63 - 1), f"by {2**64 - 1}:"),
        (np.uint8(0), np.uint8(255), "by 255:"),
        (10**30, 10**30 + 1, f"{10**30 + 1} fused"),
        (np.array(["NaT"], "M8[Y]"), np.array(["2020"], "M8[Y]"), "NaT plain but 2020"),
        (np.array(["a"]), np.array(["b"]), "a plain but b"),
        ([1], [1, 2], "length 1 plain but 2"),
        ((0, [{"a": 1}]), (0, [{"a": 2}]), "result[1][0]['a'] is 1 plain but 2"),
        ({"a": 1}, {}, "result['a'] is present plain but missing fused"),
        ({"a": 1, "b": 2}, {"b": 2, "a": 1}, "order"),
        ({1, 2}, {1, 3}, "2 plain but 3"),
        (Pair(1, 2), Pair(1, 3), "result.right"),
        (Record(1), Record(2), "result.value"),
        (Slotted(1), Slotted(2), "result.value"),
        (types.SimpleNamespace(a=1), types.SimpleNamespace(a=2), "result.a"),
        (ValueError("a"), ValueError("b"), "'a' plain but 'b'"),
        (datetime.date(2020, 1, 1), datetime.date(2020, 1, 2), "result is"),
        (pd.Timestamp(1), pd.Timestamp(2), "result is"),
        (np.array([(1, 2)], "i4,f8"), np.array([(1, 3)], "i4,f8"), "result['f1']"),
        (np.array([None, 1]), np.array([None, 1.0]), "result[1] has type"),
        (np.ma.array([0, 0], mask=[0, 1]), np.ma.array([0, 0]), "result.mask"),
        (np.ma.array([1, 1e20], mask=[0, 1]), np.ma.array([2, 0.0], mask=[0, 1]), "1 of 2"),
        (pd.Series([1], [5]), pd.Series([1], [6]), "result.index"),
        (pd.Series([1], name="a"), pd.Series([1], name="b"), "result.name"),
        (pd.Series([1], dtype="Int64"), pd.Series([1], dtype="Int32"), "dtype Int64"),
        (pd.array([2**62, None]), pd.array([2**62 + 1, None]), "result[0]"),
        (pd.Categorical(["a"]), pd.Categorical(["b"]), "result.categories"),
        (pd.DataFrame({"a": [1]}), pd.DataFrame({"b": [1]}), "result.columns"),
        (pd.DataFrame({"a": [1]}), pd.DataFrame({"a": [2]}), "result['a'] differs"),
        (pd.DataFrame([[1, 2]], columns=[0, 0]), pd.DataFrame([[3, 2]], columns=[0, 0]), ":, 0]"),
        (grid(), grid(dim="y"), "result.dims"),
        (grid(), grid(labels=(5, 7)), "result.coords['x']"),
        (grid(), grid(name="a"), "result.name"),
        (grid(attrs={"unit": "m"}), grid(attrs={"unit": "s"}), "result.attrs['unit']"),
        (xr.Dataset({"a": grid()}), xr.Dataset({"a": grid((1.0, 3.0))}), "result['a'].data"),
    ],
)
def test_a_difference_is_named(plain, fused, words):
    told = giving(plain, fused)
    assert told.agrees is False
    assert words in " ".join(told.differences)
    assert "itself" not in str(told)
    assert "could not" not in str(told)


@pytest.mark.parametrize(
    ("dtype", "bits"),
    [("f2", 10), ("f4", 23), (">f8", 52), ("c8", 23), ("c16", 52), (ml_dtypes.bfloat16, 7)],
)
def test_the_tolerance_is_that_of_the_largest_finite_value(dtype, bits):
    limit = 100 * 2 ** (-bits / 2)
    plain, near, far = (np.array([-100, np.inf, x * limit], dtype) for x in (0, 0.9, 1.1))
    assert giving(plain, near).agrees
    assert not giving(plain, far).agrees


def test_nullable_floats_may_be_rounded():
    assert giving(pd.array([1.0, 0, None]), pd.array([1.0, 1e-12, None])).agrees


def test_what_cannot_be_compared_is_said_to_be():
    for make in (lambda: (x for x in "a"), lambda: lambda: 1, threading.Lock):
        (sentence,) = sides(make, make).differences
        assert sentence.startswith("result could not be compared")


def test_cycles_and_deep_nesting():
    def nest(core):
        inner = outer = [core]
        for _ in range(3000):
            outer = [outer]
        inner.append(outer)
        return outer

    assert giving(nest(1), nest(1)).agrees
    (sentence,) = giving(nest(1), nest(2)).differences
    assert len(sentence) < 200
    ring = [np.ones(2)]
    ring.append(ring)
    assert cyops.compare(lambda x: x, ring).agrees


def test_a_write_to_an_argument_is_compared_and_stays_in_the_copy():
    def f(data):
        data["x"][0] = math.isfinite(PROBE.sum())

    data = {"x": np.full(2, 7.0)}
    (sentence,) = cyops.compare(f, data).differences
    assert sentence.startswith("argument data['x'] differs by 1")
    assert data["x"].tolist() == [7, 7]


def test_the_objects_in_a_table_are_copied():
    cell = [1]
    frame, series = pd.DataFrame({"a": [cell], "b": [0.0]}), pd.Series([cell])
    assert cyops.compare(lambda f, s: (f["a"][0].pop(), s[0].append(2)), frame, series).agrees
    assert cell == [1]


def test_a_buffer_that_every_call_returns_hides_nothing():
    buffer = np.zeros(1)
    assert not sides(lambda: np.add(1, 0, out=buffer), lambda: np.add(1, 1, out=buffer)).agrees


def test_self_and_the_arguments_of_partials_are_copied():
    scaler, x = Scaler(), np.ones(3)
    inner = functools.partial(Scaler.__call__, scaler, factor=None)
    inner.note = "which keeps Python from flattening the two"
    for function in (scaler, scaler.__call__, functools.partial(inner, factor=2)):
        assert cyops.compare(function, x).agrees
    assert cyops.compare(functools.partial(scaler, x), factor=3).agrees
    assert not scaler.total.any()


def test_an_object_that_is_passed_twice_stays_one():
    def f(a, b, function):
        assert a is b[0] is function
        assert a is not x

    for x in (np.ones(4), np.ones(4)[::2]):
        assert cyops.compare(functools.partial(f, x), [x], function=x).agrees


@pytest.mark.parametrize(
    "x",
    [
        np.arange(6.0).reshape(2, 3).T,
        np.arange(24, dtype=">i4").reshape(4, 6)[::-1, 1::2],
        np.broadcast_to(np.arange(3), (2, 3)),
        np.frombuffer(b"abcd", "u1"),
    ],
)
def test_a_copy_has_the_layout_of_its_original(x):
    def facts(x):
        return x.tolist(), x.dtype, x.strides, x.flags.writeable

    seen = []
    cyops.compare(lambda held: seen.append(facts(held.value)), Record(x))
    assert 4 <= len(seen) <= 10
    assert all(each == facts(x) for each in seen)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda x: x[1:],
        lambda x: [{"k": Slotted(x[::-1])}],
        lambda x: np.ma.array(x),
        lambda x: pd.Series(x, copy=False),
        lambda x: pd.DataFrame(x[:, None], copy=False),
        lambda x: xr.DataArray(x[1:]),
    ],
)
def test_shared_memory_is_refused_before_anything_runs(wrap):
    x = np.ones(4)
    with pytest.raises(ValueError, match=r"argument a and argument b.* share memory"):
        cyops.compare(lambda a, b: 1 / 0, x, b=wrap(x))


def test_neighbours_and_common_labels_share_nothing():
    x, frame = np.ones((4, 2)), pd.DataFrame({"a": [1.0], "b": [2.0]}, [7])
    twice = frame.copy()
    twice["c"] = twice["a"]
    data = xr.Dataset({"a": grid(), "b": grid()})
    arguments = x[:, 0], x[:, 1], x[:0], frame["a"], frame["b"], twice, data["a"], data["b"]
    assert cyops.compare(lambda *args: None, *arguments).agrees


def test_strides_that_are_too_hard_count_as_shared():
    x = np.zeros(192163377, np.int8)  # the example from the docs of `np.shares_memory`
    a = as_strided(x, (1049, 1049, 1049), (36674, 61119, 85569))
    b = as_strided(x[64023025:], (1049, 1049, 1), (12223, 12224, 1))
    with pytest.raises(ValueError, match="may share"):
        cyops.compare(lambda a, b: None, a, b)


def test_bad_arguments():
    with pytest.raises(TypeError, match="argument lock cannot be copied"):
        cyops.compare(lambda x, lock: x, 1, [threading.Lock()])
    for function in (None, len, Record):
        with pytest.raises(TypeError, match="compare: it takes a function"):
            cyops.compare(function)


def test_exceptions():
    with pytest.raises(ZeroDivisionError):
        sides(lambda: 1 / 0, lambda: 1)
    told = sides(lambda: 1, lambda: 1 / 0)
    (sentence,) = told.differences
    assert "fused function raised ZeroDivisionError" in sentence
    assert math.isnan(told.speedup)
    assert sentence in str(told)


def test_random_numbers(rng):
    (sentence,) = cyops.compare(lambda: (1, rng.random(3))).differences
    assert "disagrees with itself" in sentence
    assert "result[1]" in sentence
    assert cyops.compare(lambda rng: rng.random(3), rng).agrees


def test_printed_it_is_a_few_lines_with_the_largest_rounding():
    assert "3e-10 of the largest value, in result[1]" in str(
        giving([1.0, 2.0], [1 + 1e-12, 2 + 6e-10])
    )
    told = giving(list(range(30)), list(range(1, 31)))
    assert len(told.differences) == 30
    assert len(str(told).splitlines()) < 12


def test_in_a_notebook_text_stays_text():
    tags, texts, parser = set(), [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.add(tag), texts.append
    told = giving({"<b>&amp;": 1}, {"<b>&amp;": 2})
    parser.feed(told._repr_html_())
    assert tags == {"table", "thead", "tbody", "tr", "th", "td"}
    assert told.differences[0] in texts


def test_no_library_is_imported(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import sys, cyops, numpy as np\n"
        "assert cyops.compare(lambda x: [x + 1, {2}, slice(1)], np.ones(3)).agrees\n"
        "assert not {'pandas', 'xarray'} & sys.modules.keys()\n"
    )
    run = f"import runpy; runpy.run_path({str(script)!r})"
    subprocess.run([sys.executable, "-c", run], check=True)


def test_the_parts_of_one_object_may_share_memory():
    holder = types.SimpleNamespace(whole=(whole := np.ones(9)), part=whole[1:])
    assert cyops.compare(lambda x: x.part.sum(), holder).agrees
