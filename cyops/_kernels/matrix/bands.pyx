"""Keeps a band of each matrix and zeroes the rest. The triangles are bands too."""

cimport cython
cimport numpy as cnp
from libc.stdint cimport uint8_t
from libc.string cimport memcpy, memset

from ..engine.leaf_table cimport leaves
from ..engine.memory cimport Part, Span, claim, subspan
from ..engine.space cimport Box, Operand, resize
from ..engine.tiling cimport tile_bytes
from ..engine.transfer cimport copy_box, destination, load, locate, store
from ..engine.views cimport address, as_bytes, part
from .band_job cimport Band, BandJob

cnp.import_array()

ctypedef struct Rows:
    # Rows [row, row + n_rows) all keep the columns [start, stop).
    Py_ssize_t row
    Py_ssize_t n_rows
    Py_ssize_t start
    Py_ssize_t stop


cdef inline Py_ssize_t clamp(Py_ssize_t value, Py_ssize_t most) noexcept nogil:
    return min(max(value, 0), most)


cdef inline bint next_rows(const Band* band, Rows* rows) noexcept nogil:
    """Step through the rows, taking those that are wholly kept or wholly zero all at once."""
    rows.row += rows.n_rows
    if rows.row >= band.rows:
        return False
    rows.start = clamp(rows.row + band.low, band.columns)
    rows.stop = clamp(rows.row + band.high + 1, band.columns)
    rows.n_rows = 1
    if rows.start == band.columns:
        rows.n_rows = band.rows - rows.row
    elif rows.stop == 0:
        rows.n_rows = min(-band.high, band.rows) - rows.row
    elif rows.start == 0 and rows.stop == band.columns:
        rows.n_rows = min(1 - band.low, band.rows) - rows.row
    return True


cdef void copy_band(
    const Band* band, int width, const uint8_t[::1] items, uint8_t[::1] out, bint is_zeroed
) noexcept nogil:
    """Write one packed matrix as alternate runs of zeros and of items."""
    cdef Rows rows = Rows(0, 0, 0, 0)
    cdef Py_ssize_t start, stop, n, written = 0
    while next_rows(band, &rows):
        if rows.start < rows.stop:
            start = (rows.row * band.columns + rows.start) * width
            stop = ((rows.row + rows.n_rows - 1) * band.columns + rows.stop) * width
            if not is_zeroed:
                memset(address(out, written, start - written), 0, start - written)
            n = stop - start
            memcpy(address(out, start, n), address(items, start, n), n)
            written = stop
    if not is_zeroed:
        n = band.rows * band.columns * width - written
        memset(address(out, written, n), 0, n)


@cython.final
cdef class CopyBand(BandJob):
    cdef const Operand* x
    cdef bint is_zeroed
    cdef Part out_buffer
    cdef const uint8_t[::1] pattern  # all-ones bytes over the band of several small matrices
    cdef Py_ssize_t pattern_bytes

    cdef int draw_pattern(self) except -1:
        """Small matrices have runs too short for memcpy, so they are masked in bulk instead."""
        cdef int ndim = self.space.ndim
        cdef const Py_ssize_t* shape = self.space.shape
        cdef Band band = Band(shape[ndim - 2], shape[ndim - 1], self.low, self.high)
        cdef Py_ssize_t size = band.rows * band.columns
        cdef Py_ssize_t n_bytes = size * self.out.width
        cdef Py_ssize_t copies, i
        cdef uint8_t[::1] pattern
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
                part(pattern, copies * n_bytes, n_bytes),
                part(pattern, i * n_bytes, n_bytes),
                False,
            )
        self.pattern, self.pattern_bytes = pattern, copies * n_bytes
        return 0

    cdef void visit(self, const Box* tile, char* scratch) noexcept nogil:
        cdef Band band = self.band_in(tile)
        cdef Span items = claim(scratch, self.buffer), buffer = claim(scratch, self.out_buffer)
        cdef Span out = destination(self.out, tile, buffer)
        cdef bint is_zeroed = self.is_zeroed and out.data == locate(self.out, tile)
        cdef Py_ssize_t step = self.pattern_bytes or band.rows * band.columns * self.out.width
        cdef Py_ssize_t done = 0, n
        if band.low < band.columns and band.high > -band.rows:
            items = load(self.x, tile, items)
        elif self.is_zeroed:
            return
        while done < out.n_bytes:
            n = min(step, out.n_bytes - done)
            if self.pattern_bytes:
                leaves.mask_bytes(
                    as_bytes(subspan(items, done, n)), self.pattern, as_bytes(subspan(out, done, n))
                )
            else:
                copy_band(
                    &band,
                    self.out.width,
                    as_bytes(subspan(items, done, n)),
                    as_bytes(subspan(out, done, n)),
                    is_zeroed,
                )
            done += n
        store(self.out, tile, out, buffer)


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
    job.buffer = job.reserve(job.space.tile_size * job.out.width)
    job.out_buffer = job.reserve(job.space.tile_size * job.out.width)
    job.run_tiles()


@cython.final
cdef class ClearOutside(BandJob):
    cdef const Operand* zeros

    cdef void clear(self, Box* box, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        if start < stop:
            resize(box, box.ndim - 1, start, stop - start)
            copy_box(self.zeros, self.out, box, Span(NULL, 0))

    cdef void visit(self, const Box* tile, char* scratch) noexcept nogil:
        cdef Py_ssize_t top = tile.start[tile.ndim - 2], left = tile.start[tile.ndim - 1]
        cdef Band band = self.band_in(tile)
        cdef Rows rows = Rows(0, 0, 0, 0)
        cdef Box box = tile[0]
        while next_rows(&band, &rows):
            resize(&box, box.ndim - 2, top + rows.row, rows.n_rows)
            self.clear(&box, left, left + rows.start)
            self.clear(&box, left + rows.stop, left + band.columns)


def clear_outside(cnp.ndarray x not None, Py_ssize_t low, Py_ssize_t high):
    """Zero x in place outside the diagonals `low` to `high`, and write nothing else."""
    cdef ClearOutside job = ClearOutside.__new__(ClearOutside)
    job.open(x, low, high)
    if job.space.size:
        job.zeros = job.add_zeros(x)
        job.cut_tiles(4 * tile_bytes)
        job.run_tiles()
