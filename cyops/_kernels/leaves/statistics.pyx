"""The leaves of the reductions."""

include "common.pxi"
include "strips.pxi"
include "totals.pxi"
include "float_sums.pxi"
include "integer_sums.pxi"
include "spreads.pxi"
include "short_lanes.pxi"
include "extremes.pxi"
include "accumulators.pxi"


cdef void export(const item_t* item, Kind kind) noexcept:
    if item_t is not boolean and item_t not in half_t:  # programs widen these first
        export_accumulators(item, kind)
    if item_t in whole_t:
        export_integer_sums(item, kind)
    if item_t in inexact_t:
        export_float_sums(item, kind)
    if item_t in number_t:
        export_spreads(item, kind)
    if item_t is float or item_t is double:
        export_short_lanes(item, kind)
    if item_t in ordered_t:
        export_extremes(item, kind)


def install():
    export_every_kind()
