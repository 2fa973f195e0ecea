"""The leaves that find the numbers of given ranks."""

include "common.pxi"

from ..engine.rank_table cimport *

include "set_bits.pxi"
include "sieves.pxi"
include "partitions.pxi"
include "networks.pxi"


cdef void export(const item_t* item, Kind kind) noexcept:
    if item_t is float or item_t is double:
        rank_leaves.sift[sizeof(item_t)] = <Sift>sift[item_t]
        rank_leaves.trim[sizeof(item_t)] = <Trim>trim[item_t]
        rank_leaves.select[sizeof(item_t)] = <Select>select[item_t]
        rank_leaves.rank_columns[sizeof(item_t)] = <RankColumns>rank_columns[item_t]


def install():
    export_every_kind()
