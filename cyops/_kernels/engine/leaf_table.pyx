"""Holds the leaves of the SIMD tier in use."""
