"""Holds the leaves that find runs."""
