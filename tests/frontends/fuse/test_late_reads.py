"""No deferred result is read late, and no code of the user's runs because one is deferred."""

import sys
import threading

import numpy as np
import pytest

import cyops
from cyops._fuse import gate
from tests.support.fused_calls import check, defined, fused

X = np.arange(40.0)


class Camera:
    def __init__(self):
        self.frame = X.copy()

    @property
    def __next(self):
        self.frame += 1
        return self.frame

    @cyops.fuse(min_size=0)
    def change(self):
        before = self.frame * 1.0
        return self.__next - before


def test_a_private_property_may_write():
    assert (Camera().change() == 1).all()


# Each statement lets a producer refill the buffer, and beside it is what that one waits for.
HANDOVERS = {
    "free.append(0)": "free",
    "free += [0]": "free",
    "free[:] = [0]": "free",
    "slots[0] = 1": "slots[0]",
    "table['k'] = 1": "table['k']",
    "del table['k']": "'k' not in table",
    "table['k'] += 1": "table['k']",
    "marks.add(0)": "marks",
    "box.ready = 1": "box.ready",
    "flag[0] = 1": "flag[0]",
    "global G; G = 1": "G",
    "global G; G += 1": "G",
    "global G; del G": "'G' not in globals()",
    "global G; a, G = 1, 1": "G",
    "global G; (G := 1)": "G",
    "global G\n        for G in [1]: pass": "G",
    "nonlocal cell; cell = 1": "cell",
}


@pytest.mark.parametrize("handover", HANDOVERS)
def test_a_buffer_that_is_handed_to_another_thread(handover):
    make = defined(f"""
import time, types
G = 0
def f(buffer):
    free, slots, table, marks, cell = [], [0], {{"k": 0}}, set(), 0
    box, flag, done = types.SimpleNamespace(ready=0), np.zeros(1), []
    def produce():
        while not ({HANDOVERS[handover]}):
            time.sleep(0.001)
        buffer[:] = -1
        done.append(1)
    def consume(buffer, free):
        y = buffer * 2
        {handover}
        while not done:
            pass
        return y
    return produce, consume, free
""")
    produce, consume, free = make(buffer := X.copy())
    (producer := threading.Thread(target=produce, daemon=True)).start()
    assert fused(consume)(buffer, free).tolist() == (X * 2).tolist()
    producer.join()


def test_a_frame_reader_gets_the_rows_or_an_error():
    pd = pytest.importorskip("pandas")
    frame, x = pd.DataFrame({"a": [0.0, 1, 2, 9]}), np.array([0.1, 1.2, 5, 9])
    for after in ("None", "wanted + 1"):
        for before in ("pass", "s = wanted.max()"):
            function = fused(
                defined(f"""
                def f(frame, x, text):
                    wanted = np.round(x)
                    {before}
                    return frame.query(text), {after}
            """)
            )
            for text in ("a == @wanted", "a in @wanted", "a >= @wanted"):
                if (before, after) == ("s = wanted.max()", "None"):
                    with pytest.raises(RuntimeError, match="fuse"):
                        function(frame, x, text)
                else:
                    assert function(frame, x, text)[0].a.tolist() == [0, 1, 9]


@pytest.mark.parametrize(
    "use",
    [
        "z == 2",
        "1 in z",
        "bool(z)",
        "str(z)",
        "f'{z}'",
        "len(z)",
        "list(z)",
        "X + z",
        "X == z",
        "np.asarray(z)",
        "z.sum()",
        "np.size(z)",
        "np.isin(X, z)",
        "z[0]",
        "isinstance(z, np.ndarray) and z.size",
    ],
)
def test_a_variable_that_was_let_go_answers_nothing(use):
    def peek():
        return eval(use, globals(), sys._getframe(1).f_locals)

    def f(x):
        z = x * 2
        return z.max(), peek()

    with pytest.raises(RuntimeError, match="fuse"):
        fused(f)(X)


class Nosy(type):
    def __getattr__(cls, name):
        raise KeyError(name)

    def __eq__(cls, other):
        raise KeyError("==")


class Touchy(metaclass=Nosy):
    def __getattribute__(self, name):
        raise KeyError(name)

    def __call__(self, *_):
        return 1

    __add__ = __radd__ = __getitem__ = __setitem__ = __len__ = __lt__ = __call__
    __enter__ = __exit__ = __call__


def awkward_objects():
    looped, wide, deep = [], [], ()
    looped += [looped] * 200
    for _ in range(2000):
        deep = (deep,)
    for _ in range(60):
        wide = [wide, wide]
    return looped, wide, deep, Touchy()


@pytest.mark.parametrize(
    "line",
    [
        "len(a)",
        "[0, a][0]",
        "t(a, x)",
        "t[a]",
        "t + a",
        "t[a] = a",
        "t < a",
        "type(a)",
        "with t: pass",
    ],
)
def test_the_users_objects_are_not_looked_into(line):
    function = fused(defined(f"def f(x, a, t):\n    y = x * 2\n    {line}\n    return y"))
    for each in awkward_objects():
        assert (
            function(X, each, Touchy())[1]
            == cyops.explain(function, X, each, Touchy()).result[1]
            == 2
        )


