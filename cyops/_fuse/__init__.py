"""`fuse` and `explain`.

`rewrite` makes each step of a function ask a compiled gate. What is not small goes on to `steps`,
which says what node each step becomes, and to `deferring`, which says how long it may stay one.
"""
