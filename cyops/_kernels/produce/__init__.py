"""Producers, which turn any box of a space into bits or values."""
