"""Listing and locating hits, and runs of them."""

from itertools import islice, starmap
from math import prod
from sys import maxsize
from typing import TypeAlias

import numpy as np

from ..._arrays.output import allocate
from ..._graph.building import Operand
from ..._kernels.consume import searches
from ..._kernels.consume.indices import write_indices
from ..._kernels.consume.lanes import answer_lanes
from ..._kernels.consume.longest import longest_in_all, longest_in_lanes
from ..._kernels.consume.runs import Runs as FoundRuns
from ..._kernels.engine.leaf_table import Question
from ..._kernels.produce.hits import Hits
from ..._kernels.types import Array
from ..._rules.find import Listing, Runs, Search
from ..._rules.spec import Result
from ..sources import hits_of

# A position or a length: an int for the flattened array, and else one for each lane.
Found: TypeAlias = int | np.int64 | Array


def _hits(request: Listing, cond: Operand, n_indices: int) -> Hits:
    _, dtype, limit = request
    most = maxsize if limit is None else min(limit, maxsize)
    return Hits(hits_of(cond), most, n_indices * dtype.itemsize)


def argwhere(request: Listing, cond: Operand) -> Array:
    shape = cond.shape
    hits = _hits(request, cond, len(shape))
    result = allocate((hits.count, len(shape)), request.dtype)
    write_indices(hits, shape, result)
    return result


def nonzero(request: Listing, cond: Operand) -> tuple[Array, ...]:
    shape = cond.shape
    hits = _hits(request, cond, len(shape))
    vectors = allocate((len(shape), hits.count), request.dtype)
    write_indices(hits, shape, vectors.T)
    return tuple(islice(vectors, len(shape)))  # an array's iterator ends with a slow IndexError


def flatnonzero(request: Listing, cond: Operand) -> Array:
    hits = _hits(request, cond, 1)
    result = allocate((hits.count,), request.dtype)
    write_indices(hits, (prod(cond.shape),), result[:, None])
    return result


def _find_along(request: Search, cond: Operand, axis: int, question: Question) -> Array | np.int64:
    result = allocate(request.shape, request.dtype)
    answer_lanes(hits_of(cond), question, (axis,), result)
    return result if request.shape else result[()]


def find_first(request: Search, cond: Operand) -> Found:
    if request.axis is None:
        return searches.find(hits_of(cond), False)
    return _find_along(request, cond, request.axis, Question.FIRST)


def find_last(request: Search, cond: Operand) -> Found:
    if request.axis is None:
        return searches.find(hits_of(cond), True)
    return _find_along(request, cond, request.axis, Question.LAST)


def bounding_box(request: Result, cond: Operand) -> tuple[slice, ...]:
    if not cond.shape:
        return ()
    bounds = allocate(*request)
    searches.bound(hits_of(cond), bounds)
    return tuple(starmap(slice, bounds.tolist()))


def find_runs(request: Runs, cond: Operand) -> tuple[Array, ...]:
    shapes, dtype, axis, min_length = request
    runs = FoundRuns(hits_of(cond), axis, min(min_length, maxsize))
    vectors = allocate((len(shapes), runs.count), dtype)
    runs.write(vectors)
    return tuple(islice(vectors, len(shapes)))


def longest_run(request: Search, cond: Operand) -> Found:
    if request.axis is None:
        return longest_in_all(hits_of(cond))
    result = allocate(request.shape, request.dtype)
    longest_in_lanes(hits_of(cond), request.axis, result)
    return result if request.shape else result[()]
