"""Tests of `median` and `quantile`."""
