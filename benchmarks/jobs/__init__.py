"""Whole analyses of real data: each in NumPy, which is also timed under `fuse`, and ported."""

from ..functions.function import Function
from ..harness.results import Target
from . import climate, covariances, mri, points, sensor, sky

JOBS = [
    Function(name, module.original, module.load, Target(3), module.ported, data)
    for module, name, data in (
        (sky, "Sigma-clip a FITS image", "{} big-endian float32, and flags"),
        (mri, "Measure regions of an MRI scan", "{} {} in Fortran order, 16 labels"),
        (points, "Crop a point cloud", "{} points in 5 columns"),
        (sensor, "Check a sensor log", "{} times and float32 readings, with NaN"),
        (climate, "Map heat indices", "{} {}, and a land mask"),
        (covariances, "Band and prune matrices", "{} {}"),
    )
]
