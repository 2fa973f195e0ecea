"""The leaves that make labels, and those that find their places in a table."""

include "common.pxi"
include "bins.pxi"
include "entries.pxi"
include "slots.pxi"
include "hashing.pxi"


cdef void export(const item_t* item, Kind kind) noexcept:
    if item_t in binned_t:
        export_bins(item, kind)
    if item_t in integer_t:
        export_entries(item, kind)
    if item_t in label_t:
        export_slots(item, kind)
    if item_t in unsigned_t:
        export_hashing(item)


def install():
    export_every_kind()
