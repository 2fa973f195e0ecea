"""Holds the leaves of the SIMD tier in use."""

from cpython.pycapsule cimport PyCapsule_GetPointer

from .system cimport cpu_runs_avx2, cpu_runs_avx512


def cpu_runs(str tier):
    """Whether this CPU and its operating system can run a tier that was built."""
    if tier == "avx2":
        return cpu_runs_avx2()
    if tier == "avx512":
        return cpu_runs_avx512()
    return True


def install(capsule):
    """Make every kernel use the leaves that a tier's module exports."""
    global leaves
    leaves = (<Leaves*>PyCapsule_GetPointer(capsule, "cyops.leaves"))[0]
