"""Fused code follows its calls: into what, with which results, and at what cost in memory."""

import gc
import importlib
import inspect
import os
import pickle
import site
import statistics
import sys
import traceback
import warnings
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import cyops
from cyops._fuse import following
from tests.frontends.fuse.test_function import RECURSIONS, deepest
from tests.fuzz import following as programs
from tests.fuzz.draws import Draws
from tests.support.fused_calls import check, defined, fused, is_on_kernels, lines
from tests.support.isolation import in_forked_child, needs_posix, python, run_code, run_function

X = np.arange(100.0)


def passes(function, *args):
    return [step for step in cyops.explain(function, *args).steps if step.on_kernels]


@pytest.mark.parametrize("seed", range(8))
def test_random_programs_with_helpers_do_what_they_do_unfused(seed):
    for number in range(40):
        args, kwargs = programs.program(Draws(f"{seed}/{number}"))
        programs.check(None, *args, **kwargs)


HELPERS = """
    import functools
    def double(x, by=2, *, plus=0): return x * by + plus
    def pair(x): return x * 2, x + 1
    def add(a, b): return a + b
    def passing(function):
        @functools.wraps(function)
        def wrapper(*args): return function(*args)
        return wrapper
    def power(x, n): return x * power(x, n - 1) if n else x
    def closure(by): return lambda x: x * by
    class Base:
        def method(self, x): return x * Base.TWO
        TWO = 2
    class Scaler(Base):
        __by = 2
        def __call__(self, x): return x * self.__by
        @classmethod
        def of_class(cls, x): return x * 2
        @staticmethod
        def static(x): return x * 2
    scaler, tripled, wrapped = Scaler(), closure(3), passing(double)
    half, decorated = functools.partial(double, by=0.5), cyops.fuse(double, min_size=0)
"""


@pytest.mark.parametrize(
    "call",
    lines("""
    double(y); double(x=y, plus=y); double(double(y)); add(*pair(y)); add(y, *[y])
    pair(y)[1]; tripled(y); power(y, 3); wrapped(y); half(y); decorated(y); scaler(y)
    scaler.method(y); Scaler.method(scaler, y); scaler.of_class(y); Scaler.static(y)
    """),
)
def test_a_formula_that_is_split_over_helpers_is_one_pass(call):
    function = defined(f"{HELPERS}\n    def f(x): y = x + 1; return ({call} - 1).sum()")
    check(function, X)
    assert len(passes(fused(function), X)) == 1


def test_results_come_back_in_tuples():
    function = defined(f"{HELPERS}\n    def f(x): a, b = pair(x); return (a * b).max()")
    assert len(passes(fused(function), X)) == 1


@pytest.mark.parametrize(
    "callee",
    [
        "class g(Base):\n    def __init__(self, x): super().__init__(); self.y = (x * 2).sum()",
        "class C:\n    def __init__(self, _, x): self.y = x.sum()\ng = functools.partial(C, 1)",
        "class g(dict):\n    def __init__(self, x): self['top'] = (x * 2).max()",
        "class g:\n"
        "    def __new__(cls, x): return type(x) is np.ndarray and object.__new__(cls)\n"
        "    def __init__(self, x): self.top = (x * 2).max()",
        "@np.errstate(all='ignore')\ndef g(x): return (x / 0).max()",
        "@functools.singledispatch\ndef g(x): return (x * 2).max()",
        "@contextlib.contextmanager\ndef quiet(): yield\n@quiet()\ndef g(x): return (x * 2).max()",
        "def g(_):\n    def inner(): return (DATA * 2).max()\n    return inner()",
    ],
)
def test_it_reaches_a_callee(callee):
    source = f"import contextlib, functools\nclass Base: pass\n{callee}\ndef f(x): return g(x + 0)"
    calls = [step.call for step in passes(fused(defined(source, DATA=X)), X)]
    assert any("sum" in call or "max" in call for call in calls)


