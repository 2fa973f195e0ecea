"""Runs of hits, and the fill around a band."""
