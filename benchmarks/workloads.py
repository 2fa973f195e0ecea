"""The table of what is timed: each cyops call, NumPy's usual idiom for it, and every other rival.

Calls are source text, as `timeit` takes them, so what a report prints is exactly what ran. They can
use the workload's operands, the scalar `t` (see `inputs.threshold`), the input's dtype in native
byte order as `native`, and these fields, which `Case.fill` completes:

    {axis}, {axis_or_0}  the case's axis; None, or 0, if it has none
    {before_axis}        a `:, ` for each axis before it
    {later}, {earlier}   `x` without the first, and without the last, element of each lane
    {native_x}           `x`, converted if it is byte-swapped

`idioms` is the module `numpy_idioms`, and `loops` is `numba_loops`.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from . import inputs, shapes, traffic
from .layouts import Shape


@dataclass(frozen=True, eq=False)
class Workload:
    """One way of calling an op, and the ways to get the same result without cyops."""

    name: str
    """The op, then whatever sets this use of it apart."""
    operands: Mapping[str, inputs.Maker]
    cyops: str
    numpy: str
    peers: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Further idioms by library, NumPy's cleverer ones among them."""
    shape: Callable[..., Shape] = shapes.line
    dtype: str = "float32"
    density: float | None = None
    bytes_read: traffic.ReadRule = traffic.everything
    unknown_size: bool = False
    """Whether the size of the result depends on the data."""
    gives_indices: bool = False
    """NumPy gives indices column by column. It is not charged for putting them in C order."""

    @property
    def op(self) -> str:
        return self.name.split()[0]


