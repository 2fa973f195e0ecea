"""Timing several sides in turn, so that none gains from its place or suffers from another."""

import contextlib
import math
import statistics
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

Stopwatch = Callable[[int], float]
"""Makes that many calls and returns the seconds that they took together."""

_THREADS = Path("/proc/self/task")
_LONGEST_SPIN = 0.25
_BLIND_PAUSE = 0.02
_LEAST_ROUNDS = 3


@dataclass(frozen=True)
class Schedule:
    rounds: int
    turn_seconds: float
    """Short calls are batched until a turn lasts this long."""
    side_seconds: float
    """A side that has used this much time, and has had three turns, takes no more."""
    warm_up_below: float = 0.02
    """A longer call swamps the cost of waking threads and filling caches, and needs no warm-up."""
    pools_calls: bool = False
    """Take the mean of all calls, stalls and warm-up included, in place of the median turn."""


def _other_thread_runs() -> bool:
    for thread in _THREADS.iterdir():
        with contextlib.suppress(OSError):  # The thread has ended since the listing.
            state = (thread / "stat").read_text().rpartition(")")[2].split()[0]
            if state == "R" and int(thread.name) != threading.get_native_id():
                return True
    return False


def wait_for_quiet() -> None:
    """Wait until every other thread sleeps.

    Thread pools spin for a while after their work. That would take a core from the next side or,
    if the two share a pool, hand it threads that are already awake.
    """
    if not _THREADS.exists():
        time.sleep(_BLIND_PAUSE)
        return
    deadline = time.perf_counter() + _LONGEST_SPIN
    while _other_thread_runs() and time.perf_counter() < deadline:
        time.sleep(0.0005)


class _Turns:
    """One side's turns, and the time per call in each."""

    def __init__(self, stopwatch: Stopwatch, schedule: Schedule) -> None:
        self._stopwatch = stopwatch
        self._schedule = schedule
        self._spent = 0.0
        self._calls = 0
        self._samples: list[float] = []

    def seconds_per_call(self) -> float:
        if self._schedule.pools_calls:
            return self._spent / self._calls
        return statistics.median(self._samples)

    def _all_calls(self) -> tuple[int, float]:
        calls, seconds = 0, 0.0
        while seconds < self._schedule.turn_seconds:
            batch = calls // 4 + 1
            calls, seconds = calls + batch, seconds + self._stopwatch(batch)
        return calls, seconds

    def _warm_calls(self) -> tuple[int, float]:
        schedule = self._schedule
        calls, seconds = 1, self._stopwatch(1)
        if seconds < schedule.warm_up_below:
            # Calls that do not count warm the side up, and show how many fill a turn.
            while seconds < schedule.turn_seconds / 4:
                calls *= 2
                seconds = self._stopwatch(calls)
            calls = math.ceil(calls * schedule.turn_seconds / seconds)
            seconds = self._stopwatch(calls)
        return calls, seconds

    def take(self) -> None:
        schedule = self._schedule
        if len(self._samples) >= _LEAST_ROUNDS and self._spent >= schedule.side_seconds:
            return
        wait_for_quiet()
        calls, seconds = self._all_calls() if schedule.pools_calls else self._warm_calls()
        self._spent += seconds
        self._calls += calls
        self._samples.append(seconds / calls)


def time_in_turn(stopwatches: Sequence[Stopwatch], schedule: Schedule) -> list[float]:
    """Return each side's seconds per call. A different side opens each round."""
    sides = [_Turns(stopwatch, schedule) for stopwatch in stopwatches]
    for round_number in range(schedule.rounds):
        opener = round_number % len(sides)
        for side in sides[opener:] + sides[:opener]:
            side.take()
    return [side.seconds_per_call() for side in sides]
