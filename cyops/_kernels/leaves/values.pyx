"""The leaves that move items, convert them, and compute with them."""

include "common.pxi"
include "moves.pxi"
include "conversions.pxi"
include "chains.pxi"
include "times.pxi"
include "membership.pxi"
include "traces.pxi"


cdef void export(const item_t* item, Kind kind) noexcept:
    export_conversions(item, kind)
    export_membership(item, kind)
    export_traces(item, kind)
    if item_t in cell_t:
        export_moves(item)


def install():
    export_every_kind()
    export_chains()
    export_times()
