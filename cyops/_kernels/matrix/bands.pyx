"""Keeps a band of each matrix and zeroes the rest. The triangles are bands too."""

cimport cython
cimport numpy as cnp
from libc.string cimport memcpy, memset

from ..engine.dispatch cimport leaves
from .matrices cimport Band, BandJob
from ..engine.tiling cimport tile_bytes
from ..engine.space cimport Box, Operand, resize
from ..engine.transfer cimport copy_box, destination, load, locate, store

cnp.import_array()

ctypedef struct Span:
    # Rows [row, row + n_rows) all keep the columns [start, stop).
    Py_ssize_t row
    Py_ssize_t n_rows
    Py_ssize_t start
    Py_ssize_t stop


cdef inline Py_ssize_t clamp(Py_ssize_t value, Py_ssize_t most) noexcept nogil:
    return min(max(value, 0), most)


cdef inline bint next_span(const Band* band, Span* span) noexcept nogil:
    """Step through the rows, taking those that are wholly kept or wholly zero all at once."""
    span.row += span.n_rows
    if span.row >= band.rows:
        return False
    span.start = clamp(span.row + band.low, band.columns)
    span.stop = clamp(span.row + band.high + 1, band.columns)
    span.n_rows = 1
    if span.start == band.columns:
        span.n_rows = band.rows - span.row
    elif span.stop == 0:
        span.n_rows = min(-band.high, band.rows) - span.row
    elif span.start == 0 and span.stop == band.columns:
        span.n_rows = min(1 - band.low, band.rows) - span.row
    return True


cdef void copy_band(
    const Band* band, int width, const char* items, char* out, bint is_zeroed
) noexcept nogil:
    """Write one packed matrix as alternate runs of zeros and of items."""
    cdef Span span = Span(0, 0, 0, 0)
    cdef Py_ssize_t start, stop, written = 0
    while next_span(band, &span):
        if span.start < span.stop:
            start = (span.row * band.columns + span.start) * width
            stop = ((span.row + span.n_rows - 1) * band.columns + span.stop) * width
            if not is_zeroed:
                memset(out + written, 0, start - written)
            memcpy(out + start, items + start, stop - start)
            written = stop
    if not is_zeroed:
        memset(out + written, 0, band.rows * band.columns * width - written)


@cython.final
cdef class CopyBand(BandJob):
    cdef const Operand* x
    cdef bint is_zeroed
    cdef const unsigned char[::1] pattern  # all-ones bytes over the band of several small matrices
    cdef Py_ssize_t pattern_bytes

    cdef int draw_pattern(self) except -1:
        """Small matrices have runs too short for memcpy, so they are masked in bulk instead."""
        cdef int ndim = self.space.ndim
        cdef const Py_ssize_t* shape = self.space.shape
        cdef Band band = Band(shape[ndim - 2], shape[ndim - 1], self.low, self.high)
        cdef Py_ssize_t size = band.rows * band.columns
        cdef Py_ssize_t n_bytes = size * self.out.width
        cdef Py_ssize_t copies, i
        cdef unsigned char[::1] pattern
        if (
            self.space.extent[ndim - 2] * self.space.extent[ndim - 1] < size
            or band.columns * self.out.width > 256
            or self.space.size < 4 * size
        ):
            return 0
        copies = min(max(4096 // n_bytes, 1), self.space.tile_size // size)
        if copies > 32:
            copies &= ~31  # whole vectors
        pattern = bytearray(b"\xff") * ((copies + 1) * n_bytes)
        for i in range(copies):
            copy_band(
                &band,
                self.out.width,
                <char*>&pattern[copies * n_bytes],
                <char*>&pattern[i * n_bytes],
                False,
            )
        self.pattern, self.pattern_bytes = pattern, copies * n_bytes
        return 0

    cdef void work(self, Py_ssize_t task, char* scratch) noexcept nogil:
        cdef Py_ssize_t done = 0, total, step
        cdef const char* items = scratch
        cdef char* out
        cdef Band band
        cdef Box box
        self.space.tile(task, &box)
        band = self.band_in(&box)
        if band.low < band.columns and band.high > -band.rows:
            items = load(self.x, &box, scratch, 0)
        elif self.is_zeroed:
            return
        out = destination(self.out, &box, scratch + self.scratch_bytes // 2)
        total = box.size * self.out.width
        step = self.pattern_bytes or band.rows * band.columns * self.out.width
        while done < total:
            if self.pattern_bytes:
                leaves.mask_bytes(
                    items + done, <const char*>&self.pattern[0], min(step, total - done), out + done
                )
            else:
                copy_band(
                    &band,
                    self.out.width,
                    items + done,
                    out + done,
                    self.is_zeroed and out == locate(self.out, &box),
                )
            done += step
        store(self.out, &box, out)


def copy_inside(
    cnp.ndarray x not None,
    Py_ssize_t low,
    Py_ssize_t high,
    cnp.ndarray out not None,
    bint is_zeroed,
):
    """Write the diagonals `low` to `high` of x, and zeros elsewhere, to a separate `out`.

    low <= high, and neither is further out than the matrix is large.
    """
    cdef CopyBand job = CopyBand.__new__(CopyBand)
    job.open(out, low, high)
    if job.space.size == 0:
        return
    job.x, job.is_zeroed = job.space.add(x), is_zeroed
    job.cut_tiles(tile_bytes)
    job.draw_pattern()
    job.scratch_bytes = job.space.buffer_bytes()
    job.run()


@cython.final
cdef class ClearOutside(BandJob):
    cdef const Operand* zeros

    cdef void clear(self, Box* box, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        if start < stop:
            resize(box, box.ndim - 1, start, stop - start)
            copy_box(self.zeros, self.out, box, NULL, 0)

    cdef void work(self, Py_ssize_t task, char* scratch) noexcept nogil:
        cdef Span span = Span(0, 0, 0, 0)
        cdef Py_ssize_t top, left
        cdef Band band
        cdef Box box
        self.space.tile(task, &box)
        band = self.band_in(&box)
        top, left = box.start[box.ndim - 2], box.start[box.ndim - 1]
        while next_span(&band, &span):
            resize(&box, box.ndim - 2, top + span.row, span.n_rows)
            self.clear(&box, left, left + span.start)
            self.clear(&box, left + span.stop, left + band.columns)


def clear_outside(cnp.ndarray x not None, Py_ssize_t low, Py_ssize_t high):
    """Zero x in place outside the diagonals `low` to `high`, and write nothing else."""
    cdef ClearOutside job = ClearOutside.__new__(ClearOutside)
    job.open(x, low, high)
    if job.space.size:
        job.zeros = job.add_zeros(x)
        job.cut_tiles(4 * tile_bytes)
        job.run()
