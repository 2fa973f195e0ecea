# A loop over a tile visits `n_streams` parts of it in turn, a burst at a time.

ctypedef struct Streams:
    Py_ssize_t n
    Py_ssize_t burst  # how many steps to take in one part before moving to the next
    Py_ssize_t part
    # The current burst, and the part that it is in.
    int index
    Py_ssize_t start
    Py_ssize_t stop


cdef inline Streams streams_over(Py_ssize_t n, Py_ssize_t burst) noexcept nogil:
    cdef Py_ssize_t length = ((n - 1) // (n_streams * burst) + 1) * burst
    return Streams(n, burst, length, -1, -length, 0)


cdef inline bint next_burst(Streams* streams) noexcept nogil:
    streams.start += streams.part
    streams.index += 1
    if streams.start >= streams.n:
        streams.start += streams.burst - streams.index * streams.part
        streams.index = 0
        if streams.start == streams.part or streams.start >= streams.n:
            return False
    streams.stop = min(streams.start + streams.burst, streams.n)
    return True


cdef inline void prefetch_run(const char* start, Py_ssize_t n_bytes) noexcept nogil:
    cdef Py_ssize_t line
    for line in range((n_bytes + CACHE_LINE - 1) // CACHE_LINE):
        prefetch(start + line * CACHE_LINE)
