"""Timing several sides in turn, so that none gains from its place or suffers from another."""

import contextlib
import math
import random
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
_ONE_TURN_FROM = 0.5
# A longer call swamps the cost of waking threads and filling caches, and needs no warm-up.
_WARM_UP_BELOW = 0.01
# Without a seed, or each run would favour the same side of a case.
_ORDERS = random.Random()


@dataclass(frozen=True)
class Schedule:
    rounds: int
    turn_seconds: float
    """Short calls are batched until a turn lasts this long."""
    side_seconds: float
    """A side that has used this much time takes no more turns. All but the slowest get two."""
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


def _cold_turn(stopwatch: Stopwatch, length: float) -> tuple[int, float]:
    """The calls made and the seconds taken, with every call counted."""
    calls, seconds = 0, 0.0
    while seconds < length:
        batch = calls // 4 + 1
        calls, seconds = calls + batch, seconds + stopwatch(batch)
    return calls, seconds


def _warm_turn(stopwatch: Stopwatch, length: float) -> tuple[int, float]:
    """The same, after calls that warm the side up and show how many fill a turn."""
    calls, seconds = _cold_turn(stopwatch, length / 4)
    if seconds / calls < _WARM_UP_BELOW:
        calls = math.ceil(calls * length / seconds)
        seconds = stopwatch(calls)
    return calls, seconds


def time_in_turn(stopwatches: Sequence[Stopwatch], schedule: Schedule) -> list[float]:
    """Return each side's seconds per call.

    Each round is shuffled. A side that always followed one with the same data would find more of
    that in the cache.
    """
    take_turn = _cold_turn if schedule.pools_calls else _warm_turn
    one_turn_from = max(_ONE_TURN_FROM, 2 * schedule.side_seconds)
    turns: list[list[tuple[int, float]]] = [[] for _ in stopwatches]
    for rounds_left in reversed(range(schedule.rounds)):
        for side in _ORDERS.sample(range(len(stopwatches)), len(stopwatches)):
            spent = sum(seconds for _, seconds in turns[side])
            # A slow side's second turn comes last, so that one bad spell cannot spoil both.
            needs_second = not rounds_left and len(turns[side]) < 2 and spent < one_turn_from
            if needs_second or spent <= schedule.side_seconds:
                wait_for_quiet()
                turns[side].append(take_turn(stopwatches[side], schedule.turn_seconds))
    if schedule.pools_calls:
        return [sum(s for _, s in side) / sum(calls for calls, _ in side) for side in turns]
    # The lower median, so that one stall cannot count against a slow side that had two turns.
    return [statistics.median_low(seconds / calls for calls, seconds in side) for side in turns]
