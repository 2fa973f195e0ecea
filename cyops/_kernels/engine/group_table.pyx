"""Holds the leaves of the reductions by label."""
