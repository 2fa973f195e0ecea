"""The graph behind an expression, and the one cache of what follows from a call's structure."""

cimport cython
cimport numpy as cnp
from libc.stdint cimport uint64_t
from libc.string cimport memcmp, memcpy

from ..engine.memory cimport MAX_AXES, distance

import weakref

import numpy

cnp.import_array()

include "stamps.pxi"
include "graph.pxi"
include "plans.pxi"
