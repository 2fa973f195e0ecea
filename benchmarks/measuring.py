"""Measuring one case: check every side against NumPy, then time them in turn."""

import tracemalloc
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from . import floor, traffic
from .cases import Case
from .checking import arrays_in, require_equal
from .results import Memory, Row, Timing
from .sides import CYOPS, NUMPY, Library, Side
from .suites import Suite
from .timing import time_in_turn
from .traffic import Operands

_SCRATCH_ALLOWANCE = 4 * 2**20


def _result_and_scratch(side: Side) -> tuple[Any, int]:
    """Make the call, and return its result and the peak bytes that it allocated beyond that."""
    tracemalloc.start()
    try:
        result = side.result()
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    return result, max(0, peak - sum(array.nbytes for array in arrays_in(result)))


def _numpy_side(case: Case, operands: Operands) -> tuple[Side, Any, int]:
    """NumPy's usual idiom with its result and scratch, made to deliver what cyops delivers."""
    side = NUMPY.side(case.fill(case.workload.numpy), case, operands)
    result, scratch = _result_and_scratch(side)
    plain = all(array.flags.c_contiguous and array.dtype.isnative for array in arrays_in(result))
    if plain or case.workload.gives_indices:
        return side, result, scratch
    dtype = "native" if result.dtype.newbyteorder("=") == case.spec.dtype else None
    side = NUMPY.side(f"np.ascontiguousarray({side.idiom}, {dtype})", case, operands)
    return side, *_result_and_scratch(side)


def _agreeing_sides(
    peers: Sequence[Library],
    case: Case,
    operands: Operands,
    expected: object,
    on_skip: Callable[[str], None],
) -> Iterator[Side]:
    """The peers' sides that give the expected result. This first call also compiles them."""
    for peer in peers:
        for side in peer.sides(case, operands):
            try:
                require_equal(side.result(), expected, same_dtype=False)
            except Exception as error:  # Each library has its own way to refuse a dtype.
                on_skip(f"{peer.name} on {case.name} ({type(error).__name__})")
            else:
                yield side


def measure(
    suite: Suite, case: Case, peers: Sequence[Library], on_skip: Callable[[str], None]
) -> Row:
    """Measure a case. Raises `WrongResultError`, having timed nothing, if cyops is wrong."""
    workload, operands = case.workload, case.operands()
    numpy_side, expected, numpy_scratch = _numpy_side(case, operands)
    cyops_side = CYOPS.side(case.fill(workload.cyops), case, operands)
    with case.settings():
        result, scratch = _result_and_scratch(cyops_side)
        require_equal(result, expected, same_dtype=True)
        del result
        sides = [cyops_side, numpy_side, *_agreeing_sides(peers, case, operands, expected, on_skip)]
        stopwatches = [side.stopwatch() for side in sides]
        # An op that stops early has no fixed amount to read, and so no floor.
        if suite.with_floor and case.spec.stop_at is None:
            floor_watch = floor.stopwatch(traffic.count(workload.bytes_read, operands, expected))
            stopwatches += [floor_watch] if floor_watch else []
        del expected
        seconds = time_in_turn(stopwatches, suite.schedule) if suite.schedule else []

    bitmap = case.elements // 8 if workload.unknown_size else 0
    return Row(
        suite=suite.name,
        case=case.name,
        workload=workload.name,
        elements=case.elements,
        memory=Memory(scratch, numpy_scratch, limit=bitmap + _SCRATCH_ALLOWANCE),
        timings=[
            Timing(side.library, side.idiom, time)
            for side, time in zip(sides, seconds, strict=False)
        ],
        floor=seconds[-1] if len(seconds) > len(sides) else None,
        target=case.target,
        simd=case.simd,
    )
