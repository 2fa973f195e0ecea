"""The leaves that find the items of given ranks. engine/rank_table.pxd describes their keys."""

include "common.pxi"

from ..engine.rank_table cimport *

include "keys.pxi"
include "partitions.pxi"
include "networks.pxi"


cdef void export(const item_t* item, Kind kind) noexcept:
    if item_t in real_t:
        export_keys(item, kind)
    if item_t in key_t:
        export_partitions(item)
        export_networks(item)


def install():
    export_every_kind()
