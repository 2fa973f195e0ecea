"""The graph behind an expression, and the one cache of what follows from a call's structure."""

cimport cython
cimport numpy as cnp
from cpython.bytes cimport PyBytes_FromObject
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.object cimport PyObject
from cpython.ref cimport Py_INCREF, Py_XDECREF
from libc.string cimport memcmp, memcpy

from .._kernels.engine.memory cimport distance
from .._kernels.engine.space cimport has_identity_of
from .._kernels.engine.tiling cimport tile_bytes

from struct import pack

import numpy

from .._kernels.engine.space import identity_of

cnp.import_array()

include "graph.pxi"
include "keys.pxi"
include "plans.pxi"
