"""The ways to reach the kernels from NumPy's own syntax."""
