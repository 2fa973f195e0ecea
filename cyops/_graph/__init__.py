"""The typed graph of an expression: building it, indexing it, and lowering it to a program."""