@pytest.mark.parametrize(
    "line",
    [
        *["s + 1", "f'{t!r}'", "{t, u}", "{t: 1, u: 2}", "for _ in g: break"],
        *["if t: pass", "not t", "t or 1", "1 if s and t else 0", "if t and s: pass"],
    ],
)
def test_code_that_python_runs_unasked_may_write(line):
    source = f"""
        def f(x):
            def touch(*_):
                x[0] += 1
                return ""
            class S(np.float64):
                __add__ = touch
            class T:
                __repr__ = __eq__ = touch
                __hash__ = lambda self: 0
                __len__ = lambda self: len(touch())
            def refill():
                touch()
                yield
            s, t, u, g, y = S(1), T(), T(), refill(), x
            z = y * 2
            {line}
            return z
    """
    check(defined(source), X)


BINDINGS = [
    "n = w",
    "n += w",
    "n = m; m = w; n = m",
    "n, m = w, 1",
    "m, n = 1, w",
    "n, m = *[w], 1",
    "n, *m = w, 1",
    "m = n = w",
    "n: object = w",
    "(n := w)",
    "for n in [w]: pass",
    "with w as n: pass",
    "[(n := each) for each in [w]]",
    "match w:\n        case n: pass",
    "from a_writer import n",
    "from a_writer import n as m; n = m",
    "import a_writer as n",
    "@(lambda _: w)\n    def n(): pass",
    "@(lambda _: w)\n    class n: pass",
    "def g():\n        nonlocal n\n        n = w\n    g()",
]


class Writer:
    def __init__(self, x):
        self.x, self.n = x, self

    def __add__(self, _):
        self.x += 1
        return self

    __radd__ = __add__

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass


@pytest.mark.parametrize("binding", [*BINDINGS, None])
def test_a_counter_is_bound_in_no_other_way(binding, monkeypatch):
    start = f"def f(x, w):\n    n, m = 0, 0\n    {binding}" if binding else "def f(x, n):"
    function = defined(f"{start}\n    z = x * 2\n    n += 1\n    n + 1\n    return z")
    results = []
    for each in (function, fused(function)):
        writer = Writer(X.copy())
        monkeypatch.setitem(sys.modules, "a_writer", writer)
        results.append(each(writer.x, writer))
    assert (results[0] == results[1]).all()


def test_the_two_spellings_of_a_private_name_are_one_variable():
    class C:
        def counts(self, x):
            _C__n = 0
            __n = x
            y = x * 2
            _C__n += 1
            return y.sum(), _C__n[0]

        def defers(self, x):
            _C__y = x * 2
            return type(__y), _C__y.sum()  # noqa: F821

    for method in (C.counts, C.defers):
        assert fused(method)(C(), X.copy()) == method(C(), X.copy())


def test_counters_ask_nothing():
    def f(x):
        n, total = 0, 0.5
        while n < 9:
            total += n / 2
            n += 1
        return x * total

    check(f, X)
    assert [type(each) for each in fused(f).__code__.co_consts].count(gate.Operator) == 1


def test_an_iterator_runs_only_when_nothing_is_deferred():
    source = """
        def f(x):
            def frames():
                for _ in range(4):
                    x[:] += 1
                    yield x
            total = 0
            for frame in frames():
                try:
                    if frame[0] < 3:
                        continue
                finally:
                    total = total + frame * 2
            return total
    """
    check(defined(source), X)


# Each has `out` as a positional argument, of shape (4,).
POSITIONAL_OUTS = [
    *(f"t.{name}(0, None, out)" for name in ("sum", "mean", "var", "std", "prod")),
    *(f"t.{name}(0, out)" for name in ("min", "max")),
    *(f"t.{name}(0, out.view(int))" for name in ("argmin", "argmax")),
    *(f"t[1].{call}" for call in ("clip(5, 6, out)", "round(0, out)", "cumsum(0, None, out)")),
    *(f"t[1].{call}" for call in ("conj(out)", "take([3, 2, 1, 0], 0, out)", "dot(t[:4], out)")),
    "t[:8].reshape(2, 4, 4).T.trace(0, 1, 2, None, out)",
    "np.add.reduce(t, 0, None, out)",
    "np.add.accumulate(t[1], 0, None, out)",
    "np.add.at(out, [1], 5)",
    "np.negative(t[1], out)",
    "np.sum(t, 0, None, out)",
]


@pytest.mark.parametrize("call", POSITIONAL_OUTS)
def test_what_reads_a_positional_out_is_computed_first(call):
    function = defined(f"def f(t, out):\n    before = out * 2\n    {call}\n    return before")
    assert check(function, X.reshape(10, 4), np.ones(4)).tolist() == [2] * 4


def test_a_triangle_is_not_made_in_a_result_that_is_needed_again():
    def f(x):
        z = np.exp(np.sin(x))
        return np.triu(z), np.tril(z + 1), z

    check(f, X.reshape(5, 8))


@pytest.mark.parametrize("mask", ["m.T", "m[::-1]", "m"])
@pytest.mark.parametrize(
    "write",
    ["m[k] = False", "m[k] = q[k] > 1", "m[k] &= False", "np.copyto(m, False, where=k)"],
)
def test_a_mask_that_its_write_changes(write, mask, rng):
    """It only loses hits. If it gained some, NumPy would read past the end of its values."""
    function = defined(f"def f(m, q):\n    k = {mask}\n    {write}")
    check(function, rng.random((40, 40)) < 0.5, rng.random((40, 40)) < 0.5)
