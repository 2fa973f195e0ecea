"""The order checks."""

from functools import partial

from . import inputs
from .case import Swept, Workload

_check = partial(Workload, kinds="biufmM")

ORDER = (
    _check(
        "is_strictly_increasing",
        {"x": inputs.ascending},
        cyops="cyops.is_strictly_increasing(x, {axis})",
        numpy="({later} > {earlier}).all({axis})",
        peers={
            "PyTorch": ["(x[1:] > x[:-1]).all()"],
            "TensorFlow": ["tf.math.is_strictly_increasing(x)"],
            "JAX": ["(x[1:] > x[:-1]).all()"],
            "Polars": ["(x[1:] > x[:-1]).all()"],
            "pandas": ["(i := pd.Index(x, copy=False)).is_monotonic_increasing and i.is_unique"],
            "Numba": ["loops.first_unsorted(x, True) < 0"],
        },
        dtype="float64",
    ),
    _check(
        "is_non_decreasing",
        {"x": inputs.ascending},
        cyops="cyops.is_non_decreasing(x, {axis})",
        numpy="({later} >= {earlier}).all({axis})",
        peers={
            "PyTorch": ["(x[1:] >= x[:-1]).all()"],
            "TensorFlow": ["tf.math.is_non_decreasing(x)"],
            "JAX": ["(x[1:] >= x[:-1]).all()"],
            "Polars": ["x.is_sorted()", "(x[1:] >= x[:-1]).all()"],
            "pandas": ["x.is_monotonic_increasing"],
            "Numba": ["loops.first_unsorted(x, False) < 0"],
        },
        swept=Swept.BY_SIZE,
    ),
    _check(
        "is_sorted",
        {"x": inputs.ascending},
        cyops="cyops.is_sorted(x, {axis})",
        numpy="({later} >= {earlier}).all({axis})",
        peers={
            "PyTorch": ["({later} >= {earlier}).all({axis})"],
            "TensorFlow": ["tf.reduce_all({later} >= {earlier}, {axis})"],
            "JAX": ["({later} >= {earlier}).all({axis})"],
            "Numba": ["loops.rows_sorted(x, np.empty(len(x), bool))"],
        },
    ),
    _check(
        "first_unsorted",
        {"x": inputs.ascending_with_late_drop},
        cyops="cyops.first_unsorted(x, {axis})",
        numpy="({later} >= {earlier}).argmin({axis}) + 1",
        peers={
            "PyTorch": ["(x[1:] >= x[:-1]).view(torch.uint8).argmin() + 1"],
            "TensorFlow": ["tf.argmin(x[1:] >= x[:-1]) + 1"],
            "JAX": ["(x[1:] >= x[:-1]).argmin() + 1"],
            "Polars": ["(x[1:] < x[:-1]).arg_max() + 1"],
            "pandas": ["(x < x.shift()).argmax()"],
            "Numba": ["loops.first_unsorted(x, False)"],
        },
    ),
)
