"""The leaves, built with the compiler flags of the avx2 tier."""

include "leaves/table.pxi"
