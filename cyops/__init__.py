"""Find, select and summarise NumPy arrays by a condition, on all cores and with no temporaries."""

from ._kernels import leaves as _leaves

if not _leaves.is_built("baseline"):
    raise ImportError(
        f"cyops: the kernels in {__path__[0]} are not built for this Python. Run `make build` in "
        "the checkout, or run `pip install .` there and import cyops from another folder."
    )

from ._lazy.expression import Condition, Lazy, lazy
from ._ops.bands import matrix_band_part, tril, triu
from ._ops.catalogue import Op, get_op, infer, list_ops
from ._ops.diagonals import diag, diag_part, matrix_diag, matrix_diag_part, matrix_set_diag, trace
from ._ops.find import (
    argwhere,
    bounding_box,
    find_first,
    find_last,
    find_runs,
    flatnonzero,
    longest_run,
    nonzero,
)
from ._ops.order import first_unsorted, is_non_decreasing, is_sorted, is_strictly_increasing
from ._ops.reductions import Summary, count_nonzero
from ._ops.reductions import all as all
from ._ops.reductions import any as any
from ._ops.reductions import argmax as argmax
from ._ops.reductions import argmin as argmin
from ._ops.reductions import describe as describe
from ._ops.reductions import max as max
from ._ops.reductions import mean as mean
from ._ops.reductions import median as median
from ._ops.reductions import min as min
from ._ops.reductions import quantile as quantile
from ._ops.reductions import std as std
from ._ops.reductions import sum as sum
from ._ops.reductions import var as var
from ._ops.select import boolean_mask, evaluate, where
from ._rules.spec import ArraySpec
from ._runtime import get_config, get_num_threads, set_num_threads
from ._version import __version__


def __getattr__(name: str) -> object:
    """`fuse` and its kin bring in a parser, so they are imported when they are asked for."""
    if name == "fuse":
        from ._fuse.decorator import fuse

        return fuse
    if name in ("explain", "Explanation"):
        from ._fuse import explanation

        return getattr(explanation, name)
    raise AttributeError(f"module 'cyops' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


# The reductions stay out, or `from cyops import *` would hide Python's sum and NumPy's mean.
__all__ = [
    "ArraySpec",
    "Condition",
    "Explanation",
    "Lazy",
    "Op",
    "Summary",
    "__version__",
    "argwhere",
    "boolean_mask",
    "bounding_box",
    "count_nonzero",
    "diag",
    "diag_part",
    "evaluate",
    "explain",
    "find_first",
    "find_last",
    "find_runs",
    "first_unsorted",
    "flatnonzero",
    "fuse",
    "get_config",
    "get_num_threads",
    "get_op",
    "infer",
    "is_non_decreasing",
    "is_sorted",
    "is_strictly_increasing",
    "lazy",
    "list_ops",
    "longest_run",
    "matrix_band_part",
    "matrix_diag",
    "matrix_diag_part",
    "matrix_set_diag",
    "nonzero",
    "set_num_threads",
    "trace",
    "tril",
    "triu",
    "where",
]
