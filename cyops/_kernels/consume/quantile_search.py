"""Finds the quantiles of lanes that are too long to copy, in a few passes over each.

A sample gives a bracket of two numbers around each quantile. One pass counts what lies below each
bracket and keeps what lies inside, and the answers are picked from that. If a bracket misses or
overflows, the counts still tell between which numbers the rank lies. The next pass keeps all of
those, or if they are too many a random sample, which no order of the input can mislead.
"""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .quantile_sift import MAX_BRACKETS, Sift

if TYPE_CHECKING:
    from types import EllipsisType

    from ..types import Array, Shape, Source

# A bracket reaches this many standard errors to either side, so one in 2,000 misses.
_REACH = 3.5
# Keeping this share of a lane costs about as much as a bracket more, so closer ones are joined.
_CLOSE = 1 / 32
# Two rounds shrink a range many times over. Only a lane that keeps changing uses them all up.
_MAX_ROUNDS = 32
_CACHE_LINE = 64

CHANGED_INPUT = "the input changed while its quantiles were being found; pass a copy of it"


class Query(NamedTuple):
    q: list[float]  # rising
    interpolate: Callable[[float, float, float], float]  # two numbers, and the share of the way
    omits_nan: bool


class Bracket(NamedTuple):
    low: float
    high: float
    size: int  # the most numbers that are expected strictly between the two


def search_lanes(source: Source, axes: tuple[int, ...], query: Query, memory: int) -> Array:
    """Return a float64 for each lane and each q, in that order."""
    source, shape, axes = _squeezed(source, axes)
    kept = [axis for axis in range(len(shape)) if axis not in axes]
    answers = np.empty([*(shape[axis] for axis in kept), len(query.q)])
    if not kept:
        answers[...] = _search_group(_part(source, axes, (None,)), query, memory)[0]
        return answers
    across, step = _sharing_lines(source, kept, axes)
    others = [axis for axis in kept if axis != across]
    in_order = np.moveaxis(answers, kept.index(across), -2)
    for index in np.ndindex(*(shape[axis] for axis in others)):
        for start in range(0, shape[across], step):
            key = (*index, slice(start, start + step))
            group = _part(source, (*others, across, *axes), key)
            in_order[key] = _search_group(group, query, memory)
    return answers


def sorted_lanes(source: Source, axes: tuple[int, ...], omits_nan: bool) -> Iterator[Array]:
    """Yield the selected numbers of each lane in order, or none if a NaN decides its answers."""
    source, shape, axes = _squeezed(source, axes)
    kept = [axis for axis in range(len(shape)) if axis not in axes]
    for index in np.ndindex(*(shape[axis] for axis in kept)):
        lane = Sift(_part(source, (*kept, *axes), (*index, None, ..., *[None] * (not axes))))
        lane.add(0, -math.inf, math.inf, 1, lane.length)
        lane.sift(selects=False)
        _, n_low, _, n_high, n_kept = lane.tally(0, 0)
        numbers = lane.numbers[: n_kept + n_low + n_high]
        numbers[n_kept : n_kept + n_low], numbers[n_kept + n_low :] = -math.inf, math.inf
        numbers = numbers if omits_nan or not lane.census(0)[1] else numbers[:0]
        numbers.sort()
        yield numbers


def _squeezed(source: Source, axes: tuple[int, ...]) -> tuple[Source, Shape, tuple[int, ...]]:
    """Drop the axes of length 1, which leaves room for one more within NumPy's limit."""
    shape = source.shape if isinstance(source, np.ndarray) else source[2]
    long = [axis for axis, n in enumerate(shape) if n > 1]
    if len(long) < len(shape):
        key = tuple(slice(None) if n > 1 else 0 for n in shape)
        source = _part(source, tuple(range(len(shape))), key)
    lanes = tuple(long.index(axis) for axis in axes if axis in long)
    return source, tuple(shape[axis] for axis in long), lanes


