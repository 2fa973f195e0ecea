import numba

from ..harness.sides import Library

LIBRARY = Library("numba.njit", {}, jit=numba.njit(parallel=True))
