"""`fuse` and `explain`.

`rewrite` makes each step of a function ask a compiled gate. What is not small goes on to `steps`,
which says what each step becomes, and to `waiting`, which says when a result is computed.
"""
