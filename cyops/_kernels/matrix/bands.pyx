"""Keeps a band of each matrix and fills the rest. The triangles are bands too."""

import numpy

cimport cython
cimport numpy as cnp
from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy, memset

from ..engine.bits cimport words_for
from ..engine.kinds cimport UINT8
from ..engine.leaf_table cimport NONZERO, leaves
from ..engine.memory cimport Part, Span, any_item, claim, subspan
from ..engine.space cimport Box, Operand, resize
from ..engine.tiling cimport tile_bytes
from ..engine.transfer cimport copy_box, destination, load, locate, store
from ..engine.views cimport address, as_bytes, as_items, part
from .band_job cimport Band, BandJob

cnp.import_array()

cdef enum:
    # A pattern or a filler is about this long, which leaves most of the L1 cache to the tile.
    PATTERN_BYTES = 4096

ctypedef struct Rows:
    # Rows [row, row + n_rows) all keep the columns [start, stop).
    Py_ssize_t row
    Py_ssize_t n_rows
    Py_ssize_t start
    Py_ssize_t stop


cdef inline Py_ssize_t clamp(Py_ssize_t value, Py_ssize_t most) noexcept nogil:
    return min(max(value, 0), most)


cdef inline bint next_rows(const Band* band, Rows* rows) noexcept nogil:
    """Step through the rows, taking those that are wholly kept or wholly filled all at once."""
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


