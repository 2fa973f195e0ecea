"""Find, select and summarise NumPy arrays by a condition, on all cores and with no temporaries."""

from ._kernels import leaves as _leaves

if not _leaves.is_built("baseline"):
    raise ImportError(
        f"cyops: the kernels in {__path__[0]} are not built for this Python. Run `make build` in "
        "the checkout, or run `pip install .` there and import cyops from another folder."
    )

from . import _back_ends as _back_ends
from . import _numpy as _numpy
from ._expr.lazy import Condition, Lazy, lazy
from ._ops.bands import matrix_band_part, tril, triu
from ._ops.diagonals import diag, diag_part, matrix_diag, matrix_diag_part, matrix_set_diag, trace
from ._ops.find import bounding_box, count_nonzero, find_first, find_last
from ._ops.indices import argwhere, flatnonzero, nonzero
from ._ops.inference import infer
from ._ops.order import first_unsorted, is_non_decreasing, is_sorted, is_strictly_increasing
from ._ops.quantiles import median as median
from ._ops.quantiles import quantile as quantile
from ._ops.reduce.extremes import argmax as argmax
from ._ops.reduce.extremes import argmin as argmin
from ._ops.reduce.extremes import max as max
from ._ops.reduce.extremes import min as min
from ._ops.reduce.moments import mean as mean
from ._ops.reduce.moments import std as std
from ._ops.reduce.moments import sum as sum
from ._ops.reduce.moments import var as var
from ._ops.reduce.summary import Summary
from ._ops.reduce.summary import describe as describe
from ._ops.reduce.truth import all as all
from ._ops.reduce.truth import any as any
from ._ops.registry import Op, get_op, list_ops
from ._ops.runs import find_runs, longest_run
from ._ops.select import boolean_mask, evaluate, where
from ._rules.spec import ArraySpec
from ._runtime import get_config, get_num_threads, set_num_threads
from ._version import __version__

# The reductions stay out, or `from cyops import *` would hide Python's sum and NumPy's mean.
__all__ = [
    "ArraySpec",
    "Condition",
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
    "find_first",
    "find_last",
    "find_runs",
    "first_unsorted",
    "flatnonzero",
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
