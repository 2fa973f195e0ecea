"""NumPy's own functions, called with lazy arguments."""
