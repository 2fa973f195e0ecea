"""A differential fuzzer: random calls on random engines, each checked against its oracle.

    python -m tests.fuzz --cases 1000000 [--seed S]

A case depends only on the seed and its own number, so any one can be replayed alone.

Each family of ops has a module with `CASES`, which maps an op's name to a function that takes
`Draws` and gives a valid call's positional and keyword arguments. A module may also have `check`,
to use in place of `differential.check`, and must if its names are not those of ops.
"""

import argparse
import contextlib
import inspect
import secrets
import sys
import time
import traceback

import numpy as np

import cyops
from tests.fuzz import (
    counting,
    diagonals,
    expressions,
    following,
    fused,
    labels,
    masks,
    numpy_functions,
    order,
    quantiles,
    reductions,
    runs,
)
from tests.fuzz.draws import Draws
from tests.support import arrays, differential, oracles
from tests.support.engines import running_on

FAMILIES = [
    counting,
    diagonals,
    expressions,
    following,
    fused,
    labels,
    masks,
    numpy_functions,
    order,
    quantiles,
    reductions,
    runs,
]
KINDS_OF_CASE = [(family, name) for family in FAMILIES for name in family.CASES]
TIERS = cyops.get_config()["simd_available"]
SECONDS_BETWEEN_REPORTS = 10


class Case:
    """One valid call, `name(*args, **kwargs)`, and the `engine` settings to run it under."""

    draws = Draws

    def __init__(self, seed, number):
        self._draw = draw = self.draws(f"{seed}/{number}")
        self.engine = {
            "simd": draw.pick(TIERS),
            "threads": draw.pick((1, 1, 1, 1, None, 2, 3, 5)),
            "tile_bytes": draw.pick((None, None, 64, 128, 256, 1024, 4096)),
            "streams": (1, 4)[number % 2],
        }
        family, self.name = draw.pick(KINDS_OF_CASE)
        self._check = getattr(family, "check", differential.check)
        self.args, self.kwargs = family.CASES[self.name](draw)

    def run(self):
        """Raise if the op and its oracle disagree. A time that does not fit must fail in both."""
        try:
            self._compare()
        except OverflowError:
            with running_on(**self.engine):
                if not (self._overflows(oracles) and self._overflows(cyops)):
                    raise

    def _overflows(self, library):
        with contextlib.suppress(OverflowError), np.errstate(all="ignore"):
            differential.call(library, self.name, *self.args, **self.kwargs)
            return False
        return True

    def _compare(self):
        name, args, kwargs = self.name, self.args, self.kwargs
        op = getattr(cyops, name, None)
        takes_out = op is not None and "out" in inspect.signature(op).parameters
        takes_out &= name != "where" or len(args) == 3
        with running_on(**self.engine), np.errstate(all="ignore"):
            if not takes_out or self._draw.chance(0.5):
                self._check(name, *args, **kwargs)
            elif self._draw.chance(0.5) and (out := self._overlapping_out()) is not None:
                differential.check(name, *args, out=out, **kwargs)
            else:
                layout = self._draw.pick([*arrays.WRITEABLE_LAYOUTS])
                differential.check_into(layout, name, *args, **kwargs)

    def _overlapping_out(self):
        result = differential.expect(self.name, *self.args, **self.kwargs)
        for x in self.args:
            is_writeable = isinstance(x, np.ndarray) and x.flags.writeable
            if is_writeable and (x.shape, x.dtype) == (result.shape, result.dtype):
                return x[::-1] if x.ndim and self._draw.chance(0.3) else x
        return None


def calls_of_ops(seed, count):
    """Those among the first cases that call an op by its own name."""
    cases = (Case(seed, number) for number in range(count))
    return (case for case in cases if hasattr(cyops, case.name))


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
