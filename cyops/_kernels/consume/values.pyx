"""Writes an expression to an array: evaluate, and the three-argument where."""

cimport cython
cimport numpy as cnp

from ..engine.kinds cimport BOOL
from ..engine.leaf_table cimport NONZERO, leaves
from ..engine.memory cimport Part, Span, any_item, claim, subspan
from ..engine.space cimport Box, Operand
from ..engine.tiling cimport tile_bytes
from ..engine.transfer cimport destination, load, store
from ..engine.views cimport as_bytes, as_items
from ..produce.evaluator cimport Evaluator, condition_of, values_of
from ..produce.program cimport Program
from ..produce.scan cimport ScanJob

cnp.import_array()


@cython.final
cdef class WriteValues(ScanJob):
    cdef Evaluator source
    cdef const Operand* out
    cdef const Operand* changes
    cdef Part buffer

    cdef bint may_change(self, const Box* tile, Span buffer) noexcept nogil:
        """Looks at each flag once, however far it broadcasts."""
        cdef Box part
        cdef int axis
        part.ndim, part.size = tile.ndim, 1
        for axis in range(tile.ndim):
            part.start[axis] = tile.start[axis]
            part.extent[axis] = tile.extent[axis] if self.changes.strides[axis] else 1
            part.size *= part.extent[axis]
        cdef any_item[::1] flags = as_items(load(self.changes, &part, buffer), part.size, 1)
        return leaves.count_truths[BOOL](NONZERO, flags, flags, part.size) > 0

    cdef void visit(self, const Box* tile, char* scratch) noexcept nogil:
        cdef Span buffer = claim(scratch, self.buffer)
        if self.changes and not self.may_change(tile, buffer):
            return
        cdef Span items = destination(self.out, tile, buffer)
        if self.source.program.values < 0:
            leaves.unpack(self.source.bits(tile, scratch), as_bytes(items))
        elif self.source.program.values + 1 == self.source.program.length:
            items = self.source.values(tile, scratch, items)
        else:  # later instructions may read an operand that is `out` itself
            items = self.source.values(tile, scratch, subspan(buffer, 0, items.n_bytes))
        store(self.out, tile, items, buffer)


def write_values(source, cnp.ndarray out not None, cnp.ndarray changes=None):
    """Write the values, or else the condition. An operand overlaps `out` exactly or not at all.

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
    if cnp.PyArray_SIZE(out) != scan.size or (scan.program.condition >= 0) != is_condition:
        raise ValueError("the program must give one output, with the shape of out")
    if scan.size:
        scan.sort_by_memory()
        scan.cut_tiles((4 if is_condition else 2) * tile_bytes)
        job.buffer = job.reserve(scan.tile_size * job.out.width)
        job.run_tiles()
