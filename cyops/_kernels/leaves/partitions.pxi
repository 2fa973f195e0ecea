# Quickselect, whose partitions take 64 numbers at a time.

cdef enum:
    FEW = 32
    # From this many numbers on, a pivot is worth a sample of nine.
    MANY = 512

ctypedef struct Piece:
    # Numbers that are neighbours in rank, as many places that are free, and the ranks to find.
    Py_ssize_t start
    Py_ssize_t spare
    Py_ssize_t n
    Py_ssize_t least_rank
    Py_ssize_t first_wanted
    Py_ssize_t stop_wanted

ctypedef struct Split:
    Py_ssize_t n_less
    Py_ssize_t n_greater


cdef inline Split partition(
    floating[::1] items, floating pivot, floating[::1] spare
) noexcept nogil:
    """Pack the lesser items in place and the greater ones in `spare`.

    Ties vanish. So does a NaN, which `sift` may let by while another thread writes to its input.
    """
    cdef Py_ssize_t i, n = items.shape[0], n_less = 0, n_greater = 0
    cdef Py_ssize_t n_packed = n & ~63 if can_compress(sizeof(floating)) else 0
    cdef uint64_t less, greater
    cdef floating line[64]  # a copy, which no store can alias
    cdef floating item
    for i in range(0, n_packed, 64):
        copy_group(line, address(items, i, 64), sizeof(floating))
        less, greater = below(view(&line[0], 64), pivot), above(view(&line[0], 64), pivot)
        n_greater = pack(greater, view(&line[0], 64), spare, n_greater)
        n_less = pack(less, view(&line[0], 64), items, n_less)
    for i in range(n_packed, n):
        item = items[i]
        items[n_less] = item
        spare[n_greater] = item
        n_less += item < pivot
        n_greater += item > pivot
    return Split(n_less, n_greater)


cdef inline floating middle(floating a, floating b, floating c) noexcept nogil:
    return max(min(a, b), min(max(a, b), c))


cdef inline floating middle_of_three(const floating[::1] items, uint64_t* seed) noexcept nogil:
    cdef Py_ssize_t third = items.shape[0] // 3
    cdef Py_ssize_t i = <Py_ssize_t>(random_share(seed) * third)
    cdef Py_ssize_t j = <Py_ssize_t>(random_share(seed) * third)
    cdef Py_ssize_t k = <Py_ssize_t>(random_share(seed) * third)
    return middle(items[i], items[third + j], items[2 * third + k])


cdef inline floating choose_pivot(const floating[::1] items, uint64_t* seed) noexcept nogil:
    """The places are random, so no order of the items is slower than another."""
    cdef floating pivot = middle_of_three(items, seed)
    if items.shape[0] < MANY:
        return pivot
    return middle(pivot, middle_of_three(items, seed), middle_of_three(items, seed))


cdef inline void select_among_few(
    const floating[::1] items, Piece piece, const int64_t[::1] ranks, double[::1] found
) noexcept nogil:
    """An item's place is the number of those below it. Ties share one, and leave the next empty."""
    cdef floating padded[FEW]
    cdef floating n_below[FEW]
    cdef floating placed[FEW]
    cdef uint64_t filled = 1
    cdef Py_ssize_t i, j
    for i in range(FEW):
        padded[i] = n_below[i] = placed[i] = 0
    memcpy(padded, address(items, piece.start, piece.n), piece.n * sizeof(floating))
    for j in range(piece.n):
        for i in range(FEW):
            n_below[i] += <floating>1 if items[piece.start + j] < padded[i] else <floating>0
    for i in range(piece.n):
        placed[<int>n_below[i]] = padded[i]
        filled |= <uint64_t>1 << <int>n_below[i]
    for j in range(piece.first_wanted, piece.stop_wanted):
        found[j] = placed[highest_bit(filled & low_bits(ranks[j] - piece.least_rank + 1))]


cdef void select(
    floating[::1] items, Py_ssize_t start, Py_ssize_t n, const int64_t[::1] ranks, uint64_t seed,
    double[::1] found,
) noexcept nogil:
    """Find rising ranks among n items from `start` on. It spoils them, and the first n."""
    cdef Piece waiting[64]  # the smaller side goes first, so each piece here halves what is left
    cdef Piece piece, lower, upper
    cdef int n_waiting = 1
    cdef Split split
    cdef floating pivot
    cdef Py_ssize_t i
    waiting[0] = Piece(start, 0, n, 0, 0, ranks.shape[0])
    while n_waiting:
        n_waiting -= 1
        piece = waiting[n_waiting]
        if piece.n <= FEW:
            select_among_few(items, piece, ranks, found)
            continue
        pivot = choose_pivot(part(items, piece.start, piece.n), &seed)
        split = partition(
            part(items, piece.start, piece.n), pivot, part(items, piece.spare, piece.n)
        )
        lower = upper = piece
        lower.n, lower.spare = split.n_less, piece.spare + split.n_greater
        upper.n, upper.start, upper.spare = split.n_greater, piece.spare, piece.start + lower.n
        upper.least_rank += piece.n - upper.n
        lower.stop_wanted = upper.first_wanted = piece.first_wanted
        for i in range(piece.first_wanted, piece.stop_wanted):
            lower.stop_wanted += ranks[i] < lower.least_rank + lower.n
            upper.first_wanted += ranks[i] < upper.least_rank
            found[i] = pivot  # which stands for the ranks that are on neither side
        waiting[n_waiting] = lower if lower.n > upper.n else upper
        n_waiting += waiting[n_waiting].first_wanted < waiting[n_waiting].stop_wanted
        waiting[n_waiting] = upper if lower.n > upper.n else lower
        n_waiting += waiting[n_waiting].first_wanted < waiting[n_waiting].stop_wanted
