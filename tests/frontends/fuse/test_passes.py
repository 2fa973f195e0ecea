"""The cost model, by the passes that it makes: what is stored, and what is computed again."""

import numpy as np
import pytest

import cyops
from tests.support.fused_calls import defined

PASSES = {
    "y = x * 2; return y.max(), y.min()": ["max", "min"],
    "y = np.exp(np.sin(x)); return y.max(), y.min()": ["exp(sin(a))", "max", "min"],
    "y = x * 2; return y.max(), y": ["a * 2", "max"],
    "y = np.exp(x); return np.histogram(y)": ["exp(a)", "histogram"],
    "y = x * 2; x += 1; return y.max()": ["a * 2", "iadd", "max"],
    "y = x * 2; return x.max()": ["a * 2", "max"],
    "s = x[x > 1.5]; return s.mean()": ["mean"],
    "s = x[np.sin(x) > 0.9]; return s.mean(), s.max()": ["copy of a selection", "mean", "max"],
    "y = x * 2; y[y > 3] = 0; y += 1; return y.max()": ["max"],
}


def passes_of(body):
    x = np.random.default_rng(0).random(2**18) + 1
    return [step.call for step in cyops.explain(defined(f"def f(x):\n    {body}"), x).steps]


@pytest.mark.parametrize("body", PASSES)
def test_it_makes_these_passes(body):
    assert passes_of(body) == PASSES[body]


def test_a_long_chain_is_cut_into_few_passes():
    assert len(passes_of("for _ in range(50): x = x * 0.5 + 1\n    return x")) in (2, 3)


def test_a_result_keeps_few_temporaries_alive():
    calls = passes_of("t = 0\n    for n in range(6): t = t + np.roll(x, n)\n    return t")
    assert 0 < min(at for at, call in enumerate(calls) if call != "roll") < 6
