"""Runs a function plain and fused, each on its own copy of the arguments, and compares all."""

import copy
import hashlib
import inspect
import linecache
import textwrap
import traceback
import warnings

import numpy as np

import cyops
from tests.support.twice import (
    assert_alike,
    outcome,
    precision,
    same_layout,
    same_values,
)

_CANCELLED_ROUNDINGS = 8


def defined(source, name="f", **names):
    """A function whose source can be found as that of a notebook's cell can."""
    source = textwrap.dedent(source).lstrip("\n")
    file = f"<cell {hashlib.sha1(source.encode()).hexdigest()}>"
    linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
    names = {"np": np, "cyops": cyops, "__name__": "cell", **names}
    exec(compile(source, file, "exec"), names)
    return names[name]


def lines(text):
    return [each.strip() for line in text.strip().split("\n") for each in line.split(";")]


def fused(function, min_size=0):
    """It fails where `fuse` would change nothing, with or without a warning."""
    with warnings.catch_warnings(action="error"):
        result = cyops.fuse(function, min_size=min_size)
    assert result.__code__.co_code != inspect.unwrap(function).__code__.co_code
    return result


def is_on_kernels(function, *args):
    return any(step.on_kernels for step in cyops.explain(function, *args).steps)


def assert_same(got, expected, rtol=0):
    """`rtol` is a share of each item's own size.

    As sums cancel, it also allows a few roundings of the array's largest finite item.
    """

    def close(actual, wanted):
        roundings = terms = 0
        if rtol and wanted.dtype.kind in "fc":
            roundings, sizes = rtol / precision(wanted.dtype), np.abs(np.asarray(wanted))
            largest = float(np.max(sizes, initial=0, where=np.isfinite(sizes)))
            terms = largest * min(1, _CANCELLED_ROUNDINGS / roundings)
        same_values(roundings, terms)(actual, wanted)

    assert_alike(got, expected, same_layout, close)


def _kind_and_line(error, function):
    if error is None:
        return None
    frames, file = traceback.extract_tb(error.__traceback__), function.__code__.co_filename
    return type(error), next(frame.lineno for frame in frames if frame.filename == file)


def _sharing(arrays):
    arrays = [each for each in arrays if isinstance(each, np.ndarray)]
    return [(a is b, np.shares_memory(a, b)) for at, a in enumerate(arrays) for b in arrays[:at]]


def check(function, *args, min_size=0, may_raise=False, rtol=0):
    """The same results, writes, views and errors. Gives the result, or else the error."""
    theirs, ours = copy.deepcopy(args), copy.deepcopy(args)
    expected, expected_error = outcome(function, *theirs)
    rewritten = fused(function, min_size)
    got, error = outcome(rewritten, *ours)
    is_alike = _kind_and_line(error, rewritten) == _kind_and_line(expected_error, function)
    if error is not None and not (may_raise and is_alike):
        raise error
    assert is_alike, f"only the plain function raises {expected_error!r}"
    assert_same(got, expected, rtol)
    assert_same(*[[x for x in each if type(x) is np.ndarray] for each in (ours, theirs)], rtol)
    if isinstance(expected, tuple):
        assert _sharing([*got, *ours]) == _sharing([*expected, *theirs])
    return got if error is None else error
