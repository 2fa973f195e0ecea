"""A fused function is a function: its attributes, wrappers, limits and reference counts."""

import contextlib
import functools
import inspect
import sys
import threading
import tracemalloc
import types
import typing
import warnings

import numpy as np
import pytest

import cyops
from tests.support.fused_calls import assert_same, check, defined, fused, is_on_kernels
from tests.support.isolation import run_function
from tests.support.memory import peak_bytes

X = np.arange(40.0)


def test_it_has_all_that_the_plain_function_has():
    offset = 1

    def f(x: "np.ndarray", by: float = 2, *, plus: int = 1) -> np.ndarray:
        return x * by + plus + offset

    f.note, code = "kept", f.__code__
    function = fused(f)
    assert type(function) is types.FunctionType and function.__wrapped__ is f
    assert function.__globals__ is f.__globals__ and function.__closure__[0] is f.__closure__[0]
    assert (function.__defaults__, function.__kwdefaults__) == ((2,), {"plus": 1})
    assert function.note == "kept" and function.__code__.co_varnames == code.co_varnames
    assert typing.get_type_hints(function) == {
        "x": np.ndarray,
        "by": float,
        "plus": int,
        "return": np.ndarray,
    }
    assert inspect.getfile(function) == __file__
    function.__kwdefaults__["plus"] = 5
    assert (function(X)[0], f(X)[0]) == (6, 2)
    assert f.__code__ is code and vars(f) == {"note": "kept"}


def test_annotations_that_were_assigned_or_name_the_future():
    f = defined("def f(x): return x + 1")
    f.__annotations__ = {"x": int}
    assert typing.get_type_hints(fused(f)) == {"x": int}
    if sys.version_info >= (3, 14):
        function = fused(defined("def f(x: Later): return x + 1"))
        function.__globals__["Later"] = float
        assert typing.get_type_hints(function) == {"x": float}


def test_fusing_again_takes_the_new_size():
    def f(x):
        return x * 2

    assert is_on_kernels(cyops.fuse(cyops.fuse(f), min_size=0), X)
    assert not is_on_kernels(cyops.fuse(fused(f)), X)
    assert cyops.fuse(fused(f)).__wrapped__ is f
    (changed := fused(f)).__defaults__, changed.note = (X,), 5
    assert (cyops.fuse(changed)()[1], cyops.fuse(changed).note) == (2, 5)
    assert cyops.fuse(functools.wraps(abs)(fused(f)))(X)[1] == 2


def counting(function):
    @functools.wraps(function)
    def wrapper(*args):
        wrapper.calls += 1
        return function(*args)

    wrapper.calls = 0
    return wrapper


def test_wrappers_are_looked_through():
    @counting
    @np.errstate(all="ignore")
    def f(x):
        return (x / 0).max(), np.geterr()["divide"]

    function = fused(f)
    with warnings.catch_warnings(action="error"):
        assert function(X + 1) == (np.inf, "ignore")
    assert function.calls == f.calls == 1
    assert is_on_kernels(function, X)


def test_a_wrapper_shares_its_state_with_its_helpers():
    def scaling(function):
        @functools.wraps(function)
        def wrapper(*args):
            return function(*args) * wrapper.scale

        wrapper.set_scale = functools.partial(setattr, wrapper, "scale")
        return wrapper

    once = fused(scaling(lambda x: x + 1))
    for scale, function in enumerate((once, cyops.fuse(once))):
        function.set_scale(scale)
        assert function(X)[0] == function.scale == scale


def test_a_wrapper_that_hides_its_function_is_followed_to_it():
    held = [lambda x: x + 1]

    @functools.wraps(held[0])
    def wrapper(*args):
        return held[0](*args)

    assert is_on_kernels(fused(wrapper), X)
    with pytest.raises(TypeError, match="fuse"):
        cyops.fuse(functools.cache(held[0]))
    with pytest.warns(RuntimeWarning, match="wraps a generator"):
        cyops.fuse(contextlib.contextmanager(lambda: (yield)))


def test_it_is_no_context_manager():
    with pytest.raises(TypeError, match="fuse: it is a decorator"), cyops.fuse():
        pass


RECURSIONS = """
    def call(x, n): return call(x, n - 1) + 0 if n else (x * 2).max()
    def unpacking(x, n): return unpacking(x, n=n - 1) if n else (x * 2).max()
    class Node:
        def method(self, x, n): return self.method(x, n - 1) if n else (x * 2).max()
    method = lambda x, n: Node().method(x, n)
"""


