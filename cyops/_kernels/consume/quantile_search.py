"""Finds the quantiles of lanes that are too long to copy, in a few passes over each.

A sample gives a bracket of two keys around each quantile. One pass counts what lies below each
bracket and keeps what lies inside, and the answers are picked from that. If a bracket misses or
overflows, the counts still tell between which keys the rank lies. The next pass keeps all of
those, or if they are too many a random sample, which no order of the input can mislead.
"""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .quantile_sift import MAX_BRACKETS, Pass, quantiles_from, ranks_around

if TYPE_CHECKING:
    from ..._rules.spec import Array
    from ..produce.program import Source

# A bracket reaches this many standard errors to either side, so one in 2,000 misses.
_REACH = 3.5
# Keeping this share of the keys costs about as much as a bracket more, so closer ones are joined.
_CLOSE = 1 / 32
# A bracket may take this share of the memory. Picking from it needs as much again.
_BRACKET_SHARE = 1 / 4
# Two rounds shrink a range many times over. Only a lane that keeps changing uses them all up.
_MAX_ROUNDS = 32


class Bracket(NamedTuple):
    low: int
    high: int
    size: int  # the most keys that are expected strictly between the two


def search_lanes(
    source: Source, axes: tuple[int, ...], q: Array, averages: bool, omits_nan: bool, memory: int
) -> Array:
    """Return a row for each of the rising q, with a float64 for each lane."""
    lanes = _lanes(source, axes)
    return np.array([Search(lane, omits_nan, memory).quantiles(q, averages) for lane in lanes]).T


def _lanes(source: Source, axes: tuple[int, ...]) -> Iterator[Source]:
    shape = source.shape if isinstance(source, np.ndarray) else source[2]
    if len(axes) == len(shape):
        yield source
        return
    lane_shape = tuple(n for axis, n in enumerate(shape) if axis in axes)
    for index in np.ndindex(*(1 if axis in axes else n for axis, n in enumerate(shape))):
        key = tuple(slice(None) if axis in axes else i for axis, i in enumerate(index))
        if isinstance(source, np.ndarray):
            yield source[key]
        else:
            # A scalar must stay one, as NumPy's loops may round otherwise for it.
            parts = (
                x.reshape(()) if x.size == 1 else np.broadcast_to(x, shape)[key] for x in source[1]
            )
            yield source[0], tuple(parts), lane_shape


