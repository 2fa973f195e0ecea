"""The graph behind an expression, and the one cache of what follows from a call's structure."""

cimport cython
cimport numpy as cnp
from libc.string cimport memcmp

from ..engine.tiling cimport tile_bytes

from struct import pack

import numpy

cnp.import_array()

include "graph.pxi"
include "plans.pxi"
