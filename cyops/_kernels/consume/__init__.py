"""Consumers, which turn the bits and values of tiles into a result."""
