# Runs a chain of float arithmetic on a few vectors at a time, as a calculator would: the running
# result stays in registers, and all operands stream in together. Each step rounds by itself, so the
# bits are those of NumPy's loops.

cdef extern from "simd/floats.h" nogil:
    ctypedef struct floats:
        pass
    floats add_floats(floats a, floats b, int width)
    floats subtract_floats(floats a, floats b, int width)
    floats multiply_floats(floats a, floats b, int width)
    floats divide_floats(floats a, floats b, int width)
    floats greater_floats(floats a, floats b, int width)
    floats lesser_floats(floats a, floats b, int width)
    floats negate_floats(floats a, int width)
    floats absolute_floats(floats a, int width)
    floats root_floats(floats a, int width)
    floats repeat_float(const void* item, int width)
    floats load_floats(const char* items, int n_bytes)
    void store_floats(char* out, floats a, int n_bytes)

cdef enum:
    HELD_VECTORS = 8

ctypedef struct Stretch:
    # The vectors that go through the chain together. All but `start` are constants if they can be.
    Py_ssize_t start  # in bytes
    int n_vectors
    int n_bytes  # of each
    int width


cdef inline floats acted(Action action, floats held, floats other, int width) noexcept nogil:
    if action == TAKE:
        return other
    if action == PLUS:
        return add_floats(held, other, width)
    if action == MINUS:
        return subtract_floats(held, other, width)
    if action == SUBTRACT_FROM:
        return subtract_floats(other, held, width)
    if action == TIMES:
        return multiply_floats(held, other, width)
    if action == OVER:
        return divide_floats(held, other, width)
    if action == DIVIDE_INTO:
        return divide_floats(other, held, width)
    if action == MAXIMUM:
        return greater_floats(held, other, width)
    if action == MINIMUM:
        return lesser_floats(held, other, width)
    if action == KEEP_MAXIMUM:
        return greater_floats(other, held, width)
    if action == KEEP_MINIMUM:
        return lesser_floats(other, held, width)
    if action == SQUARE:
        return multiply_floats(held, held, width)
    if action == NEGATE:
        return negate_floats(held, width)
    return absolute_floats(held, width) if action == ABSOLUTE else root_floats(held, width)


cdef inline void act(Action action, const Link* link, Stretch stretch, floats* held) noexcept nogil:
    cdef char* items = link.items + stretch.start
    cdef floats other
    cdef int i
    if action == PUT:
        for i in range(stretch.n_vectors):
            store_floats(items + i * VECTOR_BYTES, held[i], stretch.n_bytes)
    elif action == FETCH:
        prefetch_run(items, stretch.n_vectors * VECTOR_BYTES)
    elif action >= SQUARE or link.is_scalar:
        other = repeat_float(&link.scalar, stretch.width)
        for i in range(stretch.n_vectors):
            held[i] = acted(action, held[i], other, stretch.width)
    else:
        for i in range(stretch.n_vectors):
            other = load_floats(items + i * VECTOR_BYTES, stretch.n_bytes)
            held[i] = acted(action, held[i], other, stretch.width)


cdef inline void run_stretch(const Link* link, const Link* end, Stretch stretch) noexcept nogil:
    cdef floats held[HELD_VECTORS]
    cdef Action action
    act(TAKE, link, stretch, held)
    link += 1
    while link < end:
        action = link.action
        if action == TAKE:
            act(TAKE, link, stretch, held)
        elif action == PLUS:
            act(PLUS, link, stretch, held)
        elif action == MINUS:
            act(MINUS, link, stretch, held)
        elif action == SUBTRACT_FROM:
            act(SUBTRACT_FROM, link, stretch, held)
        elif action == TIMES:
            act(TIMES, link, stretch, held)
        elif action == OVER:
            act(OVER, link, stretch, held)
        elif action == DIVIDE_INTO:
            act(DIVIDE_INTO, link, stretch, held)
        elif action == MAXIMUM:
            act(MAXIMUM, link, stretch, held)
        elif action == MINIMUM:
            act(MINIMUM, link, stretch, held)
        elif action == KEEP_MAXIMUM:
            act(KEEP_MAXIMUM, link, stretch, held)
        elif action == KEEP_MINIMUM:
            act(KEEP_MINIMUM, link, stretch, held)
        elif action == SQUARE:
            act(SQUARE, link, stretch, held)
        elif action == NEGATE:
            act(NEGATE, link, stretch, held)
        elif action == ABSOLUTE:
            act(ABSOLUTE, link, stretch, held)
        elif action == ROOT:
            act(ROOT, link, stretch, held)
        elif action == PUT:
            act(PUT, link, stretch, held)
        elif action == FETCH:
            act(FETCH, link, stretch, held)
        link += 1


cdef void run_chain(floating* item, const Link* links, int n_links, Py_ssize_t n) noexcept nogil:
    """The first link takes, and some link puts. `item` only names the type."""
    cdef Py_ssize_t start = 0, n_bytes = n * sizeof(floating)
    cdef int width = sizeof(floating)
    cdef const Link* last = links + n_links - 1
    while last.action != PUT:
        last -= 1
    if n_bytes >= 4 * HELD_VECTORS * VECTOR_BYTES:  # a store that straddles two lines is slow
        start = -<size_t>last.items % VECTOR_BYTES
    if start:
        run_stretch(links, links + n_links, Stretch(0, 1, start, width))
    while n_bytes - start >= HELD_VECTORS * VECTOR_BYTES:
        run_stretch(links, links + n_links, Stretch(start, HELD_VECTORS, VECTOR_BYTES, width))
        start += HELD_VECTORS * VECTOR_BYTES
    while n_bytes - start >= 2 * VECTOR_BYTES:
        run_stretch(links, links + n_links, Stretch(start, 2, VECTOR_BYTES, width))
        start += 2 * VECTOR_BYTES
    while start < n_bytes:
        n = min(n_bytes - start, VECTOR_BYTES)
        run_stretch(links, links + n_links, Stretch(start, 1, n, width))
        start += n


cdef void export_chains() noexcept:
    leaves.run_chain[4] = <RunChain>run_chain[float]
    leaves.run_chain[8] = <RunChain>run_chain[double]
