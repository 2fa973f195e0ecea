# The bin of each item, in two steps. produce/edges.pyx has the method.

ctypedef fused binned_t:
    integer_t
    float
    double


cdef inline int32_t cell_of(
    floating item, floating low, floating scale, floating top
) noexcept nogil:
    cdef floating place = (item - low) * scale
    place = place if place > 0 else 0  # also for NaN
    return <int32_t>(place if place < top else top)


cdef void find_cells(const binned_t[::1] items, Grid grid, int32_t[::1] cells) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(items.shape[0]):
        if binned_t is float or sizeof(binned_t) <= 2:
            cells[i] = cell_of[float](items[i], grid.low, grid.scale, grid.n_cells - 1)
        else:
            cells[i] = cell_of[double](items[i], grid.low, grid.scale, grid.n_cells - 1)


cdef inline void settle_group(
    const binned_t[::1] items, const binned_t[::1] edges, const int32_t[::1] firsts,
    int32_t window, int32_t[::1] bins,
) noexcept nogil:
    """Of up to 64 items. Their searches advance in step and without branches."""
    cdef binned_t last = edges[edges.shape[0] - 1]
    cdef binned_t starts[64]  # apart from the reading, comparing vectorises
    cdef Py_ssize_t i, n = items.shape[0]
    cdef int32_t half
    for i in range(n if firsts.shape[0] else 0):
        bins[i] = firsts[bins[i]]
    while window > 1:
        half = window // 2
        for i in range(n):
            starts[i] = edges[<Py_ssize_t>bins[i] + half]
        for i in range(n):
            bins[i] += half if starts[i] <= items[i] else 0
        window -= half
    for i in range(n):
        starts[i] = edges[bins[i]]
    for i in range(n):
        bins[i] = (bins[i] - (items[i] < starts[i])) | -<int32_t>(not items[i] <= last)


cdef void settle_bins(
    const binned_t[::1] items, const binned_t[::1] edges, const int32_t[::1] firsts,
    int32_t window, int32_t[::1] bins,
) noexcept nogil:
    """Turn cells into bins."""
    cdef Py_ssize_t group, n
    for group in range(words_for(items.shape[0])):
        n = min(items.shape[0] - 64 * group, 64)
        settle_group(part(items, 64 * group, n), edges, firsts, window, part(bins, 64 * group, n))


cdef void export_bins(const binned_t* item, Kind kind) noexcept:
    leaves.find_cells[kind] = <FindCells>find_cells[binned_t]
    leaves.settle_bins[kind] = <SettleBins>settle_bins[binned_t]
