"""NumPy's loops give the same bits however the work is cut, and may be replaced at any time."""

import ctypes
import platform
import shutil
import subprocess

import numpy as np
import pytest
from numpy._core.umath import clip

import cyops
from cyops import _runtime, lazy
from cyops._kernels.consume.values import write_values
from cyops._kernels.produce.operations import Operation
from cyops._kernels.produce.program import Program
from tests.support.isolation import needs_linux, run_function
from tests.support.twice import assert_exact

SPECIAL = [0.0, -0.0, 1, -1, 2, 0.5, np.inf, -np.inf, 0.3, -2.7]


def run(operation, ufunc, *operands):
    dtype, n = operands[0].dtype, len(operands)
    steps = [(Operation.LOAD, dtype, (), i) for i in range(n)]
    program = Program([*steps, (operation, dtype, tuple(range(n)), ufunc)], None, n)
    out = np.empty(np.broadcast_shapes(*(x.shape for x in operands)), dtype)
    write_values((program, operands, out.shape), out)
    return out


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("ufunc", [np.power, clip, np.arctan2, np.divide], ids=lambda f: f.__name__)
def test_a_ufunc_gives_the_bits_of_full_arrays(engine, rng, ufunc, dtype):
    for shapes in [[(1,), (1,)], [(1025,), ()], [(), (70,)], [(10, 1025), (10, 1)]] * 4:
        operands = [rng.choice(SPECIAL, shapes[i > 0]).astype(dtype) for i in range(ufunc.nin)]
        full = np.broadcast_arrays(*operands)
        with np.errstate(all="ignore"):
            expected = ufunc(*(np.tile(x.ravel(), 2) for x in full))[: full[0].size]
        found = run(Operation.UFUNC, ufunc, *map(np.asarray, operands))
        assert_exact(found.ravel(), expected, any_nan=True)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("n", [1, 1025, 8193])
def test_true_scalars_stay_scalars(engine, dtype, n):
    for item in (-np.inf, -0.0, 0.3):
        x = np.full(n + 1, item, dtype)
        for scalar in map(np.asarray, np.array(SPECIAL, dtype)):
            with np.errstate(all="ignore"):
                powers, clipped = np.power(x, scalar), clip(x, scalar, np.array(9, dtype))
            found = run(Operation.SCALAR_POWER, np.power, x[1:], scalar)
            assert_exact(found, powers[1:], any_nan=True)
            found = run(Operation.SCALAR_CLIP, clip, x[1:], scalar, np.array(9, dtype))
            assert_exact(found, clipped[1:])


def replace_loop(ufunc, address):
    """Do as mkl_umath does for float64, through NumPy's C API. Returns the old loop."""
    pointer, python = ctypes.c_void_p, ctypes.py_object
    unwrap = ctypes.PYFUNCTYPE(pointer, python, pointer)(("PyCapsule_GetPointer", ctypes.pythonapi))
    api = ctypes.cast(unwrap(np._core._multiarray_umath._UFUNC_API, None), ctypes.POINTER(pointer))
    replace = ctypes.PYFUNCTYPE(ctypes.c_int, python, pointer, pointer, pointer)(api[30])
    old, types = pointer(), (ctypes.c_int * 3)(*[np.dtype(float).num] * 3)
    assert replace(ufunc, address, types, ctypes.byref(old)) == 0
    return old


def follow_a_replaced_loop():
    x, y = np.arange(5000.0), np.ones(5000)
    assert cyops.sum(lazy(x) + y) == x.sum() + 5000
    subtract = replace_loop(np.subtract, None)
    replace_loop(np.subtract, subtract)
    add = replace_loop(np.add, subtract)
    total = cyops.sum(lazy(x) + y)
    replace_loop(np.add, add)
    assert total == x.sum() - 5000 == cyops.sum(lazy(x) + y) - 10_000


def test_a_loop_that_is_replaced_after_its_program_was_made():
    run_function(follow_a_replaced_loop)


RAISING_LOOP = """
extern void *PyExc_ZeroDivisionError;
int PyGILState_Ensure(void);
void PyGILState_Release(int), PyErr_SetString(void *, const char *);

void loop(char **arrays, const long *n, const long *strides, void *data) {
    if (((double *)arrays[0])[*n - 1] != 4999) return;
    int state = PyGILState_Ensure();
    PyErr_SetString(PyExc_ZeroDivisionError, "from the loop");
    PyGILState_Release(state);
}
"""


def raise_from_a_replaced_loop(library):
    x = np.arange(5000.0)
    replace_loop(np.hypot, ctypes.CDLL(library).loop)
    for threads in (1, 3):
        with _runtime.forced(threads=threads, tile_bytes=256), pytest.raises(ZeroDivisionError):
            cyops.sum(np.hypot(lazy(x), 1))


@needs_linux
@pytest.mark.skipif(not shutil.which("cc") or platform.machine() != "x86_64", reason="needs cc")
def test_an_error_of_a_replaced_loop_is_raised(tmp_path):
    library = str(tmp_path / "loop.so")
    command = ["cc", "-shared", "-fPIC", "-nostdlib", "-x", "c", "-", "-o", library]
    subprocess.run(command, input=RAISING_LOOP, text=True, check=True)
    run_function(raise_from_a_replaced_loop, library)
