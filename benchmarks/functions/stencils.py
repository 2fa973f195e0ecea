"""Time-stepping stencils, which write the inside of a grid at each step."""

from ..harness.results import Target
from .function import Array, Functions

FUNCTIONS = Functions(target=Target(3))
on = FUNCTIONS.on


@on(lambda d: [d.uniform(550, 550, dtype="f8") for _ in "ab"], writes=["a", "b"])
def jacobi(a: Array, b: Array) -> None:
    for _ in range(20):
        b[1:-1, 1:-1] = 0.25 * (a[:-2, 1:-1] + a[2:, 1:-1] + a[1:-1, :-2] + a[1:-1, 2:])
        a, b = b, a


@on(lambda d: [d.uniform(1000, 1000, dtype="f8")], writes=["u"])
def heat_in_place(u: Array) -> None:
    for _ in range(10):
        around = u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]
        u[1:-1, 1:-1] = u[1:-1, 1:-1] + 0.2 * (around - 4 * u[1:-1, 1:-1])


@on(lambda d: [d.uniform(2048, 2048, high=n) for n in (1, 1, 0.2)], writes=["u", "old"])
def waves(u: Array, old: Array, c: Array) -> None:
    for _ in range(6):
        curve = u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:] - 4 * u[1:-1, 1:-1]
        old[1:-1, 1:-1] = 2 * u[1:-1, 1:-1] - old[1:-1, 1:-1] + c[1:-1, 1:-1] * curve
        u, old = old, u


@on(lambda d: [d.uniform(128, 128, 128) for _ in "ab"], writes=["a", "b"])
def diffusion_in_3d(a: Array, b: Array) -> None:
    i = slice(1, -1)
    for _ in range(8):
        around = (
            a[:-2, i, i] + a[2:, i, i] + a[i, :-2, i] + a[i, 2:, i] + a[i, i, :-2] + a[i, i, 2:]
        )
        b[i, i, i] = 0.4 * a[i, i, i] + 0.1 * around
        a, b = b, a
