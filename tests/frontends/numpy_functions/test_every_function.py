"""Every public function of NumPy gives for expressions what it gives for their arrays."""

import contextlib
import inspect
import io
from collections import deque

import numpy as np
import pytest

import cyops
from tests.support.numpy_calls import bare, computed, twice
from tests.support.twice import assert_alike, noting, outcome, same_values

# These change a setting, touch files, run tests or give memory that was never written.
_SKIPPED = {
    *("empty", "empty_like", "fromfile", "fromregex", "genfromtxt", "info", "load", "loadtxt"),
    *("printoptions", "save", "savetxt", "savez", "savez_compressed", "set_printoptions"),
    *("setbufsize", "seterr", "seterrcall", "show_config", "show_runtime", "test"),
}
# These look at the object or its memory, and never let it answer.
_NOT_DISPATCHED = {"bmat", "from_dlpack", "frombuffer", "fromstring", "isfortran", "mintypecode"}
_MATRIX = np.array([[4.0, -1.0, 0.5], [-1.0, 3.0, 0.0], [0.5, 0.0, 2.0]])
_VECTOR, _INDICES, _MASK = np.array([0.5, 2.0, 3.5]), np.array([2, 0, 1]), np.array([1, 0, 1], bool)

# Each takes what wraps an array.
PATTERNS = {
    "matrix": lambda wrap: (wrap(_MATRIX),),
    "vector": lambda wrap: (wrap(_VECTOR),),
    "indices": lambda wrap: (wrap(_INDICES),),
    "mask": lambda wrap: (wrap(_MASK),),
    "two matrices": lambda wrap: (wrap(_MATRIX), wrap(_MATRIX[::-1])),
    "two vectors": lambda wrap: (wrap(_VECTOR), wrap(_VECTOR + 1)),
    "plain, then vector": lambda wrap: (_VECTOR + 1, wrap(_VECTOR)),
    "plain, then indices": lambda wrap: (_VECTOR + 1, wrap(_INDICES)),
    "matrix and number": lambda wrap: (wrap(_MATRIX), 1),
    "mask and matrix": lambda wrap: (wrap(_MASK), wrap(_MATRIX)),
    "three vectors": lambda wrap: (wrap(_VECTOR), wrap(_VECTOR - 1), wrap(_VECTOR * 2)),
    "plain, mask and vector": lambda wrap: (_VECTOR + 1, wrap(_MASK), wrap(_VECTOR)),
    "list": lambda wrap: ([wrap(_VECTOR), _VECTOR + 1],),
    "two lists": lambda wrap: ([wrap(_MASK)], [wrap(_VECTOR)]),
}


def functions():
    """By name, all but the ufuncs, which stay lazy."""
    return {
        f"{module.__name__}.{name}": function
        for module in (np, np.linalg, np.fft, np.emath)
        for name in module.__all__
        if name not in _SKIPPED | _NOT_DISPATCHED and name.islower() and not name.startswith("_")
        if callable(function := getattr(module, name))
        if not (inspect.isclass(function) or isinstance(function, np.ufunc))
    }


def called(function, pattern, wrap):
    with contextlib.redirect_stdout(io.StringIO()):
        return outcome(lambda: function(*pattern(lambda x: wrap(x.copy()))))


@pytest.mark.parametrize("pattern", PATTERNS.values(), ids=PATTERNS)
def test_every_function(pattern):
    n_compared = 0
    for name, function in functions().items():
        expected = called(function, pattern, np.asarray).result
        if not isinstance(expected, np.ndarray | np.generic | tuple | list | int | float | str):
            continue
        for wrap in (cyops.lazy, lambda x: cyops.lazy(x).astype(x.dtype)):
            actual, error = called(function, pattern, wrap)
            if wrap is cyops.lazy or "no memory to write to" not in str(error):
                assert error is None, f"{name}: {error!r}"
                with noting(lambda name=name: name):
                    assert_alike(actual, expected, same_values(roundings=4))
                n_compared += 1
    assert n_compared > 20


def test_expressions_are_found_in_any_sequence():
    x = cyops.lazy(_VECTOR)
    assert np.block([[x + 1], [x > 1]]).tolist() == [[1.5, 3, 4.5], [0, 1, 1]]
    assert np.concatenate(deque([x + 1, x])).tolist() == [1.5, 3, 4.5, 0.5, 2, 3.5]
    twice(np.diff, computed(_VECTOR), prepend=bare(_VECTOR[:1]))


def test_a_bare_wrapper_gives_a_view():
    assert np.shares_memory(np.reshape(cyops.lazy(_MATRIX), -1), _MATRIX)


def test_the_shape_of_an_expression_takes_no_memory():
    huge = cyops.lazy(np.broadcast_to(1.0, (2**25, 2**25))) + 1
    assert (np.shape(huge), np.ndim(huge), np.size(huge)) == ((2**25, 2**25), 2, 2**50)
