"""The test suite: every op against a plain NumPy twin, on awkward arrays."""
