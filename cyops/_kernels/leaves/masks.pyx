"""The leaves that make bits, those that consume them, and the searches of plain bools."""

include "common.pxi"
include "comparisons.pxi"
include "bitmaps.pxi"
include "lanes.pxi"
include "byte_searches.pxi"
include "set_bits.pxi"
include "indices.pxi"
include "selection.pxi"


cdef void export(const item_t* item, Kind kind) noexcept:
    export_comparisons(item, kind)
    if item_t in unsigned_t:
        export_indices(item)
    if item_t in cell_t:
        export_selection(item)


def install():
    export_every_kind()
    export_bitmaps()
    export_lanes()
    export_byte_searches()
