"""Lazy arrays and conditions."""
