"""Validation and shape inference, on metadata alone.

An op's rule takes the op's operands and then its options. It raises whatever they deserve, and
returns a request: the result's shape and dtype, and the options in normal form. A list of shapes
stands for a tuple of results.
"""
