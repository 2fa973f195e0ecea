"""Code on which putting a computation off could cost more than it saves."""

import numpy as np

from ..harness.results import Target
from .function import Array, Functions

FUNCTIONS = Functions(target=Target(0.8), spare_arrays=3)
on = FUNCTIONS.on


@on(lambda d: [d.uniform(2_000_000, dtype="f8")])
def costly_result_used_20_times(x: Array) -> list:
    y = np.exp(np.sin(x)) * np.log1p(x)
    return [np.count_nonzero(y > k / 20) for k in range(20)]


@on(lambda d: [x := d.normal(2_000_000, dtype="f8"), d.rng.integers(0, len(x), (50, 1000))])
def gathers_from_a_result(x: Array, samples: Array) -> list:
    y = np.sqrt(np.exp(x) + 1)
    return [y[rows].mean() + y[rows[0]] for rows in samples]


@on(lambda d: [d.uniform(1000, 1000)])
def running_average(scene: Array) -> Array:
    average = np.zeros_like(scene)
    for step in range(60):
        frame = np.roll(scene, step, axis=0)
        average = 0.9 * average + 0.1 * frame
    return average


@on(lambda d: [d.uniform(2_000_000)])
def iterated_smoothing(x: Array) -> Array:
    for _ in range(30):
        x = 0.25 * x[:-2] + 0.5 * x[1:-1] + 0.25 * x[2:]
    return x


@on(lambda d: [d.uniform(2048, 2048) < 0.999])
def iterated_erosion(m: Array) -> Array:
    for _ in range(15):
        m = m[1:-1, 1:-1] & m[:-2, 1:-1] & m[2:, 1:-1] & m[1:-1, :-2] & m[1:-1, 2:]
    return m


@on(lambda d: [d.uniform(700, 700, low=-2, dtype="f8") + 1j * d.uniform(700, 700)])
def escape_time(c: Array) -> Array:
    z = np.zeros_like(c)
    steps = np.zeros(c.shape, np.int32)
    for _ in range(30):
        inside = np.abs(z) <= 2
        z[inside] = z[inside] ** 2 + c[inside]
        steps += inside
    return steps


@on(lambda d: [d.normal(200_000, 4, dtype="f8")])
def k_means(points: Array) -> Array:
    centres = points[:8]
    for _ in range(4):
        nearest = ((points[:, None] - centres) ** 2).sum(axis=2).argmin(axis=1)
        centres = np.array([points[nearest == k].mean(axis=0) for k in range(8)])
    return centres


@on(lambda d: [d.normal(2000, 2000, mean=1)])
def loop_over_rows(table: Array) -> Array:
    scaled = np.abs(table) / table.max()
    out = np.empty(len(table))
    for i in range(len(table)):
        row = scaled[i]
        out[i] = row[row > 0.1].sum()
    return out
