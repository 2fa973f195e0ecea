# One core reads memory about 1.4 times as fast from four places at once as from one, since its
# prefetcher runs only so far ahead in each. So loops over a tile visit its quarters in turn.

ctypedef struct Streams:
    Py_ssize_t n
    Py_ssize_t burst  # how many steps to take in one quarter before moving to the next
    Py_ssize_t quarter
    # The current burst, and the quarter that it is in.
    int index
    Py_ssize_t start
    Py_ssize_t stop


cdef inline Streams streams_over(Py_ssize_t n, Py_ssize_t burst) noexcept nogil:
    cdef Py_ssize_t quarter = ((n - 1) // (4 * burst) + 1) * burst
    return Streams(n, burst, quarter, -1, -quarter, 0)


cdef inline bint next_burst(Streams* streams) noexcept nogil:
    streams.start += streams.quarter
    streams.index += 1
    if streams.start >= streams.n:
        streams.start += streams.burst - streams.index * streams.quarter
        streams.index = 0
        if streams.start == streams.quarter or streams.start >= streams.n:
            return False
    streams.stop = min(streams.start + streams.burst, streams.n)
    return True


cdef inline void prefetch_run(const char* start, Py_ssize_t n_bytes) noexcept nogil:
    cdef Py_ssize_t line
    for line in range((n_bytes + CACHE_LINE - 1) // CACHE_LINE):
        prefetch(start + line * CACHE_LINE)
