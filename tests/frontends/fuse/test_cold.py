"""Code in which no step is taken runs a plain copy of itself, until large arrays come."""

import dis
import sys
import textwrap
import traceback

import numpy as np
import pytest

import cyops
from tests.frontends.fuse.test_syntax import BODIES, source_of
from tests.support.cooling import cooling
from tests.support.fused_calls import check, defined, fused

X = np.arange(100.0)


@cyops.unfused
def is_fused():
    """Whether its caller is a fused copy, which takes the callee from the gate, with `~`."""
    frame = sys._getframe(1)
    names = [x.opname for x in dis.get_instructions(frame.f_code) if x.offset < frame.f_lasti]
    return next(x for x in names[::-1] if x.startswith(("LOAD_G", "UNARY"))) == "UNARY_INVERT"


def n_passes(function, *args):
    return sum(step.on_kernels for step in cyops.explain(function, *args).steps)


@pytest.mark.parametrize(
    "loop",
    [
        "for i in range(40): seen.append(is_fused())",
        "for i in iter(range(40)): seen.append(is_fused())",
        "while len(seen) < 40: seen.append(is_fused())",
        "seen = [is_fused() for i in range(40)]",
        "seen = [is_fused() for i in range(2) for j in range(20)]",
        "seen = list(is_fused() for i in range(40))",
        "seen = list({i: is_fused() for i in range(40)}.values())",
        "for i in range(40): seen.append(helper())",
    ],
)
def test_a_loop_goes_cold_and_is_fused_again_for_a_turn(loop):
    source = f"def helper(): return is_fused()\ndef f(x):\n  seen = []\n  {loop}\n  return seen"
    with cooling(n_questions=4, n_calls=99, n_turns=1):
        seen = fused(defined(source, is_fused=is_fused))(X)
    first_cold = seen.index(False)
    assert len(seen) == 40 and 0 < first_cold < 8 and True in seen[first_cold:]


@pytest.mark.parametrize("entry", ["helper", "f"])
def test_a_function_goes_cold_but_a_large_array_is_fused_at_once(entry):
    source = """
        def helper(a, b=0, *rest, **named): return is_fused()
        def f(*args, **kwargs):
            return np.size(DATA * 2) and helper(*args, **kwargs)
    """
    function = fused(defined(source, entry, is_fused=is_fused, DATA=X), min_size=100)
    with cooling(n_calls=3, n_turns=50):
        seen = [function(X[:9]) for _ in range(40)]
        assert seen[:3] == [True] * 3 and False in seen
        for args, kwargs in [((X,), {}), ((1, X), {}), ((1, 2, 3, X), {}), ((1,), {"key": X})]:
            assert not all(function(1) for _ in range(40))
            assert function(*args, **kwargs)


def test_a_search_of_a_large_array_goes_cold_but_its_next_call_is_fused():
    source = """
        def search(x, n): return [is_fused()] if n == 0 else search(x, n - 1) + search(x, n - 1)
        def f(x): return search(x, 6), search(x, 0)
    """
    with cooling(n_calls=3, n_turns=50):
        seen, later = fused(defined(source, is_fused=is_fused))(X)
    assert seen[0] and not all(seen) and later == [True]


def test_large_items_that_lead_to_no_step_let_a_loop_go_cold():
    function = defined("def f(items): return [is_fused() for x in items]", is_fused=is_fused)
    with cooling(n_turns=50):
        assert not all(fused(function)([X] * 40))


@pytest.mark.parametrize("call", ["x.take(rows)", "np.take(x, [1], 0)", "np.trace(x)", "x[rows]"])
def test_little_work_on_a_large_array_is_no_step(call):
    function, x = fused(defined(f"def f(x, rows): return {call}"), None), np.ones((1000, 1000))
    assert n_passes(function, x, np.arange(3)) == 0


def test_a_loop_over_scalars_does_not_keep_a_reduction_deferred():
    source = """
        def f(x):
            top, total = x.max(), 0
            for i in range(9):
                total += i / top
            return total, x.min()
    """
    assert [step.call for step in cyops.explain(fused(defined(source)), X).steps] == ["max", "min"]


def test_a_loop_that_takes_steps_never_goes_cold():
    function = fused(defined("def f(x):\n  for i in range(300): float((x + i).max())"))
    assert n_passes(function, X) == 300


