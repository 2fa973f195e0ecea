"""The reductions stay out of `__all__`, and are public all the same."""

import ast
import builtins
from pathlib import Path

import cyops
from tests.differential import REDUCTIONS


def test_a_star_import_hides_no_reduction_of_python_or_numpy():
    names = {}
    exec("from numpy import mean; from cyops import *", names)
    assert eval("sum, min, max, any, all", names) == tuple(
        getattr(builtins, name) for name in ("sum", "min", "max", "any", "all")
    )
    assert names["mean"].__module__ == "numpy"


def test_each_is_imported_in_the_form_that_type_checkers_take_for_an_export():
    tree = ast.parse(Path(cyops.__file__).read_text())
    aliases = [node for node in ast.walk(tree) if isinstance(node, ast.alias)]
    assert {alias.name for alias in aliases if alias.asname == alias.name} >= set(REDUCTIONS)
