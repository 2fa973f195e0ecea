"""Whole analyses of real data, each written for NumPy and then ported to cyops."""

from . import climate, covariances, mri, points, sensor, sky

JOBS = tuple(module.JOB for module in (sky, mri, points, sensor, climate, covariances))
