"""Compiled kernels. They validate nothing: the Python layer above has done that."""