@pytest.mark.parametrize("items", ["items", "enumerate(items)"])
def test_a_large_item_ends_a_rest_at_once(items):
    target = "x" if items == "items" else "_, x"
    function = defined(f"def f(items):\n  for {target} in {items}: float(np.max(x * 2))")
    assert n_passes(fused(function, 100), [1.0] * 1000 + [X] * 5) == 5


def test_other_cold_code_is_fused_again_soon():
    source = """
        def helper(): return float(np.max(DATA[0] * 2))
        def f(x):
            for i in range(10_000):
                DATA[0] = x if i >= 1000 else 1.0
                helper()
    """
    assert n_passes(fused(defined(source, DATA=[0]), 100), X) > 4000


@pytest.mark.parametrize("body", BODIES)
def test_any_syntax_runs_in_a_plain_copy(body):
    looped = "for _turn in range(6):\n    z = x * 2\n" + textwrap.indent(body, "    ")
    unlooped = source_of(body).replace("def f(x)", "def g(x)")
    with cooling(n_questions=-1):
        check(defined(source_of(looped)), np.arange(1.0, 6.0), may_raise=True, min_size=99)
        function = defined(f"{unlooped}\ng = cyops.fuse(g)\ndef f(x): return [*map(g, [x] * 3)]")
        check(function, np.arange(1.0, 6.0))


@pytest.mark.parametrize(
    "loop",
    [
        "for i in range(9): r.append((type(y), type(ys), y[i], ys[0][i], s))",
        "for i in range(9): r.append(id(y) == id(z)); s += 1",
        "while len(r) < 90: r.append(type(s))",
        "r = [[type(y), type(s)] for i in range(9)]",
        "r = [[type(y) for j in range(i)] for i in range(9)]",
        "for i in range(9): r.append(i > 99 and unbound)",
    ],
)
def test_plain_code_finds_real_values_in_the_variables(loop):
    source = f"""
        def f(x):
            y = x * 2; z = y; ys = [y + 1]; s = y.sum(); r = []
            if len(x) < 0: unbound = x + 1
            {loop}
            return r, y, z, ys, s
    """
    with cooling():
        check(defined(source), X)


def test_a_run_that_is_cold_leaves_another_of_the_same_loop_fused():
    source = """
        def f(x, depth=1):
            r = []
            for i in range(9):
                y = x * i if depth else 0
                if depth: f(0, 0)
                r.append(type(y))
            return r
    """
    with cooling():
        check(defined(source), X)


@pytest.mark.parametrize("stop", range(8))
@pytest.mark.parametrize("head", ["for i in items():", "while (i := next(one, None)) is not None:"])
@pytest.mark.parametrize("orelse", ["pass", "continue", "break"])
def test_each_way_out_of_a_loop(head, orelse, stop):
    source = f"""
        def f(x):
            log = []
            def items():
                for i in range(6): log.append(-i); yield i
            for _ in range(2):
                one = items()
                {head}
                    try:
                        if i == {stop}: break
                        if i % 2: continue
                        log.append(i)
                    finally: log.append("finally")
                else:
                    log.append("else"); {orelse}
                log.append(("after", i))
            return log
    """
    with cooling():
        check(defined(source), X)


@pytest.mark.parametrize("items", ["failing(1)", "failing(5)", "3", "Broken()"])
def test_an_iterators_error_has_the_plain_traceback(items):
    function = defined(f"""
        def failing(n): yield from range(n); raise KeyError(n)
        class Broken:
            def __iter__(self): raise KeyError
        def f():
            for i in {items}: i + 1
    """)
    told = []
    for each in (function, fused(function)):
        with cooling(n_turns=9), pytest.raises((KeyError, TypeError)) as caught:
            each()
        frames = [(x.name, x.lineno) for x in traceback.extract_tb(caught.tb)[1:]]
        told.append((repr(caught.value), frames))
    assert told[0] == told[1]


def test_a_list_may_change_while_a_cold_loop_goes_through_it():
    source = """
        def f(x):
            items = [1]
            for item in items:
                if item < 50: items.append(item + 1)
            return items
    """
    with cooling(n_turns=3):
        check(defined(source), X)
