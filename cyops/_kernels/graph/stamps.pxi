# A stamp tells whether an array has changed since a step first read it.

from ..engine.space cimport Cursor, advance, rewind

cdef enum:
    # An array of up to SAMPLES * SAMPLE_BYTES is read whole, and a larger one in that many places.
    SAMPLES = 128
    SAMPLE_BYTES = 64

ctypedef struct Runs:
    # An array's distinct items as runs of memory, with the axes from slowest to fastest.
    const char* data
    Py_ssize_t run_bytes
    Py_ssize_t n_bytes
    int ndim
    Py_ssize_t extent[MAX_AXES]
    Py_ssize_t strides[MAX_AXES]

# Weak references to the stamps that hold only a sample, and so must be told of writes.
cdef set sampled = set()


cdef void find_runs(cnp.ndarray array, Runs* runs) noexcept:
    cdef Py_ssize_t extent, stride
    cdef int axis, at
    runs.data, runs.ndim = array.data, 0
    runs.run_bytes = runs.n_bytes = array.descr.itemsize if cnp.PyArray_SIZE(array) else 0
    for axis in range(array.ndim if runs.n_bytes else 0):
        extent, stride = array.shape[axis], distance(array.strides[axis])
        if extent == 1 or stride == 0:
            continue
        runs.data += min((extent - 1) * array.strides[axis], 0)
        at = runs.ndim
        while at and runs.strides[at - 1] < stride:
            runs.extent[at], runs.strides[at] = runs.extent[at - 1], runs.strides[at - 1]
            at -= 1
        runs.extent[at], runs.strides[at] = extent, stride
        runs.ndim, runs.n_bytes = runs.ndim + 1, runs.n_bytes * extent
    while runs.ndim and runs.strides[runs.ndim - 1] == runs.run_bytes:
        runs.ndim -= 1
        runs.run_bytes *= runs.extent[runs.ndim]


cdef inline uint64_t mixed(uint64_t digest, uint64_t word) noexcept nogil:
    """One to one in each argument, so a change of a single word always shows."""
    digest = (digest ^ word) * 0x9E3779B97F4A7C15ULL
    return digest << 29 | digest >> 35


cdef inline void take_bytes(uint64_t* digests, const char* data, Py_ssize_t n) noexcept nogil:
    """Four digests side by side keep the multiplier busy."""
    cdef uint64_t word
    cdef Py_ssize_t at, lane
    for at in range(n // 32):
        for lane in range(4):
            memcpy(&word, data + 32 * at + 8 * lane, 8)
            digests[lane] = mixed(digests[lane], word)
    for at in range(n // 32 * 4, n // 8):
        memcpy(&word, data + 8 * at, 8)
        digests[0] = mixed(digests[0], word)
    word = 0
    for at in range(n // 8 * 8, n):
        word = word << 8 | <unsigned char>data[at]
    digests[1] = mixed(digests[1], word)


cdef void take_sample(uint64_t* digests, const Runs* runs) noexcept nogil:
    """Both ends, and a place in each stretch between, at offsets that follow no period."""
    cdef Py_ssize_t n = min(runs.run_bytes, <Py_ssize_t>SAMPLE_BYTES), index, offset
    cdef double share
    cdef int sample, axis
    for sample in range(SAMPLES):
        share = (sample + (sample * 40503 & 0xFFFF) / 65536.0) / SAMPLES
        share, offset = 1.0 if sample == SAMPLES - 1 else share, 0
        for axis in range(runs.ndim):
            index = min(<Py_ssize_t>(share * runs.extent[axis]), runs.extent[axis] - 1)
            share, offset = share * runs.extent[axis] - index, offset + index * runs.strides[axis]
        offset += min(<Py_ssize_t>(share * runs.run_bytes) & -SAMPLE_BYTES, runs.run_bytes - n)
        take_bytes(digests, runs.data + offset, n)


cdef uint64_t digest_of(const Runs* runs, bint is_whole) noexcept nogil:
    cdef uint64_t digests[4]
    cdef Cursor cursor
    digests[:] = [1, 2, 3, 4]
    if is_whole:
        rewind(&cursor, runs.ndim)
        take_bytes(digests, runs.data, runs.run_bytes)
        while advance(&cursor, runs.ndim, runs.extent, runs.strides, runs.strides):
            take_bytes(digests, runs.data + cursor.a, runs.run_bytes)
    else:
        take_sample(digests, runs)
    return mixed(mixed(mixed(digests[0], digests[1]), digests[2]), digests[3])


@cython.final
@cython.no_gc
cdef class Stamp:
    cdef readonly cnp.ndarray array
    cdef uint64_t digest  # of all items if they are few, and else of a sample
    cdef uint64_t checksum  # of all items
    cdef bint has_checksum
    cdef public bint is_spoiled
    cdef object __weakref__

    cdef uint64_t take_digest(self) noexcept:
        cdef Runs runs
        find_runs(self.array, &runs)
        return digest_of(&runs, runs.n_bytes <= SAMPLES * SAMPLE_BYTES)

    cdef uint64_t take_checksum(self, dict known) except? 0:
        """`known` spares the other stamps of the same array a pass."""
        cdef uint64_t checksum
        cdef Runs runs
        key = identity_of(self.array)
        if key not in known:
            find_runs(self.array, &runs)
            with nogil:
                checksum = digest_of(&runs, True)
            known[key] = checksum
        return known[key]

    def cover_all(self, dict known not None):
        """From now on, notice a change of any item."""
        if not (self.has_checksum or self.is_spoiled):
            self.checksum = self.take_checksum(known)
            self.has_checksum = True

    cdef int check(self, dict known) except -1:
        if (
            self.is_spoiled
            or self.take_digest() != self.digest
            or (self.has_checksum and self.take_checksum(known) != self.checksum)
        ):
            raise RuntimeError(
                f"an operand of shape {(<object>self.array).shape} has changed since the "
                "expression was written, so its values are gone; keep them with "
                "cyops.evaluate(expression) before the change, or write plain NumPy under "
                "@cyops.fuse"
            )
        return 0


cdef Stamp stamp_of(cnp.ndarray array):
    cdef Stamp stamp = Stamp.__new__(Stamp)
    stamp.array = array
    stamp.digest = stamp.take_digest()
    if cnp.PyArray_NBYTES(array) > SAMPLES * SAMPLE_BYTES:
        sampled.add(weakref.ref(stamp, sampled.discard))
    return stamp


def sampled_stamps():
    """Those of all large arrays that some expression still has to read."""
    return [stamp for reference in sampled.copy() if (stamp := reference()) is not None]


cpdef tuple identity_of(cnp.ndarray array):
    """What two arrays share if they are the same items in the same order."""
    return <size_t>array.data, (<object>array).shape, (<object>array).strides, array.descr
