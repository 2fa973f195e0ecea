# How the gate calls the Python modules beside it. Each is imported when it is first needed.

cdef extern from *:
    """
    #if PY_VERSION_HEX < 0x030C0000
    #define allow_frames(n) (PyThreadState_Get()->recursion_remaining += (n))
    #else
    #define allow_frames(n) (PyThreadState_Get()->py_recursion_remaining += (n))
    #endif
    """
    void allow_frames(int n)

cdef enum:
    OWN_FRAMES = 200  # which do not count against the function's own depth of recursion

cdef object steps_module = None, following_module = None


cdef object steps():
    global steps_module
    if steps_module is None:
        steps_module = with_room(imported, ("cyops._fuse.steps",))
    return steps_module


cdef bint cannot_import_steps() except -1:
    """As in a `__del__` while Python exits."""
    return (steps_module is None or following_module is None) and sys.is_finalizing()


cdef object following():
    """`following.py`. It imports this module, which thus cannot import it at the top."""
    global following_module
    if following_module is None:
        following_module = with_room(imported, ("cyops._fuse.following",))
    return following_module


cdef object with_room(object function, tuple arguments):
    allow_frames(OWN_FRAMES)
    try:
        return function(*arguments)
    finally:
        allow_frames(-OWN_FRAMES)


cdef object ask(str name, tuple arguments):
    return with_room(getattr(steps(), name), arguments)
