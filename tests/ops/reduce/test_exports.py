"""The reductions stay out of `__all__`, and are public all the same."""

import builtins


def test_a_star_import_hides_no_reduction_of_python_or_numpy():
    names = {}
    exec("from numpy import mean; from cyops import *", names)
    assert eval("sum, min, max, any, all", names) == tuple(
        getattr(builtins, name) for name in ("sum", "min", "max", "any", "all")
    )
    assert names["mean"].__module__ == "numpy"
