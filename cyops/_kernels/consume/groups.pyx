"""Reductions by label: each lane's items fall into groups, and each group has an answer.

A result is C-contiguous, and has the kept axes, with an axis of groups where the first reduced one
stood, or last. An item is left out if its label is negative, or if the condition has no hit there.
So is one whose label is beyond the groups, and each function returns whether it met such a one.
"""

from functools import partial

import numpy

cimport cython
cimport numpy as cnp
from libc.math cimport INFINITY, NAN
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from ..engine.bits cimport bitmap_bytes, clear_tail, highest_bit, words_for
from ..engine.casts cimport kind_of
from ..engine.group_table cimport *
from ..engine.jobs cimport Job
from ..engine.kinds cimport *
from ..engine.leaf_table cimport Block, leaves
from ..engine.memory cimport *
from ..engine.rank_table cimport PACKING_SLACK, Census, Cut, Method, between, rank_leaves
from ..engine.schedule cimport whole_lines
from ..engine.space cimport Box, Operand, packed_strides
from ..engine.statistic_table cimport *
from ..engine.system cimport clock_ns, shared_load, shared_store
from ..engine.teams cimport team_size
from ..engine.tiling cimport tile_bytes
from ..engine.transfer cimport copy_strided, load, locate, reads_in_place
from ..engine.views cimport address, as_integers, as_items, as_words, part, view
from ..produce.evaluator cimport Evaluator, labels_of, values_of
from ..produce.program cimport CONDITION, LABELS, VALUES, Instruction
from ..produce.scan cimport ScanJob
from .lane_job cimport ROWS, LaneJob
from .passes cimport PassJob, Sink, Slice
from .quantile_tiles cimport LEAST_SCRATCH, number_kind
from .quantiles cimport list_ranks
from .reducers cimport MAX_ANSWERS, MAX_STATISTICS, Reducer, States

from .quantile_integers import fill_in_cancelled
from .quantiles import write_quantiles

cnp.import_array()

include "group_layout.pxi"
include "group_results.pxi"
include "group_filling.pxi"
include "group_tables.pxi"
include "group_items.pxi"
include "group_sink.pxi"
include "group_rows.pxi"
include "group_quantiles.pxi"
include "distinct.pxi"


cdef int write_results(Groups groups, Results results) except -1:
    if groups.scan.size == 0:
        return results.write_empty()
    groups.group_axes()
    if not RowReduction(groups, results).run_if_suited():
        ItemReduction(groups, results).run()
    return 0


def reduce_groups(
    source, tuple axes not None, Py_ssize_t n_groups, Reducer reducer not None, tuple outs not None,
    double ddof, initial,
):
    """Write each answer to its `out`. Returns whether a group is empty, and a label beyond."""
    cdef Groups groups = Groups(labels_of(source, 2), axes, n_groups, reducer.has_positions)
    cdef Results results = Results(groups, reducer, outs, True, ddof, initial)
    write_results(groups, results)
    return results.has_empty_group != 0, groups.has_label_beyond != 0


def fold_groups(
    source, tuple axes not None, Py_ssize_t n_groups, Reducer reducer not None,
    tuple states not None,
):
    """Write each group's states, for the reducer to merge with those of other parts, and finish."""
    cdef Groups groups = Groups(labels_of(source, 2), axes, n_groups, reducer.has_positions)
    write_results(groups, Results(groups, reducer, states, False, 0, None))
    return groups.has_label_beyond != 0


def write_group_quantiles(
    source, tuple axes not None, Py_ssize_t n_groups, q, bint omits_nan, cnp.ndarray out not None
):
    """Write a plane of `out`, which holds floats, for each q. Without a q, write the median."""
    cdef Groups groups = Groups(labels_of(source, 2), axes, n_groups, False)
    cdef Ranking ranking = Ranking(groups, q, omits_nan, out)
    if groups.scan.size == 0:
        out[...] = NAN
    else:
        groups.group_axes()
        ranking.run()
        if ranking.method.widest_gap < INFINITY:
            shares = HALF if q is None else q
            fill_in_cancelled(partial(reduce_groups, source, axes, n_groups), shares, out)
    return groups.has_label_beyond != 0
