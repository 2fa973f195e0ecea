"""Adds up short lanes of floats in NumPy's own order. Each tile holds whole lanes."""

cimport cython
cimport numpy as cnp

from ..engine.casts cimport Cast, convert, plain_cast
from ..engine.kinds cimport FLOAT16, FLOAT32, Kind, is_complex, part_of
from ..engine.leaf_table cimport Block
from ..engine.memory cimport Part, Span, claim
from ..engine.space cimport Box, Operand
from ..engine.statistic_table cimport AnswerShortLanes, ShortLanes, statistics
from ..engine.tiling cimport tile_bytes
from ..engine.transfer cimport destination, store
from ..engine.views cimport as_items
from ..produce.evaluator cimport Evaluator, values_of
from .lane_job cimport COLUMNS, ROWS, STACKS, LaneJob, staggered
from .quantile_tiles cimport selection_of

from ..engine.statistic_table import Answer

cnp.import_array()

cdef enum:
    LONGEST_LANE = 127  # the leaf counts in bytes
    # In units of tile_bytes: a tile of narrow rows, and one whose rows lie far apart.
    NARROW_TILES = 2
    WIDE_TILES = 8
    # With fewer lanes side by side than this, all are turned sideways, which fills the vectors.
    LEAST_COLUMNS = 16
    LEAST_MASKED_COLUMNS = 96  # these advance 64 at a time
    # So are those of a smaller stack, since starting on it would take most of the time.
    LEAST_STACK_BYTES = 1024


@cython.final
cdef class ShortReduction(LaneJob):
    cdef Evaluator source
    cdef AnswerShortLanes leaf
    cdef ShortLanes how
    cdef const Operand* out
    cdef Cast rounding  # from an answer to the result
    cdef Part room
    cdef Part answers
    cdef Part results

    cdef bint arrange(self) noexcept:
        """Unlike `group_axes`, it keeps each lane in order. Returns whether rows are wide."""
        cdef bint is_masked = self.source.program.condition >= 0
        cdef Py_ssize_t n_columns = 1, n_bytes = self.source.width
        cdef int axis, first = self.scan.ndim
        while first and self.scan.group[first - 1] == STACKS:
            first -= 1
            n_columns *= self.scan.shape[first]
        for axis in range(self.scan.ndim):
            if axis >= first or self.scan.group[axis] == ROWS:
                n_bytes *= self.scan.shape[axis]
        cdef bint is_wide = n_bytes >= LEAST_STACK_BYTES and n_columns >= (
            LEAST_MASKED_COLUMNS if is_masked else LEAST_COLUMNS
        )
        for axis in range(first if is_wide else 0, self.scan.ndim):
            self.scan.group[axis] = ROWS if self.scan.group[axis] == ROWS else COLUMNS
        self.merge_groups()
        return is_wide

    cdef int run_all(self) except -1:
        cdef Py_ssize_t n_bytes = tile_bytes * (WIDE_TILES if self.arrange() else NARROW_TILES)
        cdef Py_ssize_t length = self.block_of(self.scan.shape).rows
        cdef Py_ssize_t n_lanes = max(self.scan.items_in(n_bytes) // length, 1)
        if length > LONGEST_LANE:
            raise ValueError(f"a lane of {length} items is longer than {LONGEST_LANE}")
        if length % self.how.run:
            raise ValueError(f"a lane of {length} items is not added in runs of {self.how.run}")
        self.scan.begin_tiles(staggered(n_lanes) * length)
        self.scan.widen_run(self.first_row_axis, self.first_column_axis, length)
        self.scan.widen_run(self.first_column_axis, self.scan.ndim, self.scan.budget)
        self.scan.finish_tiles()
        self.count_tiles()
        self.room = self.reserve(self.scan.tile_size * self.source.width)
        self.answers = self.reserve(self.scan.tile_size // length * self.source.width)
        self.results = self.reserve(self.scan.tile_size // length * self.out.width)
        return self.run_groups(self.lane_tiles, 1)

    cdef void work(self, Py_ssize_t task, char* scratch) noexcept nogil:
        cdef int n_parts = 1 + self.how.in_pairs, width = self.source.width // n_parts
        cdef bint rounds = self.rounding.source != self.rounding.target
        cdef Box tile, lanes
        self.tile_at(task, 0, &tile)
        self.lanes_of(task, &lanes)
        cdef Block block = self.block_of(tile.extent)
        cdef Span items = self.source.values(&tile, scratch, claim(scratch, self.room))
        cdef Span results = destination(self.out, &lanes, claim(scratch, self.results))
        cdef Span answers = claim(scratch, self.answers) if rounds else results
        self.leaf(
            as_items(items, tile.size * n_parts, width),
            selection_of(self.source, scratch),
            Block(block.stacks, block.rows, block.columns * n_parts, 0),
            self.how,
            as_items(answers, lanes.size * n_parts, width),
            self.source.items_after(self.source.values_operand, &tile),
        )
        if rounds:
            convert(&self.rounding, answers, lanes.size, results)
        store(self.out, &lanes, results, results)


def reduce_short_lanes(
    source, tuple axes not None, int run, answer, bint omits_nan, double ddof,
    cnp.ndarray out not None,
):
    """NumPy takes each lane's items in C order, `run` at a time.

    `out` has their dtype. Or it is float16, and they are those widened to float32.
    """
    cdef ShortReduction job = ShortReduction.__new__(ShortReduction)
    cdef bint takes_root = answer == Answer.DEVIATION
    cdef bint squares = takes_root or answer == Answer.VARIANCE
    job.source = values_of(source, 1)
    job.take_lanes(job.source, axes)
    job.out = job.add_answers(out)
    cdef Kind kind = job.source.kind
    cdef bint is_half = kind == FLOAT32 and job.out.cast.source == FLOAT16
    job.rounding = plain_cast(kind, job.out.cast.source)
    job.leaf = statistics[part_of(kind)].answer_short_lanes
    job.how = ShortLanes(
        run=max(run, 1),
        in_halves=is_half and (omits_nan or answer != Answer.MEAN),  # `mean` adds in float32
        in_pairs=is_complex(kind),
        omits_nan=omits_nan,
        divides=answer != Answer.SUM,
        squares=squares,
        takes_root=takes_root,
        ddof=ddof,
    )
    if job.leaf == NULL or not (is_half or job.out.cast.source == kind) or job.scan.size == 0:
        raise TypeError("there must be values, of a float or complex dtype that suits out")
    if squares and is_complex(kind):
        raise TypeError("a spread takes real values")
    job.run_all()
