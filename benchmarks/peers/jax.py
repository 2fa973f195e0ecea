"""Its ops whose result has a size that the data decides cannot be compiled, and take seconds."""

import jax

from ..harness.sides import Library

jax.config.update("jax_platforms", "cpu")
jax.config.update("jax_enable_x64", True)

_CALLS = {
    "count_nonzero x>t": "jnp.count_nonzero(x > t, {axis})",
    "find_first x>t": "jnp.argmax(x > t)",
    "find_last": "jnp.where(m, jnp.arange(len(m), dtype='int32'), -1).max()",
    "where": "jnp.where(m, x, y)",
    "is_strictly_increasing": "(x[1:] > x[:-1]).all()",
    "is_non_decreasing": "(x[1:] >= x[:-1]).all()",
    "is_sorted": "({later} >= {earlier}).all({axis})",
    "first_unsorted": "(x[1:] >= x[:-1]).argmin() + 1",
    "trace": ["jnp.linalg.trace(x)", "jnp.linalg.diagonal(x).sum(-1)"],
    "diag_part": "jnp.diag(x)",
    "matrix_diag": "jax.vmap(jnp.diag)(x)",
    "matrix_diag_part": "jnp.linalg.diagonal(x)",
    "matrix_set_diag": "jnp.where(jnp.eye(x.shape[-1], dtype=bool), v[..., None], x)",
    "matrix_band_part": "jnp.tril(jnp.triu(x, -1), 2)",
    **{op: f"jnp.{op}(x)" for op in ("diag", "triu", "tril")},
}
_NAMES = {"jax": jax, "jnp": jax.numpy}
_READY = "jax.block_until_ready({})"
LIBRARY = Library(
    "JAX", _NAMES, _CALLS, jax.device_put, eager=_READY, jit=jax.jit, only_compiled=True
)
