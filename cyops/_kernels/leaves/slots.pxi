# From a batch of labels to slots in a table. Only `copy_labels` reads the labels themselves, which
# another thread may be rewriting. Everything that keeps a slot in bounds works on its copy.

from libc.stdint cimport INT32_MAX, INT32_MIN

from ..engine.group_table cimport *
from ..engine.memory cimport prefetch_later

ctypedef fused label_t:
    boolean
    integer_t


cdef inline int32_t narrow_label(label_t label) noexcept nogil:
    """One that int32 cannot hold stays negative, or stays beyond every group."""
    if label_t is boolean:
        return label.byte != 0
    elif label_t is int64_t:
        return <int32_t>max(min(label, <int64_t>INT32_MAX), -1)
    elif label_t is uint32_t or label_t is uint64_t:
        return <int32_t>min(label, <label_t>INT32_MAX)
    else:
        return label


cdef LabelRange copy_labels(const label_t[::1] labels, int32_t[::1] copy) noexcept nogil:
    cdef int32_t least = INT32_MAX, greatest = INT32_MIN
    cdef Py_ssize_t i
    for i in range(copy.shape[0]):
        copy[i] = narrow_label(labels[i])
    for i in range(copy.shape[0]):
        least, greatest = min(least, copy[i]), max(greatest, copy[i])
    return LabelRange(least, greatest)


cdef void mark_between(
    const int32_t[::1] labels, LabelRange wanted, uint64_t[::1] words
) noexcept nogil:
    """Set a bit for each label within a range. There are 64 labels for each word."""
    cdef int32_t flags[64]
    cdef Py_ssize_t word, i
    cdef int32_t label
    for word in range(words.shape[0]):
        for i in range(64):
            label = labels[64 * word + i]
            flags[i] = -<int32_t>((label >= wanted.least) & (label <= wanted.greatest))
        words[word] = signs_to_word(<const char*>flags, sizeof(int32_t))


cdef void find_slots(
    uint32_t[::1] labels, int32_t first_label, Steps steps, const uint32_t[::1] lane_offsets
) noexcept nogil:
    """In place. Without offsets, all items are of one lane."""
    cdef uint32_t i, n = labels.shape[0]
    cdef Py_ssize_t j
    for i in range(n):
        labels[i] = (labels[i] - first_label) * steps.label + i % COPIES * steps.copy
    for j in range(lane_offsets.shape[0]):
        labels[j] += lane_offsets[j]


cdef inline uint64_t run_ends(const uint32_t[::1] items, Py_ssize_t word) noexcept nogil:
    """Which of a word's 64 items differ from the next. So items are whole words, and one more."""
    cdef const uint32_t* group = address(items, 64 * word, 65)
    cdef int32_t flags[64]
    cdef Py_ssize_t i
    for i in range(64):
        flags[i] = -<int32_t>(group[i] != group[i + 1])
    return signs_to_word(<const char*>flags, sizeof(int32_t))


cdef bint comes_in_runs(const uint32_t[::1] labels, int most) noexcept nogil:
    """Whether there are at most about so many runs in 64 labels."""
    cdef Py_ssize_t word, n_spare = 6
    for word in range(labels.shape[0] // 64):
        n_spare += most - popcount(run_ends(labels, word))
        if n_spare < 0:
            return False
    return True


cdef Py_ssize_t list_runs(
    const uint32_t[::1] slots, const uint64_t[::1] words, uint64_t[::1] room
) noexcept nogil:
    """List the runs that have hits, with their stops among the hits. Returns their number."""
    cdef Run* runs = <Run*>address(room, 0, slots.shape[0])
    cdef Py_ssize_t word, n_runs = 0
    cdef uint32_t stop, start = 0, n_before = 0
    cdef uint64_t hits, ends
    cdef int last
    for word in range(words.shape[0]):
        hits, ends = words[word], run_ends(slots, word)
        ends |= <uint64_t>(word + 1 == words.shape[0]) << 63
        while ends:
            last = lowest_bit(ends)
            stop = n_before + popcount(hits << (63 - last))
            runs[n_runs] = Run(slots[64 * word + last], stop)
            n_runs += stop > start
            start, ends = stop, ends & (ends - 1)
        n_before += popcount(hits)
    return n_runs


cdef void fetch_bytes(const char* start, Py_ssize_t n_bytes) noexcept nogil:
    """A leaf, since GCC drops a direct call of a function that does nothing but prefetch."""
    prefetch_later(start, n_bytes)


cdef void fetch_records(const uint32_t[::1] slots, const uint64_t[::1] table) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(slots.shape[0]):
        prefetch(&table[slots[i]])


cdef void ramp(unsigned_t[::1] out, Py_ssize_t n, int64_t step) noexcept nogil:
    """Fill `out` with repeats of its first n items, each `step` more than the one before."""
    cdef Py_ssize_t i
    while n < out.shape[0]:
        for i in range(min(n, out.shape[0] - n)):
            out[n + i] = out[i] + <unsigned_t>step
        n, step = 2 * n, 2 * step


cdef void hold(
    const uint32_t[::1] slots, const unsigned_t[::1] items, uint64_t[::1] table,
    unsigned_t[::1] held,
) noexcept nogil:
    """Append each item to its stretch, which is full only if the input changed since the count."""
    cdef Stretch* stretch
    cdef Py_ssize_t i, place
    for i in range(slots.shape[0]):
        stretch = <Stretch*>address(table, slots[i], 2)
        place = stretch.next
        if place < stretch.stop:
            stretch.next = place + 1
            held[place] = items[i]


cdef void export_slots(const label_t* label, Kind kind) noexcept:
    group_leaves.copy_labels[kind] = <CopyLabels>copy_labels[label_t]
    group_leaves.mark_between = mark_between
    group_leaves.find_slots = find_slots
    group_leaves.comes_in_runs = comes_in_runs
    group_leaves.list_runs = list_runs
    group_leaves.fetch_bytes = fetch_bytes
    group_leaves.fetch_records = fetch_records
    if label_t in unsigned_t:
        group_leaves.ramp[sizeof(label_t)] = <Ramp>ramp[label_t]
        group_leaves.hold[sizeof(label_t)] = <Hold>hold[label_t]
