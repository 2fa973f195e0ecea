"""Runs a request in memory: allocates the result, and calls a kernel or else NumPy.

Each function takes the request, then the op's operands, and then perhaps a plain view of `out`.
"""
