"""Plain NumPy functions, which are timed as they are and under `cyops.fuse`."""
