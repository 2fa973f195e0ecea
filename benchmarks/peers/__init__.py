"""The rivals. Each module gives a `LIBRARY`, with its call for each workload, on every core."""

FOR_MASKS = ("numpy", "polars", "numba", "torch", "tensorflow", "jax")
FOR_NUMBERS = ("numpy", "polars", "numba", "numexpr", "bottleneck", "numbagg")
FOR_LABELS = ("numpy", "polars", "flox", "numbagg", "scipy", "fast_histogram")
FOR_FUNCTIONS = ("numba_njit", "torch_compile", "jax_jit")
