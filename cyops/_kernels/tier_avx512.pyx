"""The leaves, built with the compiler flags of the avx512 tier."""

include "leaves/table.pxi"