def deepest(function):
    low, high = 0, sys.getrecursionlimit()
    while high - low > 1:
        try:
            function(X, middle := (low + high) // 2)
            low = middle
        except RecursionError:
            high = middle
    return low


def fuse_recursions():
    names = defined(RECURSIONS, "call").__globals__
    names["call"], names["unpacking"] = fused(names["call"]), fused(names["unpacking"])
    names["Node"].method = fused(names["Node"].method)
    return names


@pytest.mark.parametrize("name", ["call", "unpacking", "method"])
def test_it_recurses_as_deep_as_the_plain_function(name):
    assert deepest(fuse_recursions()[name]) >= deepest(defined(RECURSIONS, name)) > 700


def recurse_very_deep():
    sys.setrecursionlimit(60_000)
    for name in ("call", "unpacking", "method"):
        assert fuse_recursions()[name](X, 50_000) == 78
    terms = defined("f = lambda x: " + " + ".join(["x"] * 2000))
    assert cyops.fuse(terms)(X)[1] == 2000


def test_a_raised_limit_of_recursion_causes_no_crash():
    run_function(recurse_very_deep)


@pytest.mark.parametrize(
    "body",
    [
        "if x[1] < 0: pass\n"
        + "".join(f"    elif x[1] == {250 - n}: return x * {n}\n" for n in range(250)),
        "return " + " + ".join(["x"] * 300),
        "return " + "abs(" * 90 + "x" + ")" * 90,
        "return x" + ".T" * 400,
        "return max(" + ", ".join(f"x[{n % 40}]" for n in range(600)) + ")",
        "".join(f"for _ in [0]:\n{'    ' * (n + 2)}" for n in range(20)) + "return x + 1",
    ],
    ids=["elifs", "terms", "calls", "attributes", "arguments", "blocks"],
)
def test_whatever_python_compiles_runs(body):
    function = defined(f"def f(x):\n    {body}\n")
    assert_same(cyops.fuse(function, min_size=0)(X), function(X))


def test_rewriting_grows_no_faster_than_the_source(monkeypatch):
    from cyops._fuse.rewrite import source

    methods = "".join(f"    def m{n}(self, x): return x * {n}\n" for n in range(50))
    compiled, real = [], source.compiled
    monkeypatch.setattr(source, "compiled", lambda *x: compiled.append(real(*x)) or compiled[-1])
    fused(defined(f"class C:\n{methods}", "C").m7)
    assert {code.co_name for each in compiled for code in source.codes_in(each)} == {"C", "m7"}
    text = "word " * 200_000
    function = defined(f"def f(x):\n    y = x + 1\n    return y, {text!r}")
    assert peak_bytes(lambda: fused(function)) < 20 * len(text)


def test_decorating_leaves_the_warning_filters_alone():
    functions = [defined(f"def f(x): return x * {n}") for n in range(200)]
    before, seen = list(warnings.filters), []

    def decorate(some):
        for function in some:
            cyops.fuse(function, min_size=0)(X)
            seen.append(warnings.filters == before)

    threads = [threading.Thread(target=decorate, args=(functions[n::4],)) for n in range(4)]
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]
    finally:
        sys.setswitchinterval(interval)
    assert seen == [True] * 200


def test_an_invalid_escape_is_not_warned_of_again():
    with warnings.catch_warnings(action="ignore"):
        function = defined(
            'def f(x):\n    return x + 1, "$\\sigma\\n$", b"\\d", r"\\w\\\\", f"\\q{x[0]}"'
        )
    assert check(function, X)[1] == "$\\sigma\n$"


def test_a_loader_that_raises_leaves_it_unchanged():
    class Loader:
        def get_source(self, name):
            raise KeyError(name)

    names = {"__name__": "hidden", "__loader__": Loader()}
    exec(compile("def f(x): return x + 1", "hidden/module.py", "exec"), names)
    with pytest.warns(RuntimeWarning, match="runs unchanged"):
        assert cyops.fuse(names["f"])(X)[0] == 1


@pytest.mark.parametrize(
    "lines",
    [
        "a = np.zeros(4); a.resize(8)",
        "a = x * 2; a.resize(8)",
        "a = x[x > 3]; b = a + 1; a.resize(8); a = a, b",
        "a = x * 2; b = a; a.resize(8); a = a, b",
        "a = x.copy(); b = a * 2; s = b.sum(); a[a > 3] = s; a.resize(8)",
        "a = x + 1; resize = a.resize; resize(8, refcheck=False)",
        "import sys; b = x + 1; a = sys.getrefcount(b), sys.getrefcount(x + 1)",
    ],
)
def test_references_count_as_in_the_plain_function(lines):
    lines = lines.replace("; ", "\n    ")  # within one line, Python 3.14 counts one more
    check(defined(f"def f(x):\n    {lines}\n    return a"), X, may_raise=True)


