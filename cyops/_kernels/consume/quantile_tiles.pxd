# The first step of every quantile: from a tile to the numbers that the leaves rank.

from libc.stdint cimport uint64_t

from ..engine.kinds cimport FLOAT32, FLOAT64, TIME, Kind, is_complex, width_of
from ..engine.leaf_table cimport leaves
from ..engine.memory cimport Span, subspan
from ..engine.schedule cimport whole_lines
from ..engine.space cimport Box
from ..engine.views cimport as_items, as_words
from ..produce.evaluator cimport Evaluator, values_of

cdef enum:
    # However small the input, the threads of a call may have this much scratch between them.
    LEAST_SCRATCH = 3 << 20


cdef inline Kind number_kind(Evaluator scan) noexcept nogil:
    """The narrower float, if it holds every value."""
    return FLOAT32 if scan.kind == FLOAT32 or scan.width < 4 else FLOAT64


cdef inline Evaluator numbers_of(object source, int n_results):
    """The scan of a source's values, with tiles that are sized for their numbers."""
    cdef Evaluator scan = values_of(source, n_results)
    if scan.kind == TIME or is_complex(scan.kind):
        raise TypeError("only real numbers have quantiles")
    scan.widest = max(scan.widest, width_of(number_kind(scan)))
    return scan


cdef inline bint shares_lines(Evaluator scan) noexcept:
    """Whether lanes that are stacks lie side by side in the cache lines of some operand."""
    cdef Py_ssize_t i
    for i in range(scan.program.n_opens):
        if scan.is_transposed(scan.inputs[i].operand):
            return True
    return False


cdef inline Py_ssize_t room_for_numbers(Evaluator scan) noexcept:
    cdef int converted = 0 if scan.kind == number_kind(scan) else width_of(number_kind(scan))
    return whole_lines(scan.tile_size * scan.width) + scan.tile_size * converted


cdef inline Span load_numbers(
    Evaluator scan, const Box* box, char* scratch, Span room
) noexcept nogil:
    """A box's numbers, in `room` or in place. They hold only where `selection_of` says."""
    cdef Kind kind = number_kind(scan)
    cdef Span values = scan.values(box, scratch, room)
    if kind == scan.kind:
        return values
    room = subspan(room, whole_lines(box.size * scan.width), box.size * width_of(kind))
    leaves.convert[scan.kind][kind](
        as_items(values, box.size, scan.width), as_items(room, box.size, width_of(kind))
    )
    return room


cdef inline uint64_t[::1] selection_of(Evaluator scan, char* scratch) noexcept nogil:
    """The bits of the box that was loaded last, or no words if there is no condition."""
    return scan.last_bits(scratch) if scan.program.condition >= 0 else as_words(Span(NULL, 0))
