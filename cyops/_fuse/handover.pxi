# How a question hands its answer or its operands, and a loop its stretches, back to the function.
#
# The function takes them in its very next instructions. A variable could carry them too, but it
# would show in `locals()`, and be one more reference. They form a stack, since a finaliser or a
# tracer may run fused code in between.

cdef extern from *:
    """
    static _Thread_local void *newest_handover;
    """
    void* newest_handover


@cython.final
@cython.freelist(8)
@cython.no_gc
cdef class Handover:
    cdef tuple values
    cdef Py_ssize_t n_taken
    cdef void* older


cdef int hand_over(tuple values) except -1:
    global newest_handover
    cdef Handover handover = Handover.__new__(Handover)
    handover.values, handover.older = values, newest_handover
    Py_INCREF(handover)
    newest_handover = <void*>handover
    return 0


cdef object take_over():
    """The next value. With the last one, all references of ours are gone."""
    global newest_handover
    if newest_handover == NULL:
        raise RuntimeError("fuse: nothing has been handed over")
    cdef Handover handover = <Handover>newest_handover
    handover.n_taken += 1
    if handover.n_taken == len(handover.values):
        newest_handover = handover.older
        Py_DECREF(handover)
    return handover.values[handover.n_taken - 1]
