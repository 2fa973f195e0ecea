"""The public ops, a module for each family."""
