"""Everything public is documented, and every example gives the output that it shows."""

import doctest
import inspect

import numpy as np
import pytest

import cyops
from tests.support.differential import OPS, REDUCTIONS

DOCUMENTED = ["cyops", *REDUCTIONS, *(name for name in cyops.__all__ if not name.startswith("_"))]


@pytest.mark.parametrize("name", DOCUMENTED)
def test_examples_run(name):
    public = cyops if name == "cyops" else getattr(cyops, name)
    assert inspect.getdoc(public)
    finder = doctest.DocTestFinder(recurse=inspect.isclass(public))
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    for test in finder.find(public, name, module=False, globs={"np": np, "cyops": cyops}):
        runner.run(test)
    assert runner.failures == 0


@pytest.mark.parametrize("name", OPS + REDUCTIONS)
def test_an_op_has_an_example_that_calls_it(name):
    examples = doctest.DocTestParser().get_examples(getattr(cyops, name).__doc__)
    assert any(f"cyops.{name}(" in example.source for example in examples)
    assert any(example.want for example in examples)
