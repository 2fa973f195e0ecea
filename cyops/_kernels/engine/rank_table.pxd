# The leaves that rank numbers, and the arithmetic that they share with their drivers.
#
# They take only float32 and float64. Other kinds are converted first, which may round a 64-bit
# integer but keeps the order. The answer would be rounded so in any case, unless two large integers
# of opposite signs cancel. It is then left infinite, for quantile_integers.pyx to fill in.

from libc.math cimport INFINITY, fabs
from libc.stdint cimport int64_t, uint16_t, uint64_t

from .kinds cimport MAX_WIDTH
from .leaf_table cimport Block
from .memory cimport any_item

cdef enum:
    # A network sorts this many lanes at a time. GCC unrolls a loop over fewer, and may then
    # leave it scalar.
    GROUP_LANES = 32
    # Packing may write this many items past the last one that it keeps.
    PACKING_SLACK = 64
    MAX_CUTS = 16

ctypedef struct Method:
    bint omits_nan
    bint averages  # the middle two, as a median does
    double widest_gap  # between neighbours of opposite signs, beyond which the answer is left

ctypedef struct Census:
    Py_ssize_t n_numbers  # among the selected items
    Py_ssize_t n_nan
    Py_ssize_t n_kept

ctypedef struct Cut:
    # A range whose ends the numbers' type holds, and how many of them lie below it.
    double low
    double high
    Py_ssize_t n_below

ctypedef struct Trimmed:
    Py_ssize_t n_low
    Py_ssize_t n_between
    Py_ssize_t n_high

ctypedef Census (*Sift)(
    const any_item[::1], const uint64_t[::1], Py_ssize_t, Cut*, int, any_item[::1]
) noexcept nogil
ctypedef Trimmed (*Trim)(const any_item[::1], double, double, any_item[::1]) noexcept nogil
ctypedef void (*Select)(
    any_item[::1], Py_ssize_t, Py_ssize_t, const int64_t[::1], uint64_t, any_item[::1]
) noexcept nogil
ctypedef void (*RankColumns)(
    const any_item[::1], const uint64_t[::1], Block, const uint16_t[::1], any_item[::1],
    const double[::1], Method, any_item[::1],
) noexcept nogil

ctypedef struct RankLeaves:
    # By the width of a number.
    Sift sift[MAX_WIDTH + 1]  # leaves/sieves.pxi
    Trim trim[MAX_WIDTH + 1]
    Select select[MAX_WIDTH + 1]  # leaves/partitions.pxi
    RankColumns rank_columns[MAX_WIDTH + 1]  # leaves/networks.pxi

cdef RankLeaves rank_leaves


cdef inline double between(double a, double b, double t, Method method) noexcept nogil:
    """The point a share t of the way from a to b, rounded as NumPy's quantile or median does."""
    cdef double value = a + (b - a) * t if t < 0.5 else b - (b - a) * (1 - t)
    value = (a + b) / 2 if method.averages else value
    # A weighted sum cannot overflow, and is right beside an infinity.
    value = value if fabs(value) < INFINITY else a * (1 - t) + b * t
    value = INFINITY if (a < 0) & (b >= 0) & (b - a > method.widest_gap) else value
    # The two zeros tie, so chance decides which is found. Adding 0 makes both of them +0.
    return (a if t == 0 else value) + 0.0


cdef inline double random_share(uint64_t* state) noexcept nogil:
    """A number in [0, 1), from the high bits of Knuth's linear congruential generator."""
    state[0] = state[0] * 6364136223846793005ULL + 1442695040888963407ULL
    return <int64_t>(state[0] >> 16) / <double>(<int64_t>1 << 48)
