"""Copies the rows that a vector of indices names: `lazy(x)[rows]`."""

cimport cython
cimport numpy as cnp
from libc.stdint cimport int64_t, uint64_t

from ..engine.jobs cimport Job
from ..engine.leaf_table cimport BATCH, leaves
from ..engine.memory cimport CACHE_LINE, Part, Span, claim, subspan
from ..engine.system cimport shared_store
from ..engine.tiling cimport tile_bytes
from ..engine.views cimport as_integers, part

cnp.import_array()


@cython.final
cdef class Take(Job):
    cdef const int64_t[::1] rows
    cdef const char* source
    cdef Py_ssize_t length
    cdef Py_ssize_t stride
    cdef Py_ssize_t row_bytes
    cdef Span out
    cdef Py_ssize_t rows_per_task
    cdef Part places
    cdef int64_t is_out_of_bounds

    cdef void work(self, Py_ssize_t task, char* scratch) noexcept nogil:
        cdef Py_ssize_t i, first = task * self.rows_per_task
        cdef Py_ssize_t n = min(self.rows_per_task, self.rows.shape[0] - first)
        cdef int64_t[::1] places = part(as_integers(claim(scratch, self.places)), 0, n)
        cdef Span out = subspan(self.out, first * self.row_bytes, n * self.row_bytes)
        cdef uint64_t length = self.length, stride = self.stride, row
        cdef bint is_inside = True
        for i in range(n):
            places[i] = self.rows[first + i]  # once, as another thread may be rewriting it
        for i in range(n):
            row = <uint64_t>places[i] + (length if places[i] < 0 else 0)
            is_inside &= row < length
            places[i] = <int64_t>(row * stride)
        if is_inside:
            leaves.take(self.row_bytes, self.source, places, out.data, self.row_bytes)
        else:
            shared_store(&self.is_out_of_bounds, True)


def take_rows(cnp.ndarray x not None, const int64_t[::1] rows not None, cnp.ndarray out not None):
    """Write x[rows] to `out`, which is not empty. Returns False if an index is out of bounds."""
    cdef Take job = Take.__new__(Take)
    cdef Py_ssize_t n = rows.shape[0]
    if x.dtype.hasobject or not (len(x) and x[0, ...].flags.c_contiguous):
        raise ValueError("x must have rows, each a run of plain items")
    job.row_bytes = x.nbytes // len(x)
    if not (out.flags.c_contiguous and out.flags.writeable and 0 < out.nbytes == n * job.row_bytes):
        raise ValueError("out must be contiguous, with room for just these rows")
    job.rows, job.source, job.length, job.stride = rows, x.data, x.shape[0], x.strides[0]
    job.out = Span(out.data, n * job.row_bytes)
    job.rows_per_task = min(max(tile_bytes // job.row_bytes, 1), <Py_ssize_t>BATCH)
    job.places = job.reserve(job.rows_per_task * sizeof(int64_t))
    job.run_tasks(
        (n - 1) // job.rows_per_task + 1, job.rows_per_task * (job.row_bytes + CACHE_LINE)
    )
    return not job.is_out_of_bounds