@pytest.mark.parametrize(
    "store",
    [
        'frame["a"][frame["a"] > 0] = 0',
        'frame["a"][0] += 1',
        'frame["a"].clip(0, 1, inplace=True)',
        'a = frame["a"]; a[a > 0] = 0',
    ],
)
def test_pandas_tells_of_a_chained_assignment(store):
    pd = pytest.importorskip("pandas")
    function = defined(f"def f(frame, x):\n    y = x * 2\n    {store}\n    return y")
    told = []
    for each in (function, fused(function)):
        with warnings.catch_warnings(record=True, action="always") as caught:
            each(pd.DataFrame({"a": X}), X)
        told.append([(warning.category, warning.filename, warning.lineno) for warning in caught])
    assert told[0] == told[1]
    assert bool(told[0]) != store.startswith("a =")


@pytest.mark.parametrize("line", ['text += "12345678"', 'text = text + "12345678"'])
def test_a_string_grows_in_place(line):
    function = defined(
        f"def f(text):\n    for _ in range(3000):\n        {line}\n    return len(text)"
    )
    peaks = []
    for each in (function, fused(function)):
        each("")
        tracemalloc.start()
        each("")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.25 * peaks[0]  # a copy would double it


def test_numpy_reuses_its_temporaries():
    def f(x):
        with np.errstate(all="raise"):
            return x * 2 + 1 - x + 3

    x, function = np.ones(2**18), cyops.fuse(f)
    assert peak_bytes(lambda: function(x)) < 1.1 * peak_bytes(lambda: f(x))


@pytest.mark.parametrize(
    "line",
    [
        "f * 2 + c",
        "c + f * 2",
        "f + c",
        "(f + 1) - (c + 1)",
        "(c[0] + c[:, :1]) + f",
        "np.where(f > 0, c, f)",
    ],
)
@pytest.mark.parametrize("named", [False, True])
def test_a_result_has_numpys_order_where_its_operands_disagree(line, named):
    c = np.random.default_rng(0).random((300, 300))
    lines = f"f = f + 0\n    return {line}" if named else f"return {line}"
    check(defined(f"def g(f, c):\n    {lines}", "g"), np.asfortranarray(c), c, min_size=None)


@pytest.mark.parametrize(
    "call",
    [
        "g(*1)",
        "g(1, *1)",
        "g(**1)",
        "g(a=1, **{'a': 2})",
        "g(**{1: 2})",
        "np.sum(x, **{'a': x}, axis=0)",
        "g(*x[0])",
        "g(**None, b=2)",
    ],
)
def test_bad_arguments_get_pythons_own_message(call):
    function = defined(f"def g(*a, **k): pass\ndef f(x):\n    y = x + 1\n    return {call}, y")
    with pytest.raises(TypeError) as expected:
        function(X)
    assert str(check(function, X, may_raise=True)) == str(expected.value)


def test_a_call_that_cannot_be_made_holds_on_to_nothing():
    function, x = fused(lambda x: dict(a=1, **{"a": 2}, b=x)), X.copy()
    before = sys.getrefcount(x)
    with pytest.raises(TypeError, match="multiple values"):
        function(x)
    assert sys.getrefcount(x) == before


@pytest.mark.parametrize("call", ["max(**dict(axis=0))", "max(**options())", "clip(*limits())"])
def test_an_unpacked_argument_may_compute_the_owner_of_a_method(call):
    names = {"options": lambda: {"axis": 0}, "limits": lambda: (3, 9)}
    check(defined(f"def f(x):\n    return (x * 2).{call}", **names), X)


def test_a_function_that_is_called_resize_is_an_ordinary_one():
    assert is_on_kernels(fused(lambda x: np.resize(np.sqrt(x * x + 1), 5)), X)


def test_lines_are_traced_as_in_the_plain_function():
    function = defined("""
        def f(x):
            total = 0
            for n in range(3):
                if n == 1:
                    continue
                with np.errstate(all="ignore"):
                    total += x[n]
            x[x > 9] = total
            return x * 2
    """)

    def events_of(each):
        events = []

        def trace(frame, event, _):
            if frame.f_code.co_name == "f":
                events.append((event, frame.f_lineno))
                return trace

        earlier = sys.gettrace()
        sys.settrace(trace)
        try:
            each(X.copy())
        finally:
            sys.settrace(earlier)
        return events

    assert events_of(fused(function)) == events_of(function)
    assert events_of(fused(lambda x: function(x))) == events_of(function)
