"""Random ingredients of a call: shapes, axes, arrays in any layout, and conditions."""

import math
import random

import numpy as np

from tests.support import arrays
from tests.support.differential import COMPARISONS, CONNECTIVES, PREDICATES

PYTHON_SCALARS = (True, 0, 1, -2, 127, 300, 2**31, 2**63 - 1, 0.1, -0.0, 7.5, 1e300, math.nan, 1j)
TIME_UNITS = {"M": ("Y", "M", "W", "D", "h", "s", "ns"), "m": ("W", "D", "h", "s", "ns")}
# The most elements that a case's arrays have, and how often each bound is drawn.
SIZE_WEIGHTS = {30: 300, 300: 500, 3000: 190, 30_000: 9, 400_000: 0.5}


class Draws:
    """All that it gives depends only on the seed and on the order of the calls."""

    def __init__(self, seed):
        # Python's generator is the faster at single choices, and NumPy's at filling arrays.
        self.random = random.Random(seed)
        self.rng = np.random.default_rng(self.random.getrandbits(64))
        [self.max_size] = self.random.choices([*SIZE_WEIGHTS], [*SIZE_WEIGHTS.values()])

    def pick(self, choices):
        return self.random.choice(choices)

    def chance(self, probability):
        return self.random.random() < probability

    def shape(self, min_ndim=0, max_ndim=5, max_size=None):
        room = max_size or self.max_size
        shape = []
        for _ in range(min(max(self.pick((0, 1, 1, 1, 2, 2, 2, 3, 3, 4, 5)), min_ndim), max_ndim)):
            if self.chance(0.015):
                extent = 0
            elif self.chance(0.3):
                extent = self.pick(arrays.SEAM_SIZES[1:])
            else:
                extent = round(room ** self.random.random())
            shape.append(min(extent, room))
            room //= max(shape[-1], 1)
        self.random.shuffle(shape)
        return tuple(shape)

    def broadcastable_to(self, shape):
        if self.chance(0.7):
            return shape
        trailing = shape[self.random.randint(0, len(shape)) :]
        return tuple(1 if self.chance(0.3) else extent for extent in trailing)

    def axis(self, ndim):
        return self.random.randrange(-ndim, ndim) if ndim and self.chance(0.7) else None

    def offset(self, shape):
        if self.chance(0.03):
            return self.pick((1, -1)) * self.pick((2**31, 2**63 - 1, 2**63, 2**70))
        if self.chance(0.5):
            return self.pick((0, 0, 1, -1))
        return self.random.randint(-max(shape[-2:]) - 1, shape[-1] + 1)

    def arranged(self, x):
        if self.chance(0.35):
            return x
        if self.chance(0.6):
            return arrays.arrange(x, self.pick([*arrays.LAYOUTS]))
        return arrays.restride(
            arrays.byte_swapped(x) if self.chance(0.15) else x,
            order=self.random.sample(range(x.ndim), x.ndim),
            steps={axis: self.pick((1, 1, 1, -1, 2, -2)) for axis in range(x.ndim)},
            row_gap=self.pick((0, 0, 1, 5)),
            offset=self.pick((0, 0, 0, 1, 16)),
        )

    def array(self, shape, dtype=None, special=True):
        dtype = self.pick(arrays.DTYPES) if dtype is None else dtype
        return self.arranged(arrays.draw(self.rng, shape, dtype, special=special))

    def hits(self, shape, dtype):
        density = self.pick((*arrays.DENSITIES, 1.5 / (math.prod(shape) + 1)))
        return self.arranged(arrays.hits(self.rng, shape, dtype, density))

    def promotable_pair(self, x_shape, y_shape):
        """Return two arrays that NumPy can bring to a common dtype."""
        dtype = self.pick(arrays.DTYPES)
        if self.chance(0.5):
            return self.array(x_shape, dtype), self.array(y_shape, dtype)
        if dtype.kind not in TIME_UNITS:
            other = self.pick(arrays.numbers_promotable_with(dtype))
            return self.array(x_shape, dtype), self.array(y_shape, other)
        return tuple(
            self.array(
                shape, f"{dtype.kind}8[{self.pick(TIME_UNITS[dtype.kind])}]", self.chance(0.5)
            )
            for shape in (x_shape, y_shape)
        )

    def comparison(self, shape):
        scalar = self.chance(0.6)
        x, other = self.promotable_pair(shape, () if scalar else self.broadcastable_to(shape))
        if scalar:
            weak = x.dtype.kind not in TIME_UNITS and self.chance(0.5)
            other = self.pick(PYTHON_SCALARS) if weak else other[()]
        compare = self.pick(COMPARISONS)
        if self.chance(0.2):
            return lambda lazy: compare(other, lazy(x))
        if self.chance(0.2):
            return lambda lazy: compare(lazy(x), lazy(other))
        return lambda lazy: compare(lazy(x), other)

    def expression(self, shape, depth=3):
        """Return a function that builds a condition of `shape` from a library's `lazy`."""
        if depth == 0 or self.chance(0.6):
            if self.chance(0.85):
                return self.comparison(shape)
            x, predicate = self.array(shape), self.pick(PREDICATES)
            return lambda lazy: predicate(lazy(x))
        first = self.expression(shape, depth - 1)
        if self.chance(0.25):
            return lambda lazy: ~first(lazy)
        connect = self.pick(CONNECTIVES)
        if self.chance(0.3):
            mask = self.hits(self.broadcastable_to(shape), bool)
            return lambda lazy: connect(mask, first(lazy))
        second = self.expression(self.broadcastable_to(shape), depth - 1)
        return lambda lazy: connect(first(lazy), second(lazy))

    def cond(self, shape, dtypes=arrays.DTYPES):
        if self.chance(0.4):
            return self.expression(shape)
        return self.hits(shape, bool if self.chance(0.3) else self.pick(dtypes))

    def matrices(self, dtypes=arrays.DTYPES, special=True):
        shape = self.shape(min_ndim=2)
        if self.chance(0.4):
            side = self.random.randint(1, 5)
            shape = (*self.shape(max_ndim=2, max_size=self.max_size // side**2 + 1), side, side)
        return self.array(shape, self.pick(dtypes), special)
