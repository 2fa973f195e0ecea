"""The public ops, and the kernels under them."""
