"""The planner and its cost model, by the passes that they make. Each line is one pass."""

import cProfile
import tracemalloc

import numpy as np
import pytest

import cyops
from cyops._graph.folds import fold
from cyops._graph.nodes import leaf
from cyops._graph.ufuncs import apply
from cyops._kernels.engine import teams
from cyops._kernels.engine.statistic_table import Answer
from cyops._plan import planner, sources
from tests.support.fused_calls import check, defined, fused

N = 2**19
WAVE = "exp(sin(a))"

SHARED = {
    "return x.mean(), x.std(), x.min(), x.max()": ["max, mean, min, std"],
    "return [x[k == i].mean() for i in range(4)]": ["mean, mean, mean, mean"],
    "return {'top': x.max(), 'low': np.nanmin(x)}": ["max, min"],
    "z = x * 2; return z.mean(), z.max()": ["max, mean"],
    "z = x * 2; return z.max(), z": ["a * 2, max"],
    "return (x * 2).sum(), (x * 2).sum()": ["sum"],
    "return np.sqrt((x * x).mean()) / x.max(), (x > 1.5).mean()": ["count, max, mean"],
    "return (x - x.mean()) / x.std()": ["mean, std", "(a - b) / c"],
    "h, _ = np.histogram(x, 8, (1, 2)); return h, x.sum()": ["count by label, sum"],
    "top = x.max(); return np.bincount(k, x), top": ["count, count by label, max, sum by label"],
    "z = np.exp(np.sin(x)); return z + 1, z * 3": [f"{WAVE} * 3, {WAVE} + 1"],
    "t = x.reshape(-1, 256); return t.mean(0), t.max(0), t.min(1)": ["max, mean", "min"],
    "return np.exp(x - x.sum() / 9e5).max(), np.exp(x - x.sum() / 9e5).max()": ["sum", "max"],
    "return x.sum(dtype=float), x.mean(dtype=float), x.var(dtype=float)": ["mean, sum, var"],
    "return x.sum(), y.sum()": ["sum", "sum"],
    "z = np.zeros(len(x)); z[x > 1.5] = 1; z += x; return z.max()": ["max"],
}
STORED = {
    "z = x * 2; return (z - z.mean()).max()": ["mean", "max"],
    "z = np.exp(np.sin(x)); return (z - z.mean()).max()": [f"{WAVE}, mean", "max"],
    "z = np.exp(np.sin(x)); return z / np.median(z, keepdims=True)": [WAVE, "median", "a / b"],
    "z = x * 2; m = float(z.mean()); return z, m > 0": ["a * 2, mean"],
    "z = x * 2; x += 1; return z.max()": ["a * 2", "max"],
    "z = np.exp(x); return np.histogram(z)": ["exp(a)", "count, max, min", "count by label"],
    "z = np.exp(x); return np.histogram(z, 'sturges'), z": ["exp(a)", "count by label"],
    "z = x * 2; return z[1:] - z[:-1]": ["(a * 2) - (b * 2)"],
    "z = np.exp(np.sin(x)); return z[1:] - z[:-1]": [WAVE, "a - b"],
    "return np.diff(x * 2).max()": ["max"],
    "return np.diff(np.exp(np.sin(x))).max()": [WAVE, "max"],
}
SELECTED = {
    "s = x[np.sin(x) > 0.9]; return s.mean(), s.max()": ["max, mean"],
    "return x[x > 1.99].mean()": ["mean"],
    "s = x[x > 1.99]; return s.mean(), s.max()": ["copy of a selection"],
    "d = x - x.mean(); return d[d > 0].sum()": ["mean", "sum"],
    "z = np.zeros(len(x)); z[rare] = 1; return z": ["write"],
    "return x[rare].mean()": ["copy of a selection"],
    "return x[x > 1.999999].sum()": ["copy of a selection"],
}
PASSES = SHARED | STORED | SELECTED


def arguments():
    x, y, chance = np.random.default_rng(0).random((3, N)) + 1
    return x, y, (chance * 4).astype(int) - 4, chance < 1.001


def function_of(body):
    return defined(f"def f(x, y, k, rare):\n    {body}")


def passes_of(body):
    steps = cyops.explain(function_of(body), *arguments()).steps
    return [", ".join(sorted(step.call.split(", "))) for step in steps if step.on_kernels]


@pytest.mark.parametrize("body", PASSES)
def test_it_makes_these_passes(body):
    assert passes_of(body) == PASSES[body]
    check(function_of(body), *arguments(), min_size=None, rtol=1e-11)


def test_a_part_that_is_read_again_and_again_is_stored_in_the_end():
    found = passes_of("z = x * y + x\n    for i in range(9): float((z + i).max())")
    assert ["a * b" in each for each in found].count(True) == 1
    assert "a * b" not in found[0]


def test_a_costly_mask_is_stored_beside_the_wider_array_that_it_tests():
    body = "z = np.exp(np.sin(x)); m = np.cos(z) > 0; w = np.where(m, z, 0); y *= m; return w"
    assert ["cos" in each for each in passes_of(body)] == [True, False, False]


def test_a_dense_selection_that_is_read_again_and_again_is_copied_in_the_end():
    found = passes_of("s = x[x > 1.8]\n    for i in range(30): float((s + i).max())")
    assert 1 < found.index("copy of a selection") < 8