def _sharing_lines(source: Source, kept: list[int], axes: tuple[int, ...]) -> tuple[int, int]:
    """An axis, and how many lanes along it share their cache lines and so had best share a pass."""
    if not isinstance(source, np.ndarray):
        source = np.broadcast_to(max(source[1], key=lambda x: x.nbytes), source[2])
    strides = [
        abs(stride) if stride and n > 1 else math.inf
        for stride, n in zip(source.strides, source.shape, strict=True)
    ]
    across = min(kept, key=strides.__getitem__)
    if strides[across] >= min(strides[axis] for axis in axes):
        return across, 1
    return across, max(_CACHE_LINE // max(int(strides[across]), 4), 1)


def _part(
    source: Source, order: tuple[int, ...], key: tuple[int | slice | EllipsisType | None, ...]
) -> Source:
    """A source with its axes in another order, and then indexed."""
    if isinstance(source, np.ndarray):
        return np.asarray(source.transpose(order)[key])
    program, operands, shape = source
    parts = [np.broadcast_to(x, shape).transpose(order)[key] for x in operands]
    # A scalar must stay one, as it may be an exponent.
    kept = (x.reshape(()) if x.size == 1 else part for x, part in zip(operands, parts, strict=True))
    return program, tuple(kept), parts[0].shape


def _search_group(source: Source, query: Query, memory: int) -> list[list[float]]:
    """Search the lanes along the first axis, with all their passes shared."""
    sifted = Sift(source)
    # A pass also needs room to pick from its largest bracket.
    share = memory // sifted.width // (sifted.n_lanes + 3)
    searches = [Search(lane, sifted.length, query, share) for lane in range(sifted.n_lanes)]
    sifted.thin_out(searches[0].n_samples)
    for search in searches:
        search.ask_for_sample(sifted)
    sifted.sift()
    for search in searches:
        search.learn_from_sample(sifted)
    while unfinished := [search for search in searches if search.untried]:
        sifted = Sift(source)
        for search in unfinished:
            search.ask(sifted)
        sifted.sift()
        for search in unfinished:
            search.learn(sifted)
    return [search.answers for search in searches]


class Search:
    """One lane's search. A round tries some rising brackets, in as many passes as memory needs."""

    def __init__(self, lane: int, length: int, query: Query, most_kept: int) -> None:
        self.lane, self.length, self.query = lane, length, query
        self.most_kept = most_kept  # by one bracket
        # This balances the cost of the sample against that of the numbers in a bracket.
        self.n_samples = min(int(length ** (2 / 3)), most_kept // 2)
        self.answers = [math.nan] * len(query.q)
        self.count = self.n_rounds = 0
        self.found: dict[int, float] = {}  # by rank
        self.open_ranks: list[int] = []  # rising
        self.untried: list[Bracket] = []
        self.asked: list[Bracket] = []
        self.following: list[Bracket] = []  # for the next round
        self.reached, self.n_passed = -math.inf, 0  # how far this round has come

    def ask_for_sample(self, grid: Sift) -> None:
        room = min(grid.length, 2 * self.n_samples)
        grid.add(self.lane, -math.inf, math.inf, room / grid.length, room)

    def learn_from_sample(self, grid: Sift) -> None:
        if self.has_nan(grid):
            return
        # Infinities are counted and not kept, so each q becomes a share of the finite numbers.
        _, n_low, n_finite, n_high, _ = grid.tally(self.lane, 0)
        places = (q * (n_low + n_finite + n_high) - n_low for q in self.query.q)
        shares = [min(max(place / max(n_finite, 1), 0), 1) for place in places]
        weight = self.length / min(grid.length, 2 * self.n_samples)
        whole = Bracket(-math.inf, math.inf, self.length)
        self.untried = self.narrow(grid, 0, whole, shares, weight)

    def has_nan(self, sifted: Sift) -> bool:
        return sifted.census(self.lane)[1] > 0 and not self.query.omits_nan

    def is_sampled(self, bracket: Bracket) -> bool:
        return bracket.size > self.most_kept

    def ask(self, sifted: Sift) -> None:
        """Give a pass as many of the untried brackets as fit the memory."""
        self.asked, n_free = [], self.most_kept + 2 * self.most_kept // sifted.n_lanes
        for bracket in self.untried[:MAX_BRACKETS]:
            rate, room = 1.0, bracket.size
            if self.is_sampled(bracket):
                rate, room = self.n_samples / bracket.size, 2 * self.n_samples
            if (n_free := n_free - room) < 0:
                break
            sifted.add(self.lane, bracket.low, bracket.high, rate, room)
            self.asked.append(bracket)
        del self.untried[: len(self.asked)]

    def learn(self, sifted: Sift) -> None:
        count, _ = sifted.census(self.lane)
        if self.has_nan(sifted) or not count:
            self.untried = []
            return
        if not self.count:
            self.count = count
            self.open_ranks = sorted({rank for *ranks, _ in self.places() for rank in ranks})
        for index, bracket in enumerate(self.asked):
            self.settle(sifted, index, bracket)
        if not self.untried:
            self.end_round()

    def places(self) -> list[tuple[int, int, float]]:
        """For each q, the ranks on both sides of it and how far it lies from the first."""
        places = [q * (self.count - 1) for q in self.query.q]
        return [(math.floor(place), math.ceil(place), place % 1) for place in places]

    def end_round(self) -> None:
        self.note_gap(self.reached, math.inf, self.n_passed, self.count)
        self.open_ranks = [rank for rank in self.open_ranks if rank not in self.found]
        self.n_rounds += 1
        if not self.open_ranks:
            # Passes over a lane that is being rewritten may have found them out of order.
            found = dict(zip(sorted(self.found), sorted(self.found.values()), strict=True))
            self.answers = [
                self.query.interpolate(found[low], found[high], share)
                for low, high, share in self.places()
            ]
        elif self.following and self.n_rounds < _MAX_ROUNDS:
            self.untried, self.following = self.following, []
            self.reached, self.n_passed = -math.inf, 0
        else:
            raise RuntimeError(CHANGED_INPUT)

    def wanted(self, start: int, stop: int) -> list[int]:
        ranks = self.open_ranks
        return ranks[bisect_left(ranks, start) : bisect_left(ranks, stop)]

    def note_gap(self, low: float, high: float, start: int, stop: int) -> None:
        """Leave the ranks [start, stop) to the next round, if any of them is wanted."""
        if low < high and self.wanted(start, stop):
            self.following.append(Bracket(low, high, stop - start))

    def settle(self, sifted: Sift, index: int, bracket: Bracket) -> None:
        """Note the numbers that a bracket has found, and the brackets that it leaves to try."""
        n_below, n_low, n_between, n_high, n_kept = sifted.tally(self.lane, index)
        start = n_below + n_low
        stop = start + n_between
        self.note_gap(self.reached, bracket.low, self.n_passed, n_below)
        self.reached, self.n_passed = bracket.high, stop + n_high
        self.found.update(dict.fromkeys(self.wanted(n_below, start), bracket.low))
        self.found.update(dict.fromkeys(self.wanted(stop, stop + n_high), bracket.high))
        ranks = self.wanted(start, stop)
        if not self.is_sampled(bracket) and n_kept == n_between:
            numbers = sifted.select(self.lane, index, [rank - start for rank in ranks])
            self.found.update(zip(ranks, numbers, strict=True))
        elif self.is_sampled(bracket) and n_kept and n_between > self.most_kept:
            shares = [(rank - start) / n_between for rank in ranks]
            self.following += self.narrow(sifted, index, bracket, shares, n_between / n_kept)
        else:
            self.note_gap(bracket.low, bracket.high, start, stop)

    def narrow(
        self, sifted: Sift, index: int, bracket: Bracket, shares: list[float], weight: float
    ) -> list[Bracket]:
        """Bracket some rising quantiles of a sample, whose items each stand for `weight` items."""
        *_, n = sifted.tally(self.lane, index)
        # A stretch of k samples holds about k times the weight, and seldom more than this.
        slope, slack = 1.15 * weight, 32 * weight
        longest = max(int((self.most_kept - slack) / slope), n // 64, 1)
        stretches = [
            stretch
            for start, stop in _stretches(shares, n)
            for stretch in pairwise([*range(start, stop, longest), stop])
        ]
        places = sorted({place for stretch in stretches for place in stretch} - {-1, n})
        ends = dict(zip(places, sifted.select(self.lane, index, places), strict=True))
        ends[-1], ends[n] = bracket.low, bracket.high
        brackets: list[Bracket] = []
        for start, stop in stretches:
            low, high = ends[start], ends[stop]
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
