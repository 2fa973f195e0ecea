"""Holds the leaves that need no item types."""