def test_a_long_chain_is_cut_into_few_passes():
    assert len(passes_of("for _ in range(50): x = x * 0.5 + 1\n    return x")) in (2, 3)


def test_a_result_keeps_few_temporaries_alive():
    body = "t = x * 2\n    for n in range(6): t = t + np.roll(x, n)\n    return t"
    calls = [step.call for step in cyops.explain(function_of(body), *arguments()).steps]
    assert 1 < min(at for at, call in enumerate(calls) if call != "roll") < 6


def test_a_temporary_is_freed_before_numpy_makes_the_next():
    body = "a = np.roll(x, 1) > 1.5; b = np.roll(x, 2) > 1.5; return a, b"
    steps = cyops.explain(fused(function_of(body)), *arguments()).steps
    assert [step.call for step in steps] == ["roll", "a > 1.5"] * 2


@pytest.mark.parametrize(
    "item",
    [
        "np.roll(x, i)[rare]",
        "(np.exp(x * i) / np.exp(x * i).sum()).max()",
        "(np.exp(x * i).sum(), np.exp(x * i)[k == 1].mean())",
    ],
)
def test_many_results_take_at_most_three_arrays_more_than_in_numpy(item):
    def peak(function):
        tracemalloc.start()
        function(*args)
        n_bytes = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return n_bytes

    function, args = function_of(f"return [{item} for i in range(30)]"), arguments()
    assert peak(fused(function, None)) < peak(function) + 3 * args[0].nbytes


@pytest.mark.parametrize(("step", "n_threads"), [("0.5 * t", 1), ("np.sin(t)", 2)])
def test_only_costly_steps_take_numpys_temporaries_to_other_cores(step, n_threads, monkeypatch):
    def write_values(*args):
        found.append(teams.team_size())
        return real(*args)

    found, real = [], sources.write_values
    monkeypatch.setattr(sources, "write_values", write_values)
    body = f"t = x\n    for n in range(9): t = {step} + np.roll(x, n)\n    return t"
    cyops.set_num_threads(2)
    try:
        if teams.team_size() < 2:
            pytest.skip("there is only one thread")
        fused(function_of(body), None)(*arguments())
        assert found[0] == n_threads
    finally:
        cyops.set_num_threads(None)


def test_a_selection_with_many_results_is_copied_once():
    assert len(passes_of("s = x[x > 1.9]\n    return [s * i for i in range(40)]")) < 8
    found = passes_of("s = x[x > 1.9]\n    return [(s * i).sum() for i in range(40)]")
    assert "copy of a selection" in found
    assert ", ".join(found).count("sum") < 16


def test_a_mask_of_a_few_rows_is_left_to_numpy():
    body = "t = x.reshape(64, -1)\n    t[np.arange(64) == 3] *= 2"
    assert passes_of(body) == []
    body = "t = x.reshape(64, -1) + 1\n    t[np.arange(64) == 3] = 2\n    return t"
    assert passes_of(body) == ["a + 1", "write"]


@pytest.mark.parametrize("line", ["abs(i)", "len(z)", "z.ndim"])
def test_a_loop_that_never_reads_a_result_does_not_keep_it_deferred(line):
    body = f"z = x * 2\n    for i in range(999): {line}\n    return z.max()"
    assert passes_of(body) == ["a * 2", "max"]


@pytest.mark.parametrize("body", ["return x + 1", "x *= 2", "return x.sum()", "return x[k]"])
def test_a_light_step_on_an_array_in_the_cache_is_left_to_numpy(body):
    small = [each[: N // 4] for each in arguments()]
    steps = cyops.explain(function_of(body), *small).steps
    assert not any(step.on_kernels or "no kernel" in step.reason for step in steps)


@pytest.mark.parametrize("call", ["np.cumsum(x, 0, None, y)", "np.cumsum(x, out=y)"])
def test_a_write_that_is_left_to_numpy_is_a_step(call):
    assert [step.call for step in cyops.explain(function_of(call), *arguments()).steps] == [
        "cumsum"
    ]


def test_a_plan_can_be_printed_without_running_it():
    z = apply(np.multiply, leaf(np.ones(9)), 2)
    plan = planner.next_passes([z, fold(Answer.MEAN, z), fold(Answer.MAX, z)])
    assert str(plan) == "[mean, a * 2, max]"


LINES = [
    "t = t + (x * {}).sum()",
    "x = x * 2 + {}",
    "t{0} = (x + {0}).max()",
    "x = x - x.max() * {}",
]


@pytest.mark.parametrize("line", LINES)
def test_planning_grows_no_faster_than_the_program(line):
    def n_calls(n_lines):
        """Of any function, which stands for the time."""
        kept = "".join(f"t{n}, " for n in range(n_lines) if line.startswith("t{"))
        body = "; ".join(["t = 0", *map(line.format, range(n_lines)), f"return t, x, {kept}"])
        function, small = fused(function_of(body)), [each[:64] for each in arguments()]
        function(*small)  # so that what earlier tests left in the plan cache does not count
        with cProfile.Profile() as profile:
            function(*small)
        return sum(entry.callcount for entry in profile.getstats())

    assert n_calls(200) < n_calls(800) < 5 * n_calls(200)