MASKS = (
    Workload(
        "argwhere",
        {"m": inputs.mask},
        cyops="cyops.argwhere(m)",
        numpy="np.argwhere(m)",
        peers={
            "NumPy": ["idioms.argwhere_by_divmod(m if m.dtype == bool else m != 0)"],
            "PyTorch": ["torch.nonzero(m)"],
            "TensorFlow": ["tf.where(m)"],
            "JAX": ["jnp.argwhere(m)"],
            "Numba": ["loops.argwhere_above(m, 0)"],
        },
        shape=shapes.square,
        dtype="bool",
        density=0.1,
        unknown_size=True,
        gives_indices=True,
    ),
    Workload(
        "argwhere x>t",
        {"x": inputs.readings},
        cyops="cyops.argwhere(cyops.lazy(x) > t)",
        numpy="np.argwhere(x > t)",
        peers={
            "NumPy": ["idioms.argwhere_by_divmod(x > t)"],
            "PyTorch": ["torch.nonzero(x > t)"],
            "TensorFlow": ["tf.where(x > t)"],
            "JAX": ["jnp.argwhere(x > t)"],
            "Numba": ["loops.argwhere_above(x, t)"],
        },
        shape=shapes.square,
        density=0.01,
        unknown_size=True,
        gives_indices=True,
    ),
    Workload(
        "nonzero",
        {"m": inputs.mask},
        cyops="cyops.nonzero(m)",
        numpy="np.nonzero(m)",
        peers={
            "NumPy": ["np.divmod(np.flatnonzero(m), m.shape[1])"],
            "PyTorch": ["torch.nonzero(m, as_tuple=True)"],
            "TensorFlow": ["tf.experimental.numpy.nonzero(m)"],
            "JAX": ["jnp.nonzero(m)"],
            "Numba": ["loops.argwhere_above(m, 0).T"],
        },
        shape=shapes.square,
        dtype="bool",
        density=0.1,
        unknown_size=True,
        gives_indices=True,
    ),
    Workload(
        "flatnonzero",
        {"m": inputs.mask},
        cyops="cyops.flatnonzero(m)",
        numpy="np.flatnonzero(m)",
        peers={
            "PyTorch": ["torch.nonzero(m).view(-1)"],
            "TensorFlow": ["tf.reshape(tf.where(m), [-1])"],
            "JAX": ["jnp.flatnonzero(m)"],
            "Polars": ["m.arg_true()"],
            "pandas": ["m.index[m]"],
            "Numba": ["loops.flatnonzero(m, np.empty(len(m), np.int64))"],
        },
        dtype="bool",
        density=0.5,
        unknown_size=True,
        gives_indices=True,
    ),
    Workload(
        "count_nonzero",
        {"m": inputs.mask},
        cyops="cyops.count_nonzero(m, {axis})",
        numpy="np.count_nonzero(m, {axis})",
        dtype="bool",
        density=0.5,
    ),
    Workload(
        "count_nonzero x>t",
        {"x": inputs.readings},
        cyops="cyops.count_nonzero(cyops.lazy(x) > t, {axis})",
        numpy="np.count_nonzero(x > t, {axis})",
        peers={
            "NumPy": ["(x > t).sum({axis}, np.int32)"],
            "PyTorch": ["torch.count_nonzero(x > t, {axis})"],
            "TensorFlow": ["tf.reduce_sum(tf.cast(x > t, tf.int32), {axis})"],
            "JAX": ["jnp.count_nonzero(x > t, {axis})"],
            "Polars": [
                "(x > t).sum()",
                "pl.LazyFrame(x).select((pl.first() > t).sum()).collect(engine='streaming').item()",
            ],
            "pandas": ["(x > t).sum()"],
            "Numba": ["loops.count_above(x, t, {axis})"],
        },
        density=0.5,
    ),
    Workload(
        "count_nonzero t<x<=y",
        {"x": inputs.readings, "y": inputs.values},
        cyops="cyops.count_nonzero((cyops.lazy(x) > t) & (cyops.lazy(x) <= y), {axis})",
        numpy="np.count_nonzero((x > t) & (x <= y), {axis})",
        density=0.5,
    ),
    Workload(
        "find_first",
        {"m": inputs.mask_with_late_hit},
        cyops="cyops.find_first(m, {axis})",
        numpy="np.argmax(m, {axis})",
        dtype="bool",
        density=0.0,
    ),
    Workload(
        "find_first x>t",
        {"x": inputs.readings_with_late_hit},
        cyops="cyops.find_first(cyops.lazy(x) > t, {axis})",
        numpy="np.argmax(x > t, {axis})",
        peers={
            "PyTorch": ["(x > t).view(torch.uint8).argmax()"],
            "TensorFlow": ["tf.argmax(x > t)"],
            "JAX": ["jnp.argmax(x > t)"],
            "Polars": ["(x > t).arg_max()"],
            "pandas": ["(x > t).argmax()"],
            "Numba": ["loops.first_above(x, t)"],
        },
        density=0.0,
    ),
    Workload(
        "find_last",
        {"m": inputs.mask_with_early_hit},
        cyops="cyops.find_last(m, {axis})",
        numpy="np.size(m, {axis}) - 1 - np.flip(m, {axis}).argmax({axis})",
        peers={
            "NumPy": ["np.flatnonzero(m)[-1]"],
            "PyTorch": ["torch.nonzero(m)[-1, 0]"],
            "TensorFlow": ["tf.where(m)[-1, 0]"],
            "JAX": ["jnp.where(m, jnp.arange(len(m), dtype='int32'), -1).max()"],
            "Polars": ["m.arg_true()[-1]"],
            "pandas": ["m[::-1].idxmax()"],
            "Numba": ["loops.last_nonzero(m)"],
        },
        dtype="bool",
        density=0.0,
    ),
    Workload(
        "bounding_box",
        {"m": inputs.mask_with_margin},
        cyops="cyops.bounding_box(m)",
        numpy="idioms.bounding_box(m)",
        peers={"Numba": ["loops.bounding_box(m)"]},
        shape=shapes.square,
        dtype="bool",
        density=0.1,
        bytes_read=traffic.margin,
    ),
    Workload(
        "boolean_mask",
        {"x": inputs.values, "m": inputs.selector},
        cyops="cyops.boolean_mask(x, m, {axis_or_0})",
        numpy="x[{before_axis}m]",
        peers={
            "NumPy": ["np.compress(m, x)"],
            "PyTorch": ["torch.masked_select(x, m)", "x[m]"],
            "TensorFlow": ["tf.boolean_mask(x, m)"],
            "JAX": ["x[m]"],
            "Polars": ["x.filter(m)"],
            "pandas": ["x[m]"],
            "Numba": ["loops.boolean_mask(x, m, np.empty_like(x))"],
        },
        density=0.5,
        unknown_size=True,
    ),
    Workload(
        "where",
        {"x": inputs.values, "y": inputs.other_values, "m": inputs.selector},
        cyops="cyops.where(m, x, y)",
        numpy="np.where(m, x, y)",
        peers={
            "PyTorch": ["torch.where(m, x, y)"],
            "TensorFlow": ["tf.where(m, x, y)"],
            "JAX": ["jnp.where(m, x, y)"],
            "Polars": ["x.zip_with(m, y)"],
            "pandas": ["x.where(m, y)"],
            "Numba": ["loops.where(m, x, y, np.empty_like(x))"],
        },
        density=0.5,
    ),
)

