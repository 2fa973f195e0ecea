"""Run an op and its oracle on the same arguments, and compare the results."""

import inspect
import operator

import numpy as np

import cyops
from tests.support import arrays, oracles
from tests.support.twice import assert_exact, noting

MASK_OPS = (
    "argwhere",
    "boolean_mask",
    "bounding_box",
    "count_nonzero",
    "find_first",
    "find_last",
    "find_runs",
    "flatnonzero",
    "longest_run",
    "nonzero",
    "where",
)
ORDER_OPS = ("first_unsorted", "is_non_decreasing", "is_sorted", "is_strictly_increasing")
DIAGONAL_OPS = (
    "diag",
    "diag_part",
    "matrix_band_part",
    "matrix_diag",
    "matrix_diag_part",
    "matrix_set_diag",
    "trace",
    "tril",
    "triu",
)
OPS = (*MASK_OPS, *ORDER_OPS, *DIAGONAL_OPS, "evaluate")
# These have checks of their own, in place of a twin in `oracles`, and stay out of `__all__`.
STATISTICS = ("argmax", "argmin", "describe", "max", "mean", "min", "std", "sum", "var")
REDUCTIONS = (*STATISTICS, "all", "any", "median", "quantile")

COMPARISONS = (operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne)
CONNECTIVES = (operator.and_, operator.or_, operator.xor)
PREDICATES = tuple(map(operator.methodcaller, ("isnan", "isinf", "isfinite")))
NAN_RULES = ("fail", "last", "pass")


def built(library, args, kwargs):
    """Return the arguments, with each function of `lazy` applied to that of the library."""

    def build(arg):
        return arg(library.lazy) if inspect.isfunction(arg) else arg

    return list(map(build, args)), {key: build(arg) for key, arg in kwargs.items()}


def call(library, name, *args, **kwargs):
    """Call an op of `library`, which is `cyops` or `oracles`.

    An argument such as `lambda lazy: lazy(x) > 0` is built with that library's `lazy`, so it
    reaches cyops as a `Condition` and the oracle as the mask that NumPy computes.
    """
    args, kwargs = built(library, args, kwargs)
    return getattr(library, name)(*args, **kwargs)


def expect(name, *args, **kwargs):
    with np.errstate(all="ignore"):
        return call(oracles, name, *args, **kwargs)


def _computes_values(name, args, expected):
    """Tell whether the op adds or casts, which may change the payload of a NaN."""
    if any(map(inspect.isfunction, args[name == "where" :])):
        return True
    if name not in ("where", "matrix_set_diag"):
        return name == "trace"
    return any(np.asarray(arg).dtype.name != expected.dtype.name for arg in args[1:])


def check(name, *args, out=None, **kwargs):
    """Check one call against the oracle, and return its result. `out` may overlap an input."""
    with noting(lambda: f"in {describe_call(name, *args, out=out, **kwargs)}"):
        expected = expect(name, *args, **kwargs)
        any_nan = _computes_values(name, args, expected)
        if out is None:
            actual = call(cyops, name, *args, **kwargs)
            assert_exact(actual, expected, any_nan=any_nan)
            if isinstance(actual, np.ndarray):
                inputs = (arg for arg in args if isinstance(arg, np.ndarray))
                assert not any(np.may_share_memory(actual, x) for x in inputs), "not a new array"
        else:
            actual = call(cyops, name, *args, out=out, **kwargs)
            assert actual is out, "`out` was not returned"
            arrays.assert_same_values(out, np.asarray(expected), any_nan=any_nan)
    return actual


def check_into(layout, name, *args, **kwargs):
    """Check one call that writes to a fresh `out` in `layout`, and to nothing around it."""
    expected = expect(name, *args, **kwargs)
    out = arrays.blank(expected.shape, expected.dtype, layout)
    check(name, *args, out=out, **kwargs)
    arrays.assert_gaps_intact(out)


def _describe_argument(arg):
    if not inspect.isfunction(arg):
        return arrays.describe(arg)
    operands = inspect.getclosurevars(arg).nonlocals.items()
    return f"condition({', '.join(f'{name}={_describe_argument(x)}' for name, x in operands)})"


def describe_call(name, *args, **kwargs):
    options = (f"{key}={_describe_argument(x)}" for key, x in kwargs.items() if x is not None)
    return f"{name}({', '.join([*map(_describe_argument, args), *options])})"
