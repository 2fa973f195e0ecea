"""Reductions by label, bins, the functions that count, and missing values."""
