"""Calls every public function of NumPy with several patterns of arguments."""

import contextlib
import inspect
import io
import warnings

import numpy as np

# These change a setting, touch files, run tests or give memory that was never written.
_SKIPPED = {
    *("empty", "empty_like", "fromfile", "fromregex", "genfromtxt", "info", "load", "loadtxt"),
    *("printoptions", "save", "savetxt", "savez", "savez_compressed", "set_printoptions"),
    *("setbufsize", "seterr", "seterrcall", "show_config", "show_runtime", "test"),
}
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
        if name not in _SKIPPED and name.islower() and not name.startswith("_")
        if callable(function := getattr(module, name))
        if not (inspect.isclass(function) or isinstance(function, np.ufunc))
    }


def outcome(function, pattern, wrap):
    """What the call gives, or the error that it raises."""
    with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
        try:
            return function(*pattern(lambda x: wrap(x.copy())))
        except Exception as error:
            return error
