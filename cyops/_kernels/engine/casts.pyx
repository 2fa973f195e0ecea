"""Converts a tile from one kernel dtype to another, as NumPy's astype would."""

cimport numpy as cnp

from .kinds cimport *
from .leaf_table cimport leaves
from .memory cimport subspan
from .views cimport as_items

cnp.import_array()


cdef Kind kind_of(cnp.dtype dtype) except -1:
    cdef Py_ssize_t width = dtype.itemsize
    if cnp.PyTypeNum_ISUSERDEF(dtype.type_num):
        # Told by name, so that ml_dtypes need not be imported.
        if width == 2 and (<object>dtype).type.__name__ == "bfloat16":
            return BFLOAT16
    elif dtype.kind == c"b":
        return BOOL
    elif dtype.kind == c"i":
        return INT8 if width == 1 else INT16 if width == 2 else INT32 if width == 4 else INT64
    elif dtype.kind == c"u":
        return UINT8 if width == 1 else UINT16 if width == 2 else UINT32 if width == 4 else UINT64
    elif dtype.kind == c"f" and width <= 8:
        return FLOAT16 if width == 2 else FLOAT32 if width == 4 else FLOAT64
    elif dtype.kind == c"c" and width <= 16:
        return COMPLEX64 if width == 8 else COMPLEX128
    elif dtype.kind in b"mM":
        return TIME
    raise TypeError(f"no kernel takes dtype {dtype}")


cdef int plan_cast(Cast* cast, cnp.dtype source, cnp.dtype target) except -1:
    cdef Kind kind = kind_of(source)
    cast[0] = plain_cast(kind, kind if target is source else kind_of(target))
    if cast.source == TIME and cast.target == TIME and source is not target and source != target:
        from .time_units import tick_scale

        cast.scale.months, cast.scale.numerator, cast.scale.denominator = tick_scale(source, target)
    return 0


cdef Kind step_towards(Kind kind, Kind target) noexcept nogil:
    """The next kind on the way to another. Each step has a leaf, and chains keep those few."""
    if target == BOOL or kind == target:
        return target
    if kind == TIME or (target == TIME and kind in (FLOAT32, FLOAT64)):
        return INT64
    if is_complex(kind):
        return target if is_complex(target) else part_of(kind)
    if is_complex(target) and kind not in (FLOAT32, FLOAT64):
        return part_of(target)
    if is_half(kind) and target != FLOAT64:
        return FLOAT32
    if is_half(target) and width_of(kind) <= 2:  # float32 holds these, so they still round once
        return FLOAT32
    return target


cdef Span convert(const Cast* step, Span items, Py_ssize_t n, Span out) noexcept nogil:
    """Take n items through a single step, into the start of `out`."""
    cdef int width = width_of(step.source), out_width = width_of(step.target)
    if rescales(step):
        leaves.rescale(as_items(items, n, width), step.scale, as_items(out, n, out_width))
    else:
        leaves.convert[step.source][step.target](
            as_items(items, n, width), as_items(out, n, out_width)
        )
    return subspan(out, 0, n * out_width)


cdef Span apply_cast(
    const Cast* cast, Span items, Py_ssize_t n, Span buffer, Span spare
) noexcept nogil:
    """Convert n items, alternating between two buffers. `spare` may be where they are now."""
    cdef Cast step = plain_cast(cast.source, cast.source)
    if rescales(cast):
        return convert(cast, items, n, buffer)
    while step.target != cast.target:
        step.source, step.target = step.target, step_towards(step.target, cast.target)
        items = convert(&step, items, n, buffer)
        buffer, spare = spare, buffer
    return items
