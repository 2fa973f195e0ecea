"""Input shapes that give an op about `size` elements of work."""

import math

Shape = tuple[int, ...]

_MATRIX_ORDER = 8


def in_words(shape: Shape) -> str:
    return " x ".join(f"{extent:,}" for extent in shape)


def line(size: int) -> Shape:
    return (size,)


def square(size: int) -> Shape:
    return (math.isqrt(size),) * 2


def cube(size: int) -> Shape:
    return (round(size ** (1 / 3)),) * 3


def matrices(size: int, order: int = _MATRIX_ORDER) -> Shape:
    order = min(order, math.isqrt(size))
    return (size // order**2, order, order)


def diagonal(size: int) -> Shape:
    """The diagonal of `square`, for an op whose result is the large array."""
    return square(size)[:-1]


def diagonals(size: int, order: int = _MATRIX_ORDER) -> Shape:
    """The diagonals of `matrices`, for an op whose result is the large array."""
    return matrices(size, order)[:-1]