@pytest.mark.parametrize(
    "body",
    [
        "y = x * 2; return y[1:] + bump(y)[1:]",
        "y = x * 2; return first(y, add_to(x, y)), x",
        "y = x * 2; z = y; return first(z, add_to(x, y)), x",
        "return again(x)",
        "return (x * 2) + bump(x), x",
        "y = x * 2; return y, bump(y), y",
        "y = x * 2; bump(y[3:]); return y",
        "y = x * 2; bump(tail(y)); return y",
        "y = x * 2; z = tail(y); bump(y); return y, z",
        "ys = [x * 2]; grow(ys); return ys",
        "y = x * 2; return first(y, 0) is y, first(x * 2, 0), kept(y) is y",
        "y = x * 2; return kept(y)[0], KEPT.pop()[0], bump(x)",
    ],
)
def test_a_helper_may_write_to_what_its_caller_still_needs(body):
    helpers = """
        def bump(x): x += 1; return x
        def add_to(x, y): x += y
        def first(a, _): return a
        def again(x, z=None):
            if z is not None: return z
            z = x * 2; again(x, z)
            return z, add_to(x, z)
        def tail(x): return x[1:]
        def grow(items): items.append(items[0] + 1)
        def kept(x): KEPT.append(x); return x
    """
    check(defined(f"{helpers}\n        def f(x): {body}", KEPT=[]), X)


@pytest.mark.parametrize("call", ["made(f) + c", "c + made(f)", "same(y) + c"])
def test_what_a_helper_returns_is_a_temporary_if_it_is_one_to_numpy(call):
    c = np.random.default_rng(0).random((300, 300))
    source = f"""
        def made(f): y = f * 2; return y
        def same(y): return y
        def g(f, c): y = f * 2; return {call}
    """
    check(defined(source, "g"), np.asfortranarray(c), c)


@pytest.mark.parametrize(
    "call", ["g(y)", "g()", "C(y)", "C(y, 1, 2)", "C(x=y, **{'x': 1})", "Odd(y)", "Abstract(y)"]
)
def test_an_error_has_the_plain_message_and_frames(call):
    function = defined(f"""
        import abc
        def g(x): return h(x + 1)
        def h(x): return x + x[:2]
        class C:
            def __init__(self, x): g(x)
        class Odd:
            def __init__(self, x): return x + 1
        class Abstract(abc.ABC):
            def __init__(self, x): pass
            go = abc.abstractmethod(lambda self: 1)
        def f(x): y = x * 2; return {call}
    """)
    told = []
    for each in (function, fused(function)):
        with pytest.raises((TypeError, ValueError)) as caught:
            each(X)
        frames = [(x.name, x.lineno, x.colno) for x in traceback.extract_tb(caught.tb)[1:]]
        told.append((repr(caught.value), frames))
    assert told[0] == told[1]


def test_a_comprehensions_target_hides_no_global():
    check(defined("def f(data): return x + sum([x * x for x in data]), max", x=X), X[:3])


def test_looking_at_an_argument_raises_nothing():
    xr, da = pytest.importorskip("xarray"), pytest.importorskip("dask.array")
    unknown = xr.Variable("t", (d := da.ones(9))[d > 0])
    assert fused(lambda v: v.dims)(unknown) == ("t",)


def test_no_frame_comes_between():
    def warn(x):
        warnings.warn("old", DeprecationWarning, stacklevel=2)
        return x * 2, [frame.function for frame in inspect.stack()[:2]]

    def caller(x):
        return warn(x + 1)

    with pytest.warns(DeprecationWarning) as caught:
        assert fused(caller)(X)[1] == ["warn", "caller"]
    assert caught[0].lineno == caller.__code__.co_firstlineno + 1


@pytest.mark.parametrize("name", ["call", "unpacking", "method"])
def test_a_followed_function_recurses_as_deep(name):
    function = defined(RECURSIONS, name)
    entry = lambda x, n: function(x, n)  # noqa: E731
    assert deepest(fused(entry)) >= deepest(entry) > 700


def test_so_does_a_class():
    node = defined(
        "class C:\n    def __init__(s, x, n): s.next = C(x, n - 1) if n else x.max()", "C"
    )
    entry = lambda x, n: node(x, n)  # noqa: E731
    assert deepest(fused(entry)) >= 0.98 * deepest(entry) > 300  # C has a limit of its own


@pytest.mark.parametrize("made", ["None", "object.__new__(Other)"])
def test_new_may_give_another_kind_of_object(made):
    source = f"""
        class C:
            def __new__(cls, x): return {made}
            def __init__(self, x): self.it = "C"
        class Other(C):
            def __init__(self, x): self.it = x + 1
        def f(x): return getattr(C(x * 2), "it", None)
    """
    check(defined(source), X)


