"""Tests of `fuse` and `explain`."""
