"""The kernels, called past the Python layer."""
