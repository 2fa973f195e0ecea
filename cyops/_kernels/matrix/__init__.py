"""Kernels for batches of matrices: bands, diagonals and traces."""