def test_the_callee_is_not_changed_and_its_changes_count():
    function = defined("def g(x, by=2): return (x * by).max()\ndef f(x): return g(x)")
    entry, names = fused(function), function.__globals__
    callee, code = names["g"], names["g"].__code__
    assert entry(X) == 198 and callee.__code__ is code and vars(callee) == {}
    assert not is_on_kernels(fused(lambda x: list(map(callee, [x]))), X)
    callee.__defaults__ = (3,)
    assert entry(X) == 297
    callee.__code__ = defined("def g(x, by): return (x + by).max()", "g").__code__
    assert entry(X) == 102
    names["g"] = lambda x: (x - 9).max()
    assert entry(X) == 90 and is_on_kernels(entry, X)


def test_a_reloaded_module_runs_its_new_code(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (path := tmp_path / "edited_helpers.py").write_text("def g(x): return (x * 2).max()")
    module = importlib.import_module("edited_helpers")
    entry = fused(lambda x: module.g(x))
    assert entry(X) == 198
    path.write_text("def g(x): return (x * 30).max()")
    assert entry(X) == 198
    importlib.reload(module)
    assert entry(X) == 2970 and passes(entry, X)[0].file == str(path)


@pytest.mark.parametrize(
    ("callee", "reason"),
    [
        ("g = eval(compile('lambda x: x * 2', 'nowhere', 'eval'))", "source cannot be found"),
        ("def g(x): yield from x", "generator"),
        ("@cyops.unfused\ndef g(x): return h(x)\ndef h(x): return x * 2", "unfused"),
        ("def g(x): return " + " + ".join(["x"] * 500), "too long"),
        ("def g(x): return x * (len(x) is 1)", "SyntaxWarning"),
        ("def g(x): return x * 2 if len(x) else [[1, 2] [3, 4]]", "SyntaxWarning"),
    ],
    ids=["no source", "generator", "unfused", "long", "is", "comma"],
)
def test_what_cannot_be_followed_runs_as_it_is_and_explain_says_why(callee, reason):
    with warnings.catch_warnings(action="ignore"):
        function = defined(f"{callee}\ndef f(x): return list(g(x))")
    with warnings.catch_warnings(record=True, action="always") as caught:
        told = cyops.explain(fused(function), X)
    assert told.result == function(X) and not caught
    assert reason in told.steps[0].reason and not any(step.on_kernels for step in told.steps)


@cyops.unfused
def reference(x: np.ndarray, by: float = 2) -> float:
    """Its docstring."""
    return (x * by).sum()


def test_an_unfused_function_stays_a_function():
    assert inspect.isfunction(reference) and pickle.loads(pickle.dumps(reference)) is reference
    assert (reference.__name__, reference.__doc__) == ("reference", "Its docstring.")
    assert inspect.signature(reference) == inspect.signature(reference.__wrapped__)
    assert is_on_kernels(fused(lambda x: reference.__wrapped__(x)), X)
    for each in (cyops.fuse(reference, min_size=0), cyops.unfused(fused(lambda x: x.sum() * 2))):
        assert each(X) == 9900 and not is_on_kernels(each, X)
    assert isinstance(cyops.unfused(staticmethod(reference)), staticmethod)
    with pytest.raises(TypeError, match="unfused: it takes a function"):
        cyops.unfused(np.add)


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """A package in one of the interpreter's install directories."""
    (tmp_path / "installed_package.py").write_text(
        "import numpy as np\n"
        "def total(x): return (np.asarray(x) * 2).sum()\n"
        "def made(n): return (np.arange(n) * 2).sum()\n"
        "def entry(n): return made(n)\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(site, "getusersitepackages", lambda: str(tmp_path))
    following._folders.cache_clear()
    yield importlib.import_module("installed_package")
    del sys.modules["installed_package"]
    following._folders.cache_clear()


def test_an_installed_package_is_followed_when_it_is_handed_a_large_array(installed):
    def files(function, *args):
        return {os.path.basename(step.file) for step in passes(fused(function, 100), *args)}

    inside = {"installed_package.py"}
    assert files(lambda x: installed.total(x), X) == inside
    assert files(lambda x: installed.total(x=x + 1), X) == inside
    assert files(lambda x: installed.total(x), np.ma.array(X)) == inside
    assert files(lambda: installed.made(100)) == set()
    assert files(installed.entry, 100) == inside  # it is the decorated function's own package
    pd, xr = pytest.importorskip("pandas"), pytest.importorskip("xarray")
    for container in (pd.Series(X), pd.DataFrame({"a": X}), xr.DataArray(X)):
        assert files(lambda x: installed.total(x), container) == inside


def test_by_default_an_installed_package_needs_larger_arrays(installed):
    entry = fused(lambda x: installed.total(x), None)
    assert [bool(passes(entry, np.ones(n))) for n in (900_000, 10**6)] == [False, True]


def test_and_scipy_larger_ones_still():
    stats = pytest.importorskip("scipy.stats")
    entry = fused(lambda x: stats.zscore(x), None)
    assert [bool(passes(entry, np.arange(n))) for n in (1e6, 2e6)] == [False, True]


def test_the_standard_library_and_the_array_libraries_are_not_followed():
    pd = pytest.importorskip("pandas")
    function = fused(lambda x: (statistics.fmean(x), np.gradient(x), pd.Series(x).rank()))
    assert {step.file for step in cyops.explain(function, X).steps} == {__file__}


def test_a_step_has_the_file_and_line_of_the_callee():
    helper = defined("def g(x):\n    y = np.sort(x)\n    top = (y + 1).max()\n    return top", "g")
    steps = cyops.explain(fused(lambda x: helper(x) + 1), X).steps
    file = helper.__code__.co_filename
    assert [(x.file, x.line, x.call) for x in steps] == [(file, 2, "sort"), (file, 3, "max")]


def test_the_cache_keeps_nothing_alive():
    entry, data = fused(lambda g, x: g(x + 1)), X.copy()
    helper = defined("def g(x): return (x * D).sum()", "g", D=data)
    assert is_on_kernels(entry, helper, X)
    gc.collect()
    held, n_callees = [*map(weakref.ref, (helper, helper.__code__, data))], len(following.CALLEES)
    del helper, data
    gc.collect()
    assert [each() for each in held] == [None] * 3
    assert len(following.CALLEES) < n_callees


def test_the_cache_is_bounded(monkeypatch):
    monkeypatch.setattr(following, "_MOST_CALLEES", 5)
    helpers = [defined(f"def g(x): return (x + {n}).max()", "g") for n in range(20)]
    assert fused(lambda x: [g(x) for g in helpers])(X) == [99 + n for n in range(20)]
    assert len(following.CALLEES) <= 5


def follow_on_threads_and_fork():
    helpers = [defined(f"def g(x): return (x + {n}).max()", "g") for n in range(60)]
    entry, expected = fused(lambda x: [g(x) for g in helpers]), [99 + n for n in range(60)]

    def call(_=None):
        assert entry(X) == expected

    sys.setswitchinterval(1e-5)
    with ThreadPoolExecutor(4) as pool:
        calls = pool.map(call, range(8))
        for _ in range(4):  # while the threads import the planner, and rewrite
            in_forked_child(call)
        list(calls)


@needs_posix
def test_threads_and_forked_children_may_follow_at_once():
    run_function(follow_on_threads_and_fork)


def test_a_first_call_may_come_while_python_exits(tmp_path):
    (script := tmp_path / "late.py").write_text(
        "import cyops, numpy\n"
        "f = cyops.fuse(lambda x: (x * 6)[0], min_size=0)\n"
        "class Late:\n    def __del__(self, f=f, x=numpy.ones(3)): print(f(x))\n"
        "late = Late()"
    )
    assert python(str(script)) == "6.0"


def test_decorating_and_small_arrays_import_no_planner(tmp_path):
    (tmp_path / "small.py").write_text(
        "import cyops, numpy\n"
        "def g(x): return [numpy.sqrt(x * n + 1).sum() for n in range(10**6)[:2]]\n"
        "f = cyops.fuse(lambda n: g(numpy.ones(n)))"
    )
    code = f"""
        import sys; sys.path.append({str(tmp_path)!r})
        import small
        for n in (10, 10**6):
            small.f(n), print("cyops._plan.executor" in sys.modules)
    """
    assert run_code(code).split() == ["False", "True"]
