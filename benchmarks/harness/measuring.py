"""Measuring one case or job: check every side against NumPy, then time them in turn."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

import cyops

from ..cases.case import Case
from ..cases.traffic import Operands
from ..jobs.job import Job
from . import floor
from .checking import arrays_in, require_equal
from .results import Memory, Row, Timing
from .sides import CYOPS, NUMPY, Library, Side
from .suites import Suite
from .timing import time_in_turn

# Two units in the last place. cyops adds in double precision and rounds once.
_TOLERANCES = {"bfloat16": 2**-6, "float16": 2**-9, "float32": 2**-22, "complex64": 2**-22}
_DOUBLE_TOLERANCE = 1e-10
# In the jobs NumPy adds float32 in float32. Counts and indices must be equal all the same.
_JOB_TOLERANCE = 1e-4


@dataclass(frozen=True)
class Rivals:
    peers: Sequence[Library] = ()
    other_build: Library | None = None
    on_skip: Callable[[str], None] = print


@contextlib.contextmanager
def _settings(case: Case) -> Iterator[None]:
    """Put cyops on the case's thread count and SIMD tier."""
    with contextlib.ExitStack() as stack:
        if case.threads is not None:
            cyops.set_num_threads(case.threads)
            stack.callback(cyops.set_num_threads, None)
        if case.simd is not None:
            stack.enter_context(cyops._runtime.forced(simd=case.simd))
        yield


def _nbytes(result: object) -> int:
    return sum(array.nbytes for array in arrays_in(result))


def _numpy_side(case: Case, operands: Operands) -> tuple[Side, Any, int]:
    """NumPy's usual idiom with its result and peak, made to deliver what cyops delivers."""
    side = NUMPY.side(case.fill(case.workload.numpy), case, operands)
    result, peak = side.result_and_peak()
    plain = all(array.flags.c_contiguous and array.dtype.isnative for array in arrays_in(result))
    if plain or case.workload.any_order:
        return side, result, peak
    dtype = ", native" if result.dtype.newbyteorder("=") == case.spec.dtype else ""
    side = NUMPY.side(f"np.ascontiguousarray({side.idiom}{dtype})", case, operands)
    return side, *side.result_and_peak()


def _in_double_precision(case: Case, operands: Operands) -> Any:
    double = np.complex128 if case.spec.kind == "c" else np.float64
    widened = {name: operand.astype(double) for name, operand in operands.items()}
    return NUMPY.side(case.fill(case.workload.numpy), case, widened).result()


def _agreeing(
    sides: Sequence[Side], case: Case, expected: object, on_skip: Callable[[str], None]
) -> Iterator[Side]:
    """The sides that give the expected result. This first call also compiles them."""
    tolerance = case.workload.rivals_tolerance
    for side in sides:
        try:
            require_equal(side.result(), expected, tolerance=tolerance, count_tolerance=tolerance)
        except Exception as error:  # Each library has its own way to refuse a dtype.
            on_skip(f"{side.library} on {case.name} ({type(error).__name__})")
        else:
            yield side


def _timings(sides: Sequence[Side], seconds: Iterable[float]) -> list[Timing]:
    pairs = zip(sides, seconds, strict=False)
    return [Timing(side.library, side.idiom, time) for side, time in pairs]


def measure(suite: Suite, case: Case, rivals: Rivals) -> Row:
    """Measure a case. Raises `WrongResultError`, having timed nothing, if cyops is wrong."""
    workload, operands = case.workload, case.operands()
    numpy_side, expected, numpy_peak = _numpy_side(case, operands)
    numpy_scratch = max(0, numpy_peak - _nbytes(expected))
    if workload.rounds and case.spec.dtype in _TOLERANCES:
        expected = _in_double_precision(case, operands)
    tolerance = _TOLERANCES.get(case.spec.dtype, _DOUBLE_TOLERANCE) if workload.rounds else 0

    with _settings(case):
        ours = CYOPS.side(case.fill(workload.cyops), case, operands)
        result, peak = ours.result_and_peak()
        require_equal(result, expected, same_dtype=not workload.rounds, tolerance=tolerance)
        fresh_bytes = 0 if workload.in_place else _nbytes(result)
        memory = Memory(max(0, peak - fresh_bytes), numpy_scratch, case.memory_limit(fresh_bytes))

        peers = [side for peer in rivals.peers for side in peer.sides(case, operands)]
        sides = [ours, numpy_side, *_agreeing(peers, case, expected, rivals.on_skip)]
        beside = []
        if rivals.other_build and case.threads is None and case.simd is None:
            theirs = rivals.other_build.side(ours.idiom, case, operands)
            beside = list(_agreeing([theirs], case, expected, rivals.on_skip))
        floors = []
        # An op that stops early has no fixed amount to read, and so no floor.
        if suite.with_floor and workload.bytes_read and case.spec.stop_at is None:
            floors = floor.stopwatches(workload.bytes_read(operands), arrays_in(result))
        del result, expected

        stopwatches = [side.stopwatch() for side in sides + beside] + floors
        seconds = iter(time_in_turn(stopwatches, suite.schedule) if suite.schedule else [])

    return Row(
        suite=suite.name,
        case=case.name,
        data=case.data,
        workload=workload.name,
        elements=case.elements,
        memory=memory,
        timings=_timings(sides, seconds),
        beside=next(seconds, None) if beside else None,
        floor=min(seconds, default=None),
        target=case.target,
        floor_target=case.floor_target,
        lazy_operators=workload.lazy_operators,
        pattern=case.spec.pattern,
        simd=case.simd,
    )


def measure_job(suite: Suite, job: Job, scale: float = 1) -> Row:
    """Measure a job and its port. Raises `WrongResultError` if their findings differ."""
    inputs = job.load(scale)
    sides = [
        Side(library.name, version.__name__, "run(**inputs)", {"run": version, "inputs": inputs})
        for library, version in ((CYOPS, job.ported), (NUMPY, job.original))
    ]
    (findings, peak), (expected, numpy_peak) = (side.result_and_peak() for side in sides)
    require_equal(findings, expected, tolerance=_JOB_TOLERANCE)
    del findings, expected
    stopwatches = [side.stopwatch() for side in sides]
    seconds = time_in_turn(stopwatches, suite.schedule) if suite.schedule else []
    return Row(
        suite=suite.name,
        case=job.name,
        data=job.describe(inputs),
        workload=job.name,
        elements=max(array.size for array in inputs.values()),
        memory=Memory(peak, numpy_peak, numpy_peak // 2),
        timings=_timings(sides, seconds),
    )
