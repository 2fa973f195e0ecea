"""The leaves, built with the compiler flags of the neon tier."""

include "leaves/table.pxi"
