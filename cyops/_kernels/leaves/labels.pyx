"""The leaves that make labels, and those that reduce by them."""

include "common.pxi"
include "bins.pxi"
include "entries.pxi"


cdef void export(const item_t* item, Kind kind) noexcept:
    if item_t in binned_t:
        export_bins(item, kind)
    if item_t in integer_t:
        export_entries(item, kind)


def install():
    export_every_kind()
