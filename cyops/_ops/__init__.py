"""The public ops, a module for each family. Each hands its arguments to `calls.call`.

What one returns depends on its arguments, so the overloads in `cyops/__init__.pyi` say that.
"""