cdef inline void fill_gap(
    const uint8_t[::1] filler, uint8_t[::1] out, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    """An empty filler stands for zeros."""
    cdef Py_ssize_t n
    if not filler.shape[0]:
        memset(address(out, start, stop - start), 0, stop - start)
        return
    while start < stop:
        n = min(stop - start, filler.shape[0])
        memcpy(address(out, start, n), address(filler, 0, n), n)
        start += n


cdef void copy_band(
    const Band* band,
    int width,
    const uint8_t[::1] items,
    const uint8_t[::1] filler,
    uint8_t[::1] out,
    bint is_filled,
) noexcept nogil:
    """Write one packed matrix as alternate runs of the filler and of items."""
    cdef Rows rows = Rows(0, 0, 0, 0)
    cdef Py_ssize_t start, stop, n, written = 0
    while next_rows(band, &rows):
        if rows.start < rows.stop:
            start = (rows.row * band.columns + rows.start) * width
            stop = ((rows.row + rows.n_rows - 1) * band.columns + rows.stop) * width
            if not is_filled:
                fill_gap(filler, out, written, start)
            n = stop - start
            memcpy(address(out, start, n), address(items, start, n), n)
            written = stop
    if not is_filled:
        fill_gap(filler, out, written, band.rows * band.columns * width)


cdef void flag_nonzero(Span pattern, uint64_t[::1] bits) noexcept nogil:
    cdef any_item[::1] items = as_items(pattern, pattern.n_bytes, 1)
    leaves.test[<int>UINT8](NONZERO, items, items, pattern.n_bytes, bits)


@cython.final
cdef class CopyBand(BandJob):
    cdef const Operand* x
    cdef bint is_zeroed
    cdef Part out_buffer
    cdef cnp.ndarray repeated_fill
    cdef Span filler  # its bytes, or none for zeros
    cdef const uint8_t[::1] pattern  # all-ones bytes over the band of several small matrices
    cdef uint64_t[::1] pattern_bits  # a bit for each of those bytes, if there is a filler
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
        copies = min(max(PATTERN_BYTES // n_bytes, 1), self.space.tile_size // size)
        if copies > 32:
            copies &= ~31  # whole vectors
        pattern = bytearray(b"\xff") * ((copies + 1) * n_bytes)
        for i in range(copies):
            copy_band(
                &band,
                self.out.width,
                part(pattern, copies * n_bytes, n_bytes),
                part(pattern, 0, 0),
                part(pattern, i * n_bytes, n_bytes),
                False,
            )
        self.pattern, self.pattern_bytes = pattern, copies * n_bytes
        return 0

    cdef int repeat_fill(self, cnp.ndarray fill) except -1:
        """Make enough of it to lie beside the pattern, or to be worth a call of memcpy."""
        cdef Py_ssize_t n_bytes = self.pattern_bytes
        cdef Span pattern
        self.repeated_fill = fill.repeat(
            min(max(n_bytes, <Py_ssize_t>PATTERN_BYTES) // self.out.width, self.space.tile_size)
        )
        self.filler = Span(self.repeated_fill.data, cnp.PyArray_NBYTES(self.repeated_fill))
        if n_bytes:
            pattern = Span(<char*>address(self.pattern, 0, n_bytes), n_bytes)
            self.pattern_bits = numpy.zeros(words_for(n_bytes) + 1, numpy.uint64)
            flag_nonzero(pattern, self.pattern_bits)
        return 0

    cdef void apply_pattern(self, Span items, Span out) noexcept nogil:
        cdef Py_ssize_t done = 0, n
        if not self.filler.n_bytes:
            leaves.mask_bytes(
                as_bytes(items), part(self.pattern, 0, self.pattern_bytes), as_bytes(out)
            )
            return
        while done < out.n_bytes:
            n = min(self.pattern_bytes, out.n_bytes - done)
            leaves.blend[1](
                self.pattern_bits,
                as_items(subspan(items, done, n), n, 1),
                as_items(self.filler, n, 1),
                as_items(subspan(out, done, n), n, 1),
            )
            done += n

    cdef void visit(self, const Box* tile, char* scratch) noexcept nogil:
        cdef Band band = self.band_in(tile)
        cdef Span items = claim(scratch, self.buffer), buffer = claim(scratch, self.out_buffer)
        cdef Span out = destination(self.out, tile, buffer)
        cdef bint is_zeroed = self.is_zeroed and out.data == locate(self.out, tile)
        cdef Py_ssize_t matrix, n = band.rows * band.columns * self.out.width
        if band.low < band.columns and band.high > -band.rows:
            items = load(self.x, tile, items)
        elif self.is_zeroed:
            return
        if self.pattern_bytes:
            self.apply_pattern(items, out)
        else:
            for matrix in range(out.n_bytes // n):
                copy_band(
                    &band,
                    self.out.width,
                    as_bytes(subspan(items, matrix * n, n)),
                    as_bytes(self.filler),
                    as_bytes(subspan(out, matrix * n, n)),
                    is_zeroed,
                )
        store(self.out, tile, out, buffer)


cdef int check_fill(cnp.ndarray fill, cnp.ndarray out) except -1:
    if fill.ndim or fill.descr.itemsize != out.descr.itemsize:
        raise ValueError("fill must be one item of the result's dtype")
    return 0


def copy_inside(
    cnp.ndarray x not None,
    Py_ssize_t low,
    Py_ssize_t high,
    cnp.ndarray fill,
    cnp.ndarray out not None,
    bint is_zeroed,
):
    """Write the diagonals `low` to `high` of x to a separate `out`, and elsewhere `fill` or zeros.

    low <= high, and neither is further out than the matrix is large. `fill` is native.
    """
    cdef CopyBand job = CopyBand.__new__(CopyBand)
    job.open(out, low, high)
    if job.space.size == 0:
        return
    job.x, job.is_zeroed = job.space.add(x), is_zeroed and fill is None
    job.cut_tiles(tile_bytes)
    job.draw_pattern()
    if fill is not None:
        check_fill(fill, out)
        job.repeat_fill(fill)
    job.buffer = job.reserve(job.space.tile_size * job.out.width)
    job.out_buffer = job.reserve(job.space.tile_size * job.out.width)
    job.run_tiles()


@cython.final
cdef class FillOutside(BandJob):
    cdef const Operand* fill

    cdef void cover(self, Box* box, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        if start < stop:
            resize(box, box.ndim - 1, start, stop - start)
            copy_box(self.fill, self.out, box, Span(NULL, 0))

    cdef void visit(self, const Box* tile, char* scratch) noexcept nogil:
        cdef Py_ssize_t top = tile.start[tile.ndim - 2], left = tile.start[tile.ndim - 1]
        cdef Band band = self.band_in(tile)
        cdef Rows rows = Rows(0, 0, 0, 0)
        cdef Box box = tile[0]
        while next_rows(&band, &rows):
            resize(&box, box.ndim - 2, top + rows.row, rows.n_rows)
            self.cover(&box, left, left + rows.start)
            self.cover(&box, left + rows.stop, left + band.columns)


def fill_outside(cnp.ndarray x not None, Py_ssize_t low, Py_ssize_t high, cnp.ndarray fill):
    """Write `fill` or zeros to x outside the diagonals `low` to `high`, and nothing else."""
    cdef FillOutside job = FillOutside.__new__(FillOutside)
    job.open(x, low, high)
    if job.space.size == 0:
        return
    if fill is None:
        job.fill = job.add_zeros(x)
    else:
        check_fill(fill, x)
        job.fill = job.space.add_unbound(fill.astype(x.descr), None)  # in the byte order of x
    job.cut_tiles(4 * tile_bytes)
    job.run_tiles()
