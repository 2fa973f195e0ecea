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
from tests.support.numpy_calls import assert_alike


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


def _order(array):
    axes = [axis for axis in range(array.ndim) if array.shape[axis] > 1]
    return sorted(axes, key=lambda axis: -abs(array.strides[axis])) if array.size else []


def assert_same(got, expected, rtol=0):
    """`rtol` is a share of an array's largest finite magnitude, however small that is."""
    assert type(got) is type(expected)
    if isinstance(expected, dict):
        assert list(got) == list(expected)
        got, expected = list(got.values()), list(expected.values())
    if isinstance(expected, list | tuple):
        for pair in zip(got, expected, strict=True):
            assert_same(*pair, rtol)
    elif isinstance(expected, np.ndarray | np.generic | float):
        if isinstance(expected, np.ndarray):
            assert _order(got) == _order(expected)
            assert got.flags.writeable == expected.flags.writeable
        got, expected = np.asanyarray(got), np.asanyarray(expected)
        assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
        if expected.dtype.kind in "fc":
            largest = np.max(
                np.abs(np.asarray(expected)), initial=0, where=np.isfinite(np.asarray(expected))
            )
            assert_alike(got, expected, rtol / float(np.finfo(expected.dtype).eps), largest)
        else:
            assert_alike(got, expected)
    else:
        assert got == expected


def _outcome(function, args):
    file = function.__code__.co_filename
    try:
        with warnings.catch_warnings(action="ignore"):
            return function(*args), None
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == file]
        return None, (type(error), lines[0], error)


def _sharing(arrays):
    arrays = [each for each in arrays if isinstance(each, np.ndarray)]
    return [(a is b, np.shares_memory(a, b)) for at, a in enumerate(arrays) for b in arrays[:at]]


def check(function, *args, min_size=0, may_raise=False, **tolerance):
    """The same results, writes, views and errors. Gives the result, or else the error."""
    theirs, ours = copy.deepcopy(args), copy.deepcopy(args)
    expected, expected_error = _outcome(function, theirs)
    got, error = _outcome(fused(function, min_size), ours)
    if error and (not may_raise or error[:2] != (expected_error or ())[:2]):
        raise error[2]
    assert bool(error) == bool(expected_error), expected_error
    assert_same(got, expected, **tolerance)
    assert_same(
        *[[x for x in each if type(x) is np.ndarray] for each in (ours, theirs)], **tolerance
    )
    if isinstance(expected, tuple):
        assert _sharing([*got, *ours]) == _sharing([*expected, *theirs])
    return error[2] if error else got
