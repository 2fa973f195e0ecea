"""The leaves, built with the compiler flags of the baseline tier."""

include "leaves/table.pxi"
