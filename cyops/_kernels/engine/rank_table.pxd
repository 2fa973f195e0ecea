# The leaves that rank items, and the arithmetic that they share with their drivers.
#
# They work on keys: signed integers that order as the items do. A key holds the bits of the item as
# a float32, if that is exact for its kind, and else as a float64. Only NaN has bits beyond those of
# the infinities, which leaves the greatest keys free to mark items that have no rank.

from libc.math cimport INFINITY, fabs
from libc.stdint cimport INT32_MAX, INT64_MAX, int32_t, int64_t, uint16_t, uint64_t
from libc.string cimport memcpy

from .kinds cimport FLOAT32, MAX_WIDTH, N_KINDS, Kind, width_of
from .leaf_table cimport Block
from .memory cimport CACHE_LINE, any_item

cdef enum:
    # A network sorts as many lanes at a time as have this many bytes of keys in a row.
    GROUP_BYTES = CACHE_LINE

ctypedef struct Census:
    Py_ssize_t count  # of the keys of numbers
    bint has_nan

ctypedef struct Sifted:
    Py_ssize_t n_below
    Py_ssize_t n_kept

ctypedef void (*MakeKeys)(const any_item[::1], int64_t, any_item[::1]) noexcept nogil
ctypedef Census (*TakeCensus)(const any_item[::1]) noexcept nogil
ctypedef Sifted (*Sift)(const any_item[::1], int64_t, int64_t, any_item[::1]) noexcept nogil
ctypedef void (*Select)(
    any_item[::1], Py_ssize_t, Py_ssize_t, const int64_t[::1], uint64_t, int64_t[::1]
) noexcept nogil
ctypedef void (*RankColumns)(
    const any_item[::1], Block, const uint16_t[::1], any_item[::1], const double[::1], bint,
    any_item[::1],
) noexcept nogil

ctypedef struct RankLeaves:
    # leaves/keys.pxi. This one goes by kind, and all the rest by the width of a key.
    MakeKeys make_keys[N_KINDS]
    TakeCensus take_census[MAX_WIDTH + 1]
    # leaves/partitions.pxi
    Sift sift[MAX_WIDTH + 1]
    Select select[MAX_WIDTH + 1]
    # leaves/networks.pxi
    RankColumns rank_columns[MAX_WIDTH + 1]

cdef RankLeaves rank_leaves


cdef inline int key_width(Kind kind) noexcept nogil:
    return 4 if kind == FLOAT32 or width_of(kind) < 4 else 8


cdef inline int64_t absent_key(int width) noexcept nogil:
    """The key of an item that is left out."""
    return INT32_MAX if width == 4 else INT64_MAX


cdef inline int64_t nan_key(int width) noexcept nogil:
    """The key of a NaN that is not left out."""
    return absent_key(width) - 1


cdef inline double value_of(int64_t key, int width) noexcept nogil:
    cdef int32_t narrow = <int32_t>key
    cdef float single
    cdef double value
    if width == 4:
        narrow ^= narrow >> 31 & INT32_MAX
        memcpy(&single, &narrow, 4)
        return single
    key ^= key >> 63 & INT64_MAX
    memcpy(&value, &key, 8)
    return value


cdef inline double between(double a, double b, double t, bint averages) noexcept nogil:
    """The point a share t of the way from a to b, rounded as NumPy's quantile or median does."""
    cdef double value = a + (b - a) * t if t < 0.5 else b - (b - a) * (1 - t)
    value = (a + b) / 2 if averages else value
    # A weighted sum cannot overflow, and is right beside an infinity.
    value = value if fabs(value) < INFINITY else a * (1 - t) + b * t
    return a if t == 0 else value


cdef inline uint64_t next_random(uint64_t* state) noexcept nogil:
    """Knuth's linear congruential generator. Its high bits are the good ones."""
    state[0] = state[0] * 6364136223846793005ULL + 1442695040888963407ULL
    return state[0]


cdef inline double random_share(uint64_t* state) noexcept nogil:
    """A number in [0, 1)."""
    return <int64_t>(next_random(state) >> 16) / <double>(<int64_t>1 << 48)
