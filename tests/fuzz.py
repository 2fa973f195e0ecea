"""A differential fuzzer: random calls on random engines, each checked against its oracle.

    python -m tests.fuzz --cases 1000000 [--seed S]

A case depends only on the seed and its own number, so any one can be replayed alone.
"""

import argparse
import math
import random
import secrets
import sys
import time
import traceback

import numpy as np

import cyops
from cyops import _runtime
from tests import arrays, differential
from tests.differential import COMPARISONS, CONNECTIVES, NAN_RULES, PREDICATES

TIERS = cyops.get_config()["simd_available"]
PYTHON_SCALARS = (True, 0, 1, -2, 127, 300, 2**31, 2**63 - 1, 0.1, -0.0, 7.5, 1e300, math.nan, 1j)
TIME_UNITS = {"M": ("Y", "M", "W", "D", "h", "s", "ns"), "m": ("W", "D", "h", "s", "ns")}
# The most elements that a case's arrays have, and how often each bound is drawn.
SIZE_WEIGHTS = {30: 300, 300: 500, 3000: 190, 30_000: 9, 400_000: 0.5}
SECONDS_BETWEEN_REPORTS = 10


class Case:
    """One valid call, `name(*args, **kwargs)`, and the `engine` settings to run it under."""

    def __init__(self, seed, number):
        # Python's generator is the faster at single choices, and NumPy's at filling arrays.
        self._random = random.Random(f"{seed}/{number}")
        self._rng = np.random.default_rng(self._random.getrandbits(64))
        [self._max_size] = self._random.choices([*SIZE_WEIGHTS], [*SIZE_WEIGHTS.values()])
        self.engine = {
            "simd": self._pick(TIERS),
            "threads": self._pick((1, 1, 1, 1, None, 2, 3, 5)),
            "tile_bytes": self._pick((None, None, 64, 128, 256, 1024, 4096)),
        }
        self.name = self._pick(differential.OPS)
        self.args, self.kwargs = getattr(self, f"_{self.name}")()

    def run(self):
        """Raise if the op and its oracle disagree."""
        name, args, kwargs = self.name, self.args, self.kwargs
        takes_out = name in differential.DIAGONAL_OPS or (name == "where" and len(args) == 3)
        with _runtime.forced(**self.engine), np.errstate(all="ignore"):
            if not takes_out or self._chance(0.5):
                differential.check(name, *args, **kwargs)
            elif self._chance(0.5) and (out := self._overlapping_out()) is not None:
                differential.check(name, *args, out=out, **kwargs)
            else:
                layout = self._pick([*arrays.WRITEABLE_LAYOUTS])
                differential.check_into(layout, name, *args, **kwargs)

    def _overlapping_out(self):
        result = differential.expect(self.name, *self.args, **self.kwargs)
        for x in self.args:
            is_writeable = isinstance(x, np.ndarray) and x.flags.writeable
            if is_writeable and (x.shape, x.dtype) == (result.shape, result.dtype):
                return x[::-1] if x.ndim and self._chance(0.3) else x
        return None

    # Ingredients

    def _pick(self, choices):
        return self._random.choice(choices)

    def _chance(self, probability):
        return self._random.random() < probability

    def _shape(self, min_ndim=0, max_ndim=5, max_size=None):
        room = max_size or self._max_size
        shape = []
        for _ in range(min(max(self._pick((0, 1, 1, 1, 2, 2, 2, 3, 3, 4, 5)), min_ndim), max_ndim)):
            if self._chance(0.015):
                extent = 0
            elif self._chance(0.3):
                extent = self._pick(arrays.SEAM_SIZES[1:])
            else:
                extent = round(room ** self._random.random())
            shape.append(min(extent, room))
            room //= max(shape[-1], 1)
        self._random.shuffle(shape)
        return tuple(shape)

    def _broadcastable_to(self, shape):
        if self._chance(0.7):
            return shape
        trailing = shape[self._random.randint(0, len(shape)) :]
        return tuple(1 if self._chance(0.3) else extent for extent in trailing)

    def _axis(self, ndim):
        return self._random.randrange(-ndim, ndim) if ndim and self._chance(0.7) else None

    def _offset(self, shape):
        if self._chance(0.03):
            return self._pick((1, -1)) * self._pick((2**31, 2**63 - 1, 2**63, 2**70))
        if self._chance(0.5):
            return self._pick((0, 0, 1, -1))
        return self._random.randint(-max(shape[-2:]) - 1, shape[-1] + 1)

    def _arranged(self, x):
        if self._chance(0.35):
            return x
        if self._chance(0.6):
            return arrays.arrange(x, self._pick([*arrays.LAYOUTS]))
        return arrays.restride(
            arrays.byte_swapped(x) if self._chance(0.15) else x,
            order=self._random.sample(range(x.ndim), x.ndim),
            steps={axis: self._pick((1, 1, 1, -1, 2, -2)) for axis in range(x.ndim)},
            row_gap=self._pick((0, 0, 1, 5)),
            offset=self._pick((0, 0, 0, 1, 16)),
        )

    def _array(self, shape, dtype=None, special=True):
        dtype = self._pick(arrays.DTYPES) if dtype is None else dtype
        return self._arranged(arrays.draw(self._rng, shape, dtype, special=special))

    def _hits(self, shape, dtype):
        density = self._pick((*arrays.DENSITIES, 1.5 / (math.prod(shape) + 1)))
        return self._arranged(arrays.hits(self._rng, shape, dtype, density))

    def _promotable_pair(self, x_shape, y_shape):
        """Return two arrays that NumPy can bring to a common dtype."""
        dtype = self._pick(arrays.DTYPES)
        if self._chance(0.5):
            return self._array(x_shape, dtype), self._array(y_shape, dtype)
        if dtype.kind not in TIME_UNITS:
            other = self._pick(arrays.numbers_promotable_with(dtype))
            return self._array(x_shape, dtype), self._array(y_shape, other)
        # Modest values, as NumPy leaves it open what happens when a change of unit overflows.
        return tuple(
            self._array(shape, f"{dtype.kind}8[{self._pick(TIME_UNITS[dtype.kind])}]", False)
            for shape in (x_shape, y_shape)
        )

    def _comparison(self, shape):
        scalar = self._chance(0.6)
        x, other = self._promotable_pair(shape, () if scalar else self._broadcastable_to(shape))
        if scalar:
            weak = x.dtype.kind not in TIME_UNITS and self._chance(0.5)
            other = self._pick(PYTHON_SCALARS) if weak else other[()]
        compare = self._pick(COMPARISONS)
        if self._chance(0.2):
            return lambda lazy: compare(other, lazy(x))
        if self._chance(0.2):
            return lambda lazy: compare(lazy(x), lazy(other))
        return lambda lazy: compare(lazy(x), other)

    def _expression(self, shape, depth=3):
        """Return a function that builds a condition of `shape` from a library's `lazy`."""
        if depth == 0 or self._chance(0.6):
            if self._chance(0.85):
                return self._comparison(shape)
            x, predicate = self._array(shape), self._pick(PREDICATES)
            return lambda lazy: predicate(lazy(x))
        first = self._expression(shape, depth - 1)
        if self._chance(0.25):
            return lambda lazy: ~first(lazy)
        connect = self._pick(CONNECTIVES)
        if self._chance(0.3):
            mask = self._hits(self._broadcastable_to(shape), bool)
            return lambda lazy: connect(mask, first(lazy))
        second = self._expression(self._broadcastable_to(shape), depth - 1)
        return lambda lazy: connect(first(lazy), second(lazy))

    def _cond(self, shape, dtypes=arrays.DTYPES):
        if self._chance(0.4):
            return self._expression(shape)
        return self._hits(shape, bool if self._chance(0.3) else self._pick(dtypes))

    def _matrices(self, dtypes=arrays.DTYPES, special=True):
        shape = self._shape(min_ndim=2)
        if self._chance(0.4):
            side = self._random.randint(1, 5)
            shape = (*self._shape(max_ndim=2, max_size=self._max_size // side**2 + 1), side, side)
        return self._array(shape, self._pick(dtypes), special)

    # One method per op, giving its positional and keyword arguments

    def _argwhere(self, min_ndim=0):
        shape = self._shape(min_ndim)
        size, options = math.prod(shape), {}
        if self._chance(0.4):
            largest = max((size, *shape))
            options["dtype"] = self._pick(
                [t for t in arrays.INTEGERS if np.iinfo(t).max >= largest]
            )
        if self._chance(0.3):
            options["limit"] = int((size + 2) ** self._random.random()) - self._pick((0, 1))
        return (self._cond(shape),), options

    _flatnonzero = _argwhere

    def _nonzero(self):
        return self._argwhere(min_ndim=1)

    def _count_nonzero(self):
        shape = self._shape(min_ndim=1)
        axis = self._axis(len(shape))
        if self._chance(0.4):
            axis = tuple(
                self._random.sample(range(len(shape)), self._random.randint(0, len(shape)))
            )
        return (self._cond(shape), axis), {"keepdims": self._chance(0.3)}

    def _find_first(self):
        shape = self._shape()
        return (self._cond(shape), self._axis(len(shape))), {}

    _find_last = _find_first

    def _bounding_box(self):
        return (self._cond(self._shape()),), {}

    def _boolean_mask(self):
        shape = self._shape(min_ndim=1)
        axis = 0 if self._chance(0.5) else self._random.randrange(len(shape))
        covered = shape[axis : self._random.randint(axis + 1, len(shape))]
        return (self._array(shape), self._cond(covered, [bool]), axis), {}

    def _where(self):
        if self._chance(0.1):
            return self._bounding_box()
        shape = self._shape()
        cond_shape, *arm_shapes = (self._broadcastable_to(shape) for _ in range(3))
        arms = list(self._promotable_pair(*arm_shapes))
        if arms[0].dtype.kind not in TIME_UNITS and self._chance(0.25):
            arms[self._pick((0, 1))] = self._pick((True, 0, 100, 0.1, math.nan, 1j))
        return (self._cond(cond_shape), *arms), {}

    def _is_non_decreasing(self, descending=False):
        shape, dtype = self._shape(), self._pick(arrays.ORDERED)
        axis = self._axis(len(shape))
        x = arrays.ascending(self._rng, shape, dtype, axis, ties=self._chance(0.4))
        if descending and shape:
            x = np.flip(x, axis).copy()
        if x.size:
            flaws = self._pick((0, 1, 1, 3, x.size // 20))
            places = self._rng.integers(x.size, size=flaws)
            use_nan = arrays.has_nan(dtype) and self._chance(0.4)
            values = arrays.nan_of(dtype) if use_nan else arrays.draw(self._rng, flaws, dtype)
            x.ravel()[places] = values
        return (self._arranged(x), axis), {"nan": self._pick(NAN_RULES)}

    _is_strictly_increasing = _is_non_decreasing

    def _is_sorted(self):
        descending = self._chance(0.5)
        args, options = self._is_non_decreasing(descending)
        return args, {**options, "strict": self._chance(0.5), "descending": descending}

    _first_unsorted = _is_sorted

    def _trace(self):
        x = self._matrices(arrays.SUMMABLE, special=self._chance(0.3))
        axis1, axis2 = self._random.sample(range(x.ndim), 2) if self._chance(0.3) else (-2, -1)
        return (x, self._offset(x.shape)), {"axis1": axis1, "axis2": axis2}

    def _half_shape(self, min_ndim):
        return self._shape(min_ndim, max_ndim=3, max_size=2 * math.isqrt(self._max_size))

    def _diag(self):
        return (self._array(self._half_shape(min_ndim=0)),), {}

    def _diag_part(self):
        return (self._array(self._half_shape(min_ndim=1) * 2),), {}

    def _matrix_diag(self):
        v = self._array(self._half_shape(min_ndim=1))
        return (v, self._pick((0, 0, 0, 1, -1, 2, -9))), {}

    def _matrix_diag_part(self):
        x = self._matrices()
        return (x, self._offset(x.shape)), {}

    def _matrix_set_diag(self):
        (x, offset), _ = self._matrix_diag_part()
        diagonal = differential.expect("matrix_diag_part", x, offset)
        dtype = diagonal.dtype
        if dtype in arrays.NUMBERS and self._chance(0.3):
            dtype = self._pick([t for t in arrays.NUMBERS if np.can_cast(t, dtype)])
        return (x, self._array(self._broadcastable_to(diagonal.shape), dtype), offset), {}

    def _matrix_band_part(self):
        x = self._matrices()
        return (x, self._offset(x.shape), self._offset(x.shape)), {}

    def _triu(self):
        x = self._array(self._half_shape(min_ndim=1)[:1]) if self._chance(0.1) else self._matrices()
        return (x, self._offset(x.shape)), {}

    _tril = _triu


def run(seed, numbers):
    """Run the numbered cases up to the first failure, and tell whether all of them passed."""
    print(f"seed {seed}; tiers {', '.join(TIERS)}", flush=True)
    started = reported = time.monotonic()
    for done, number in enumerate(numbers, start=1):
        try:
            Case(seed, number).run()
        except Exception:
            traceback.print_exc(file=sys.stdout)
            print(f"case {number} failed under {Case(seed, number).engine}; replay it with")
            print(f"    python -m tests.fuzz --seed {seed} --first {number} --cases 1")
            return False
        if (now := time.monotonic()) - reported > SECONDS_BETWEEN_REPORTS:
            reported = now
            print(f"{done:,} of {len(numbers):,} cases, {now - started:.0f} s", flush=True)
    print(f"{len(numbers):,} cases passed in {time.monotonic() - started:.0f} s with seed {seed}")
    return True


def main(argv=None):
    parser = argparse.ArgumentParser("python -m tests.fuzz", description=__doc__.splitlines()[0])
    parser.add_argument("--cases", type=int, default=10_000, help="how many cases to run")
    parser.add_argument("--seed", type=int, default=secrets.randbits(32), help="default: random")
    parser.add_argument("--first", type=int, default=0, help="the number of the first case")
    options = parser.parse_args(argv)
    return 0 if run(options.seed, range(options.first, options.first + options.cases)) else 1


if __name__ == "__main__":
    sys.exit(main())