class Search:
    """The state of one lane's search, in `memory` bytes."""

    def __init__(self, lane: Source, omits_nan: bool, memory: int) -> None:
        self.lane, self.omits_nan = lane, omits_nan
        self.grid = Pass(lane, omits_nan)
        self.top, self.key_bytes = self.grid.top, self.grid.key_bytes
        self.capacity = memory // self.key_bytes
        self.most_kept = int(self.capacity * _BRACKET_SHARE)
        # This balances the cost of the sample against that of the keys in a bracket.
        self.n_samples = min(int(self.grid.size ** (2 / 3)), self.most_kept // 2)
        self.keys: dict[int, int] = {}  # by rank
        self.open_ranks: list[int] = []  # rising

    def quantiles(self, q: Array, averages: bool) -> list[float]:
        brackets = self.first_brackets(q)
        ranks: list[int] = []
        for _ in range(_MAX_ROUNDS):
            following: list[Bracket] = []
            low, n_passed = -self.top, 0
            for batch in self.batches(brackets):
                sifted = self.sift(batch)
                if sifted.n_tiles_with_nan or not sifted.count:
                    return [math.nan] * len(q)
                if not ranks:
                    count = sifted.count
                    self.open_ranks = ranks = ranks_around(q, count)
                for index, bracket in enumerate(batch):
                    n_below, n_low, n_between, n_high, _ = sifted.tally(index)
                    following += self.missed(low, bracket.low, n_passed, n_below)
                    following += self.settle(sifted, index, bracket)
                    low, n_passed = bracket.high, n_below + n_low + n_between + n_high
                del sifted  # frees its keys before the next pass takes its own
            brackets = following + self.missed(low, self.top, n_passed, count)
            self.open_ranks = [rank for rank in ranks if rank not in self.keys]
            if not self.open_ranks:
                keys = [self.keys[rank] for rank in ranks]
                return quantiles_from(q, averages, count, keys, self.key_bytes)
        return [math.nan] * len(q)

    def first_brackets(self, q: Array) -> list[Bracket]:
        """Bracket the quantiles from a grid of the items, which costs a small part of a pass."""
        grid, size = self.grid, self.grid.size
        del self.grid
        grid.thin_out(self.n_samples)
        rate = min(2 * self.n_samples / grid.size, 1)
        grid.add(-self.top, self.top, rate, min(grid.size, 2 * self.n_samples))
        grid.sift()
        whole = Bracket(-self.top, self.top, size)
        return self.narrow(grid, 0, whole, q.tolist(), size / grid.size / rate)

    def is_sampled(self, bracket: Bracket) -> bool:
        return bracket.size > self.most_kept

    def room(self, bracket: Bracket) -> int:
        return 2 * self.n_samples if self.is_sampled(bracket) else bracket.size

    def batches(self, brackets: list[Bracket]) -> Iterator[list[Bracket]]:
        """Group the brackets that fit the memory together."""
        batch: list[Bracket] = []
        for bracket in brackets:
            rooms = [self.room(member) for member in (*batch, bracket)]
            if len(rooms) > MAX_BRACKETS or sum(rooms) + max(rooms) > self.capacity:
                yield batch
                batch = []
            batch.append(bracket)
        yield batch

    def sift(self, batch: list[Bracket]) -> Pass:
        sifted = Pass(self.lane, self.omits_nan)
        for bracket in batch:
            rate = self.n_samples / bracket.size if self.is_sampled(bracket) else 1
            sifted.add(bracket.low, bracket.high, rate, self.room(bracket))
        sifted.sift()
        return sifted

    def wanted(self, start: int, stop: int) -> list[int]:
        ranks = self.open_ranks
        return ranks[bisect_left(ranks, start) : bisect_left(ranks, stop)]

    def missed(self, low: int, high: int, start: int, stop: int) -> list[Bracket]:
        """Return the gap that holds the ranks [start, stop), if any of those is wanted."""
        return [Bracket(low, high, stop - start)] if low < high and self.wanted(start, stop) else []

    def settle(self, sifted: Pass, index: int, bracket: Bracket) -> list[Bracket]:
        """Note the keys that a bracket has found. Return the brackets that it leaves to try."""
        n_below, n_low, n_between, n_high, n_kept = sifted.tally(index)
        start = n_below + n_low
        stop = start + n_between
        self.keys.update(dict.fromkeys(self.wanted(n_below, start), bracket.low))
        self.keys.update(dict.fromkeys(self.wanted(stop, stop + n_high), bracket.high))
        ranks = self.wanted(start, stop)
        if not self.is_sampled(bracket) and n_kept == n_between:
            keys = sifted.select(index, [rank - start for rank in ranks])
            self.keys.update(zip(ranks, keys, strict=True))
            return []
        if self.is_sampled(bracket) and n_kept and n_between > self.most_kept:
            shares = [(rank - start) / n_between for rank in ranks]
            return self.narrow(sifted, index, bracket, shares, n_between / n_kept)
        return self.missed(bracket.low, bracket.high, start, stop)

    def narrow(
        self, sifted: Pass, index: int, bracket: Bracket, shares: list[float], weight: float
    ) -> list[Bracket]:
        """Bracket some rising quantiles of a sample, whose keys each stand for `weight` keys."""
        *_, n = sifted.tally(index)
        # A stretch of k samples holds about k times the weight, and seldom more than this.
        slope, slack = 1.15 * weight, 32 * weight
        longest = max(int((self.most_kept - slack) / slope), n // 64, 1)
        stretches = [
            stretch
            for start, stop in _stretches(shares, n)
            for stretch in pairwise([*range(start, stop, longest), stop])
        ]
        places = sorted({place for stretch in stretches for place in stretch} - {-1, n})
        keys = dict(zip(places, sifted.select(index, places), strict=True))
        keys[-1], keys[n] = bracket.low, bracket.high
        brackets: list[Bracket] = []
        for start, stop in stretches:
            low, high = keys[start], keys[stop]
            if not brackets or high > brackets[-1].high:
                size = int(slope * (stop - start) + slack) if low < high else 0
                brackets.append(Bracket(low, high, size))
        return brackets


def _stretches(shares: list[float], n: int) -> list[tuple[int, int]]:
    """Return the places in a sorted sample, from -1 to n, between which its quantiles may lie."""
    stretches: list[tuple[int, int]] = []
    for share in shares:
        reach = _REACH * math.sqrt(n * share * (1 - share)) + _REACH**2
        start, stop = max(int(share * n - reach), -1), min(int(share * n + reach), n)
        if stretches and start - stretches[-1][1] <= n * _CLOSE:
            start = stretches.pop()[0]
        stretches.append((start, stop))
    return stretches
