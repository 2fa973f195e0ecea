"""Calls of the kernels that reduce by label, on programs built by hand, and their oracle."""

import math

import numpy as np

from cyops._kernels.consume import groups
from cyops._kernels.consume.reducers import Reducer
from cyops._kernels.engine.statistic_table import Answer
from cyops._kernels.produce.operations import Operation
from cyops._kernels.produce.program import Program


def source_of(x, labels, where=None):
    """`x` may be None, for counts."""
    arrays = {"condition": where, "values": x, "labels": labels}
    arrays = {output: array for output, array in arrays.items() if array is not None}
    steps = [
        (Operation.LOAD, array.dtype.newbyteorder("="), (), position)
        for position, array in enumerate(arrays.values())
    ]
    outputs = {"condition": None, "values": None} | {name: i for i, name in enumerate(arrays)}
    shape = np.broadcast_shapes(*(array.shape for array in arrays.values()))
    return Program(steps, **outputs), tuple(arrays.values()), shape


def result_shape(shape, axes, n_groups):
    kept = [length for axis, length in enumerate(shape) if axis not in axes]
    kept.insert(min(axes, default=len(shape)), n_groups)
    return tuple(kept)


def dtype_of(answer, dtype):
    if answer in (Answer.COUNT, Answer.ARGMIN, Answer.ARGMAX):
        return np.dtype(np.int64)
    if answer in (Answer.MIN, Answer.MAX) or dtype.kind == "m":
        return dtype
    if answer == Answer.SUM and dtype.kind in "iu":
        return np.dtype(f"{dtype.kind}8")
    return np.result_type(dtype, np.float64)


def reduce(source, axes, n_groups, dtype, answers, ddof=0, initial=None):
    """The results, whether a group is empty, and whether a label is beyond."""
    dtype = np.dtype(dtype).newbyteorder("=")
    shape = result_shape(source[2], axes, n_groups)
    outs = tuple(np.empty(shape, dtype_of(answer, dtype)) for answer in answers)
    reducer = Reducer(dtype, tuple(answers))
    return outs, *groups.reduce_groups(source, axes, n_groups, reducer, outs, ddof, initial)


def answer_of(answer, x, labels, n_groups):
    """One answer for a vector."""
    return reduce(source_of(x, labels), (0,), n_groups, x.dtype, [answer])[0][0]


def quantiles(source, axes, n_groups, q=None, omits_nan=False, dtype=np.float64):
    out = np.empty((1 if q is None else len(q), *result_shape(source[2], axes, n_groups)), dtype)
    return out, groups.write_group_quantiles(source, axes, n_groups, q, omits_nan, out)


def each_group(x, labels, where, axes, n_groups):
    """The items of each cell of the result in turn, with their positions in the lane."""
    arrays = np.broadcast_arrays(x, labels, True if where is None else where)
    shape, first = arrays[0].shape, min(axes, default=arrays[0].ndim)
    order = [axis for axis in range(len(shape)) if axis not in axes] + sorted(axes)
    lengths = [shape[axis] for axis in order]
    n_kept = len(shape) - len(axes)
    flat = [math.prod(part) for part in (lengths[:first], lengths[first:n_kept], lengths[n_kept:])]
    x, labels, where = (array.transpose(order).reshape(flat) for array in arrays)
    for outer, group, inner in np.ndindex(flat[0], n_groups, flat[1]):
        positions = np.flatnonzero(where[outer, inner] & (labels[outer, inner] == group))
        yield x[outer, inner, positions], positions


# (shape, the labels' shape, axes, groups): between them, every way to cut the work.
LAYOUTS = [
    ((), (), (), 3),
    ((5000,), (5000,), (0,), 3),
    ((5000,), (5000,), (0,), 300),
    ((700,), (), (0,), 2),
    ((40, 70), (40, 70), (0, 1), 5),
    ((5, 20, 30), (20, 30), (1, 2), 4),
    ((900, 3), (900, 1), (0,), 4),
    ((30, 3, 43), (30, 1, 1), (0,), 3),
    ((2, 9, 128), (9, 1), (1,), 2),
    ((20, 70), (20, 70), (0,), 3),
    ((7, 5, 9, 3), (7, 5, 9, 1), (2, 0), 3),
    ((60, 4), (4,), (1,), 2),
    ((6, 9), (6, 9), (), 3),
    ((0, 3), (0, 1), (0,), 2),
    ((4, 0), (4, 1), (0,), 2),
]
