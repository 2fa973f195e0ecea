"""The public ops, a module for each family. Each hands its arguments to `calls.call`."""
