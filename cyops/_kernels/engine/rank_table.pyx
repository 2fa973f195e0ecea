"""Holds the leaves that rank items, for the SIMD tier in use."""
