"""`fuse` and `explain`.

`source` finds a function's syntax tree, and `transformer` makes each step in it ask a compiled
gate. What is not small goes on to `steps`, which says what each step becomes, and to `waiting`,
which says when a result is computed.
"""
