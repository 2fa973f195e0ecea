"""Writes an expression to an array: evaluate, and the three-argument where."""

cimport cython
cimport numpy as cnp
from libc.stdint cimport uint64_t

from ..engine.bits cimport bitmap_bytes, next_run
from ..engine.kinds cimport BOOL
from ..engine.leaf_table cimport NONZERO, leaves
from ..engine.memory cimport Part, Span, any_item, claim, subspan
from ..engine.space cimport Box, Operand, first_row, next_row, resize
from ..engine.tiling cimport tile_bytes
from ..engine.transfer cimport destination, in_place, load, reads_in_place, store, store_hits
from ..engine.views cimport as_bytes, as_items, as_words
from ..produce.evaluator cimport RUN_ITEMS, Evaluator, condition_of, values_of
from ..produce.program cimport Instruction, Program
from ..produce.scan cimport ScanJob
from .passes cimport PassJob, Sink

cnp.import_array()


@cython.final
cdef class Store(Sink):
    """Writes an output of a pass to a new array."""

    cdef cnp.ndarray array
    cdef const Operand* out

    def __init__(self, cnp.ndarray out not None, int values):
        self.array, self.values, self.n_operands = out, values, 1

    cdef int attach(self, PassJob job, tuple axes) except -1:
        cdef const Instruction* giver = job.source.giver(self.values)
        self.out = job.scan.add_result(self.array)
        cdef int kind = giver.kind if giver != NULL and giver.width else -1
        if kind != self.out.cast.source or self.out.swapped:
            raise TypeError(f"an out of dtype {self.array.descr} does not suit the program")
        if cnp.PyArray_SIZE(self.array) != job.scan.size or job.source.program.condition >= 0:
            raise ValueError("the program must give every item of out")
        return 0

    cdef void make_room(self, PassJob job, const Box* tile, char* scratch) noexcept nogil:
        if reads_in_place(self.out, tile):
            job.source.offer(self.values, in_place(self.out, tile), scratch)

    cdef void take(self, PassJob job, const Box* tile, char* scratch) noexcept nogil:
        store(self.out, tile, job.source.last_items(self.values, tile, scratch), Span(NULL, 0))


@cython.final
cdef class WriteValues(ScanJob):
    """Writes to an array that the program may read, and may leave a part of it alone."""

    cdef Evaluator source
    cdef const Operand* out
    cdef const Operand* changes
    cdef Part buffer
    cdef Part changed

    cdef void write(self, const Box* box, char* scratch) noexcept nogil:
        cdef Span buffer = claim(scratch, self.buffer)
        cdef Span items = destination(self.out, box, buffer)
        if self.source.program.values < 0:
            leaves.unpack(self.source.bits(box, scratch), as_bytes(items))
        elif self.source.program.values + 1 == self.source.program.length:
            items = self.source.values(box, scratch, items)
        else:  # later instructions may read an operand that is `out` itself
            items = self.source.values(box, scratch, subspan(buffer, 0, items.n_bytes))
        store(self.out, box, items, buffer)

    cdef void write_hits(self, const Box* box, char* scratch) noexcept nogil:
        cdef Span buffer = claim(scratch, self.buffer)
        cdef Span items = self.source.values(box, scratch, buffer)
        cdef uint64_t[::1] bits = self.source.last_bits(scratch)
        if leaves.first_bit(bits, 0, box.size) >= 0:  # or else there may be no items
            store_hits(self.out, box, bits, items, buffer)

    cdef void write_rows(self, const Box* box, char* scratch) noexcept nogil:
        cdef Box row
        if self.source.program.condition >= 0 and self.source.program.values >= 0:
            self.write_hits(box, scratch)
            return
        if not self.source.by_rows:
            self.write(box, scratch)
            return
        first_row(box, &row)
        self.write(&row, scratch)
        while next_row(box, &row):
            self.write(&row, scratch)

    cdef void write_changes(self, const Box* tile, char* scratch) noexcept nogil:
        """Looks at each flag once, however far it broadcasts."""
        cdef uint64_t[::1] bits = as_words(claim(scratch, self.changed))
        cdef Py_ssize_t n_flags, start = 0, stop = 0
        cdef Box part
        cdef int axis
        part.ndim, part.size = tile.ndim, 1
        for axis in range(tile.ndim):
            part.start[axis] = tile.start[axis]
            part.extent[axis] = tile.extent[axis] if self.changes.strides[axis] else 1
            part.size *= part.extent[axis]
        n_flags = part.size
        cdef Span flags = load(self.changes, &part, claim(scratch, self.buffer))
        cdef any_item[::1] items = as_items(flags, n_flags, 1)
        leaves.test[BOOL](NONZERO, items, items, n_flags, bits)
        cdef Py_ssize_t n_changed = leaves.count_bits(bits, 0, n_flags)
        if not n_flags == part.extent[0] == tile.extent[0] or n_changed * RUN_ITEMS > tile.size:
            if n_changed:
                self.write_rows(tile, scratch)
            return
        for axis in range(1, tile.ndim):
            part.extent[axis] = tile.extent[axis]
        while next_run(bits, n_flags, &start, &stop):
            resize(&part, 0, tile.start[0] + start, stop - start)
            self.write_rows(&part, scratch)

    cdef void visit(self, const Box* tile, char* scratch) noexcept nogil:
        if self.changes:
            self.write_changes(tile, scratch)
        else:
            self.write_rows(tile, scratch)


def write_values(source, cnp.ndarray out not None, cnp.ndarray changes=None):
    """Write the values, at the hits if there is a condition; or else the condition.

    An operand overlaps `out` exactly or not at all.
    `changes` are bools that broadcast to `out`, and are false only where it is right already.
    """
    cdef WriteValues job = WriteValues.__new__(WriteValues)
    cdef bint is_condition = type(source) is tuple and (<Program?>source[0]).values < 0
    cdef Evaluator scan = condition_of(source, 2) if is_condition else values_of(source, 2)
    job.scan = job.source = scan
    job.out = scan.add_result(out)
    if changes is not None:
        job.changes = scan.add(changes)
        if job.changes.cast.source != BOOL:
            raise TypeError(f"changes must be bools, not {changes.descr}")
    if job.out.cast.source != (BOOL if is_condition else scan.kind):
        raise TypeError(f"an out of dtype {out.descr} does not suit the program")
    if cnp.PyArray_SIZE(out) != scan.size:
        raise ValueError("the program must have the shape of out")
    if scan.size:
        scan.sort_by_memory()
        scan.cut_tiles((8 if job.changes else 4 if is_condition else 2) * tile_bytes)
        job.buffer = job.reserve(scan.tile_size * job.out.width)
        job.changed = job.reserve(bitmap_bytes(scan.tile_size) if job.changes else 0)
        job.run_tiles()
