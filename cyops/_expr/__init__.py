"""Expressions: arithmetic and conditions that wait for an op to evaluate them.

`lazy` has the classes that users hold. Each wraps a graph of `nodes`, which `ufuncs`, `casts` and
their like build and type. An op asks `sources` for what its kernel takes, and `lowering` turns the
graph into that kernel's program.
"""
