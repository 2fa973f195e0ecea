"""Fast finding, selecting, order checks and batched diagonals for NumPy arrays."""

from importlib.util import find_spec as _find_spec

if _find_spec(f"{__name__}._kernels.tier_baseline") is None:
    raise ImportError(
        f"cyops: the kernels in {__path__[0]} are not built for this Python. Run `make build` in "
        "the checkout, or run `pip install .` there and import cyops from another folder."
    )

from ._bands import matrix_band_part, tril, triu
from ._conditions import Condition, lazy
from ._diagonals import diag, diag_part, matrix_diag, matrix_diag_part, matrix_set_diag, trace
from ._masks import (
    argwhere,
    boolean_mask,
    bounding_box,
    count_nonzero,
    find_first,
    find_last,
    flatnonzero,
    nonzero,
    where,
)
from ._order import first_unsorted, is_non_decreasing, is_sorted, is_strictly_increasing
from ._registry import Op, get_op, infer, list_ops
from ._rules.spec import ArraySpec
from ._runtime import get_config, get_num_threads, set_num_threads
from ._version import __version__

__all__ = [
    "ArraySpec",
    "Condition",
    "Op",
    "__version__",
    "argwhere",
    "boolean_mask",
    "bounding_box",
    "count_nonzero",
    "diag",
    "diag_part",
    "find_first",
    "find_last",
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
