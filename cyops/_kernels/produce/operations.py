"""The steps that a Program is made of. All dtypes are native kernel dtypes."""

from enum import IntEnum, auto


class Operation(IntEnum):
    """What a step does with its arguments, which are earlier steps, and with its detail."""

    # No arguments. The detail of LOAD is a position among the operands.
    LOAD = auto()
    NEVER = auto()
    # astype. A change of time unit goes to a finer one, and wraps.
    CAST = auto()
    # Tests of one argument, or of two with the same dtype.
    NONZERO = auto()
    IS_NAN = auto()
    IS_INF = auto()
    IS_FINITE = auto()
    LESS = auto()
    LESS_EQUAL = auto()
    EQUAL = auto()
    # The detail is a Members of the argument's dtype.
    IS_IN = auto()
    # Logic on bools.
    NOT = auto()
    AND = auto()
    OR = auto()
    XOR = auto()
    # (condition, value at the hits, value elsewhere)
    WHERE = auto()
    # The detail is a ufunc of NumPy's, whose loop for these dtypes must never touch Python.
    # It gives the bits that it would on full, contiguous arrays.
    UFUNC = auto()
    # Likewise for power and clip, which give other bits if all arguments after the first are
    # scalars. Those come from operands of one item, and reach the loop with a stride of 0.
    SCALAR_POWER = auto()
    SCALAR_CLIP = auto()
    # Times of one unit. They wrap, and NaT stays NaT.
    ADD_TIMES = auto()
    SUBTRACT_TIMES = auto()
    # The exact order of times in two units, as float32 -1, 0, 1 or NaN.
    COMPARE_TIMES = auto()
    # The int32 bin of each item, or -1. The detail is an Edges of the argument's dtype.
    BIN = auto()
    # detail[integers], of a vector. A negative index wraps once, and what is still outside clamps.
    TAKE = auto()
    # Makes the call raise the detail, an (exception class, message), if its argument has a hit.
    FAIL_IF = auto()