ORDER = (
    Workload(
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
    Workload(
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
    ),
    Workload(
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
    Workload(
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

DIAGONALS = (
    Workload(
        "trace",
        {"x": inputs.values},
        cyops="cyops.trace(x)",
        numpy="np.linalg.trace(x)",
        peers={
            "NumPy": ["np.einsum('...ii', x)"],
            "PyTorch": ["x.diagonal(0, -2, -1).sum(-1)"],
            "TensorFlow": ["tf.linalg.trace(x)"],
            "JAX": ["jnp.linalg.trace(x)", "jnp.linalg.diagonal(x).sum(-1)"],
            "Numba": ["loops.trace(x, np.empty(len(x), native))"],
        },
        shape=shapes.matrices,
        bytes_read=traffic.band(0, 0),
    ),
    Workload(
        "diag",
        {"x": inputs.values},
        cyops="cyops.diag(x)",
        numpy="np.diag({native_x})",
        peers={
            "PyTorch": ["torch.diag(x)"],
            "TensorFlow": ["tf.linalg.tensor_diag(x)"],
            "JAX": ["jnp.diag(x)"],
            "Numba": ["loops.diag(x, idioms.zero_matrices(x))"],
        },
        shape=shapes.diagonal,
        dtype="float64",
    ),
    Workload(
        "diag_part",
        {"x": inputs.values},
        cyops="cyops.diag_part(x)",
        numpy="np.diag(x).astype(native)",
        peers={
            "PyTorch": ["torch.diag(x)"],
            "TensorFlow": ["tf.linalg.tensor_diag_part(x)"],
            "JAX": ["jnp.diag(x)"],
            "Numba": ["loops.get_diagonals(x[None], np.empty((1, len(x)), native))[0]"],
        },
        shape=shapes.square,
        bytes_read=traffic.band(0, 0),
    ),
    Workload(
        "matrix_diag",
        {"x": inputs.values},
        cyops="cyops.matrix_diag(x)",
        numpy="idioms.assign_diagonal(idioms.zero_matrices(x), x)",
        peers={
            "NumPy": ["idioms.stride_diagonal(idioms.zero_matrices(x), x)"],
            "PyTorch": ["torch.diag_embed(x)"],
            "TensorFlow": ["tf.linalg.diag(x)"],
            "JAX": ["jax.vmap(jnp.diag)(x)"],
            "Numba": ["loops.set_diagonals(idioms.zero_matrices(x), x)"],
        },
        shape=shapes.diagonals,
    ),
    Workload(
        "matrix_diag_part",
        {"x": inputs.values},
        cyops="cyops.matrix_diag_part(x)",
        numpy="np.linalg.diagonal(x).astype(native, order='C')",
        peers={
            "PyTorch": ["x.diagonal(0, -2, -1).contiguous()"],
            "TensorFlow": ["tf.linalg.diag_part(x)"],
            "JAX": ["jnp.linalg.diagonal(x)"],
            "Numba": ["loops.get_diagonals(x, np.empty(x.shape[:-1], native))"],
        },
        shape=shapes.matrices,
        bytes_read=traffic.band(0, 0),
    ),
    Workload(
        "matrix_set_diag",
        {"x": inputs.values, "v": inputs.diagonal_values},
        cyops="cyops.matrix_set_diag(x, v)",
        numpy="idioms.assign_diagonal(x.astype(native, order='C'), v)",
        peers={
            "NumPy": ["idioms.stride_diagonal(x.copy(), v)"],
            "PyTorch": ["torch.diagonal_scatter(x, v, 0, -2, -1)"],
            "TensorFlow": ["tf.linalg.set_diag(x, v)"],
            "JAX": ["jnp.where(jnp.eye(x.shape[-1], dtype=bool), v[..., None], x)"],
            "Numba": ["loops.set_diagonals(x.copy(), v)"],
        },
        shape=shapes.matrices,
    ),
    Workload(
        "matrix_band_part",
        {"x": inputs.values},
        cyops="cyops.matrix_band_part(x, 1, 2)",
        numpy="idioms.band_part(x, 1, 2)",
        peers={
            "PyTorch": ["x.triu(-1).tril_(2)"],
            "TensorFlow": ["tf.linalg.band_part(x, 1, 2)"],
            "JAX": ["jnp.tril(jnp.triu(x, -1), 2)"],
            "Numba": ["loops.band_part(x, 1, 2, np.empty_like(x))"],
        },
        shape=shapes.matrices,
        bytes_read=traffic.band(1, 2),
    ),
    Workload(
        "triu",
        {"x": inputs.values},
        cyops="cyops.triu(x)",
        numpy="np.triu(x)",
        peers={
            "PyTorch": ["torch.triu(x)"],
            "TensorFlow": ["tf.linalg.band_part(x, 0, -1)"],
            "JAX": ["jnp.triu(x)"],
            "Numba": ["loops.band_part(x, 0, x.shape[-1], np.empty_like(x))"],
        },
        shape=shapes.matrices,
        bytes_read=traffic.band(0, None),
    ),
    Workload(
        "tril",
        {"x": inputs.values},
        cyops="cyops.tril(x)",
        numpy="np.tril(x)",
        peers={
            "PyTorch": ["torch.tril(x)"],
            "TensorFlow": ["tf.linalg.band_part(x, -1, 0)"],
            "JAX": ["jnp.tril(x)"],
            "Numba": ["loops.band_part(x, x.shape[-1], 0, np.empty_like(x))"],
        },
        shape=shapes.matrices,
        bytes_read=traffic.band(None, 0),
    ),
)

WORKLOADS = {workload.name: workload for workload in (*MASKS, *ORDER, *DIAGONALS)}
