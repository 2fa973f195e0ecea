# The first and last steps of every quantile: from a tile to keys, and from keys to answers.

from libc.stdint cimport int32_t, int64_t

from ..engine.kinds cimport TIME, is_complex
from ..engine.leaf_table cimport leaves
from ..engine.memory cimport Span
from ..engine.rank_table cimport absent_key, between, key_width, nan_key, rank_leaves, value_of
from ..engine.space cimport Box
from ..engine.views cimport as_items
from ..produce.evaluator cimport Evaluator, values_of


cdef inline Evaluator numbers_of(object source, int n_results):
    """The scan of a source's values, with tiles that are sized for their keys."""
    cdef Evaluator scan = values_of(source, n_results)
    if scan.kind == TIME or is_complex(scan.kind):
        raise TypeError("only real numbers have quantiles")
    scan.widest = max(scan.widest, key_width(scan.kind))
    return scan


cdef inline void load_keys(
    Evaluator scan, const Box* box, bint omits_nan, char* scratch, Span room, Span keys
) noexcept nogil:
    """Write a key for each item of a box. The values may need `room`."""
    cdef int width = key_width(scan.kind)
    cdef int64_t wide = absent_key(8)
    cdef int32_t narrow = <int32_t>absent_key(4)
    cdef Span absent = Span(<char*>(<void*>&narrow if width == 4 else <void*>&wide), width)
    rank_leaves.make_keys[scan.kind](
        as_items(scan.values(box, scratch, room), box.size, scan.width),
        absent_key(width) if omits_nan else nan_key(width),
        as_items(keys, box.size, width),
    )
    if scan.program.condition >= 0:
        leaves.blend[width](
            scan.last_bits(scratch),
            as_items(keys, box.size, width),
            as_items(absent, 1, width),
            as_items(keys, box.size, width),
        )


cdef inline Py_ssize_t list_ranks(
    const double[::1] q, Py_ssize_t count, int64_t[::1] ranks
) noexcept nogil:
    """List the ranks on both sides of rising quantiles, once each. Returns their number."""
    cdef Py_ssize_t i, n = 0
    cdef int64_t rank, unlisted = 0
    for i in range(q.shape[0]):
        rank = <int64_t>(q[i] * (count - 1))
        for rank in range(max(rank, unlisted), min(rank + 2, count)):
            ranks[n], unlisted = rank, rank + 1
            n += 1
    return n


cdef inline double interpolate(
    double place, bint averages, const int64_t[::1] ranks, const int64_t[::1] found, int width,
    Py_ssize_t* cursor,
) noexcept nogil:
    """The value at a fractional rank, given the keys of `list_ranks`. Calls go in rising order."""
    cdef int64_t rank = <int64_t>place
    while ranks[cursor[0]] < rank:
        cursor[0] += 1
    return between(
        value_of(found[cursor[0]], width),
        value_of(found[cursor[0] + (place > rank)], width),
        place - rank,
        averages,
    )
