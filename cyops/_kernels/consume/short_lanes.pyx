"""Adds up short lanes of floats in NumPy's own order. Each tile holds whole lanes."""

cimport cython
cimport numpy as cnp

from ..engine.memory cimport Part, Span, claim
from ..engine.space cimport Box, Operand
from ..engine.statistic_table cimport AnswerShortLanes, ShortLanes, statistics
from ..engine.tiling cimport tile_bytes
from ..engine.transfer cimport destination, store
from ..engine.views cimport as_items
from ..produce.evaluator cimport Evaluator, values_of
from .lane_job cimport COLUMNS, ROWS, STACKS, LaneJob
from .quantile_tiles cimport selection_of

from ..engine.statistic_table import Answer

cnp.import_array()

cdef enum:
    # In units of tile_bytes: a tile of narrow rows, and one whose rows lie far apart.
    NARROW_TILES = 2
    WIDE_TILES = 8
    # With fewer lanes side by side than this, all are turned sideways, which fills the vectors.
    LEAST_COLUMNS = 16


@cython.final
cdef class ShortReduction(LaneJob):
    cdef Evaluator source
    cdef AnswerShortLanes leaf
    cdef ShortLanes how
    cdef const Operand* out
    cdef Part room
    cdef Part answers

    cdef bint arrange(self) noexcept:
        """Unlike `group_axes`, it keeps each lane in order. Returns whether rows are wide."""
        cdef Py_ssize_t n_columns = 1
        cdef int axis, first = self.scan.ndim
        while first and self.scan.group[first - 1] == STACKS:
            first -= 1
            n_columns *= self.scan.shape[first]
        for axis in range(first if n_columns >= LEAST_COLUMNS else 0, self.scan.ndim):
            self.scan.group[axis] = ROWS if self.scan.group[axis] == ROWS else COLUMNS
        self.merge_groups()
        return n_columns >= LEAST_COLUMNS

    cdef int run_all(self) except -1:
        cdef Py_ssize_t n_bytes = tile_bytes * (WIDE_TILES if self.arrange() else NARROW_TILES)
        cdef Py_ssize_t length = self.block_of(self.scan.shape).rows
        if length % self.how.run or (self.how.run >= 8 and self.source.program.condition >= 0):
            raise ValueError(f"a lane of {length} items is not added in runs of {self.how.run}")
        self.scan.begin_tiles(max(self.scan.items_in(n_bytes), length))
        self.scan.widen_run(self.first_row_axis, self.first_column_axis, length)
        self.scan.widen_run(self.first_column_axis, self.scan.ndim, self.scan.budget)
        self.scan.finish_tiles()
        self.count_tiles()
        self.room = self.reserve(self.scan.tile_size * self.source.width)
        self.answers = self.reserve(self.scan.tile_size // length * self.source.width)
        return self.run_groups(self.lane_tiles, 1)

    cdef void work(self, Py_ssize_t task, char* scratch) noexcept nogil:
        cdef int width = self.source.width
        cdef Box tile, lanes
        self.tile_at(task, 0, &tile)
        self.lanes_of(task, &lanes)
        cdef Span items = self.source.values(&tile, scratch, claim(scratch, self.room))
        cdef Span answers = destination(self.out, &lanes, claim(scratch, self.answers))
        self.leaf(
            as_items(items, tile.size, width),
            selection_of(self.source, scratch),
            self.block_of(tile.extent),
            self.how,
            as_items(answers, lanes.size, width),
        )
        store(self.out, &lanes, answers, answers)


def reduce_short_lanes(
    source, tuple axes not None, int run, answer, bint omits_nan, double ddof,
    cnp.ndarray out not None,
):
    """NumPy takes each lane's items in C order, `run` at a time. `out` has their dtype."""
    cdef ShortReduction job = ShortReduction.__new__(ShortReduction)
    cdef bint takes_root = answer == Answer.DEVIATION
    cdef bint squares = takes_root or answer == Answer.VARIANCE
    job.how = ShortLanes(max(run, 1), omits_nan, answer != Answer.SUM, squares, takes_root, ddof)
    job.source = values_of(source, 1)
    job.leaf = statistics[job.source.kind].answer_short_lanes
    job.take_lanes(job.source, axes)
    job.out = job.add_answers(out)
    if job.leaf == NULL or job.out.cast.source != job.source.kind or job.scan.size == 0:
        raise TypeError("there must be values, of float32 or float64 as out is")
    job.run_all()
