"""Find, select and summarise NumPy arrays by a condition, on all cores and with few temporaries."""

from ._kernels import leaves as _leaves

if not _leaves.is_built("baseline"):
    raise ImportError(
        f"cyops: the kernels in {__path__[0]} are not built for this Python. Run `make build` in "
        "the checkout, or run `pip install .` there and import cyops from another folder."
    )

from ._process import imported as _imported
from ._runtime import get_config as get_config
from ._runtime import get_num_threads as get_num_threads
from ._runtime import set_num_threads as set_num_threads
from ._version import __version__ as __version__

_REDUCTIONS = "all any argmax argmin describe max mean median min quantile std sum var"
# A module is imported when one of its names is first used, which halves the time to start.
_NAMES = {
    "_fuse.comparison": "Comparison compare",
    "_fuse.decorator": "fuse unfused",
    "_fuse.explanation": "Explanation explain",
    "_lazy.expression": "Condition Lazy lazy",
    "_ops.bands": "matrix_band_part tril triu",
    "_ops.catalogue": "Op get_op infer list_ops",
    "_ops.diagonals": "diag diag_part matrix_diag matrix_diag_part matrix_set_diag trace",
    "_ops.find": "argwhere bounding_box find_first find_last find_runs flatnonzero longest_run "
    "nonzero",
    "_ops.order": "first_unsorted is_non_decreasing is_sorted is_strictly_increasing",
    "_ops.reductions": f"Summary count_nonzero {_REDUCTIONS}",
    "_ops.select": "boolean_mask evaluate where",
    "_rules.spec": "ArraySpec",
}
_HOMES = {name: module for module, names in _NAMES.items() for name in names.split()}

# The reductions stay out, or `from cyops import *` would hide Python's sum and NumPy's mean.
__all__ = ["__version__", "get_config", "get_num_threads", "set_num_threads"]
__all__ += sorted(_HOMES.keys() - _REDUCTIONS.split())


def __getattr__(name: str) -> object:
    if name in ("load_ipython_extension", "unload_ipython_extension"):  # for IPython alone
        return getattr(_imported("cyops._fuse.extension"), name)
    if name not in _HOMES:
        raise AttributeError(f"module 'cyops' has no attribute {name!r}")
    globals()[name] = getattr(_imported(f"cyops.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
