"""Measuring one case: check every side against NumPy, then time them in turn."""

import contextlib
import time
import tracemalloc
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

import cyops

from ..cases import shapes
from ..cases.case import Case, Operands
from ..functions.function import Function
from . import floor, processes
from .checking import Tolerance, arrays_in, require_equal
from .results import Memory, Row, Timing
from .sides import CYOPS, NUMPY, Call, Library, Side
from .timing import Schedule, time_in_turn

# Two units in the last place. cyops adds in double precision and rounds once.
_ROUNDING = {"bfloat16": 2**-6, "float16": 2**-9, "float32": 2**-22, "complex64": 2**-22}
_DOUBLE_ROUNDING = 1e-10
# In a whole function NumPy adds float32 in float32, and so do the compilers, in any order.
_PORTED = Tolerance(floats=1e-4)
_FUSED = Tolerance(floats=1e-4, near_zero=1e-4, strays=1e-4, same_dtype=True)
_COMPILED = Tolerance(floats=1e-2, near_zero=1e-2, counts=1e-2, strays=1e-3)


@dataclass(frozen=True)
class Bench:
    """What the cases of one suite are measured with."""

    suite: str
    schedule: Schedule
    peers: Sequence[Library] = ()
    builds: Mapping[Path, Library] = field(default_factory=dict)
    with_floor: bool = False
    on_skip: Callable[[str], None] = print

    @contextlib.contextmanager
    def trying(self, rival: Library, case: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Each library has its own way to refuse.
            if rival not in self.builds.values():  # An older build lacks many cases.
                self.on_skip(f"{rival.name} on {case} ({type(error).__name__})")


def _result_and_peak(side: Side) -> tuple[Any, int]:
    tracemalloc.start()
    try:
        return side.result(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def _nbytes(result: object) -> int:
    return sum(array.nbytes for array in arrays_in(result))


def _usual_numpy(case: Case, operands: Operands) -> tuple[Side, Any, int]:
    """NumPy's usual idiom with its result and peak, made to deliver what cyops delivers."""
    side = NUMPY.side(case.fill(case.workload.numpy), case, operands)
    result, peak = _result_and_peak(side)
    plain = all(array.flags.c_contiguous and array.dtype.isnative for array in arrays_in(result))
    if plain or case.workload.any_order:
        return side, result, peak
    dtype = ", native" if result.dtype.newbyteorder("=") == case.spec.dtype else ""
    side = NUMPY.side(f"np.ascontiguousarray({side.idiom}{dtype})", case, operands)
    return side, *_result_and_peak(side)


def _in_double_precision(case: Case, operands: Operands) -> Any:
    double = np.complex128 if case.spec.kind == "c" else np.float64
    widened = {
        name: x if x.dtype.kind in "bi" else x.astype(double) for name, x in operands.items()
    }
    return NUMPY.side(case.fill(case.workload.numpy), case, widened).result()


def measure_case(bench: Bench, case: Case) -> list[Row]:
    """Raises `WrongResultError`, having timed nothing, if cyops is wrong."""
    workload, operands = case.workload, case.operands()
    usual, expected, numpy_peak = _usual_numpy(case, operands)
    ours = CYOPS.side(case.fill(workload.cyops), case, operands)
    ours.result()  # What a first call imports is no part of its peak.
    result, peak = _result_and_peak(ours)
    fresh = (0, 0) if workload.in_place else (_nbytes(result), _nbytes(expected))
    memory = Memory(max(0, peak - fresh[0]), max(0, numpy_peak - fresh[1]))

    if workload.rounds and case.spec.dtype in _ROUNDING:
        expected = _in_double_precision(case, operands)
    rounding = _ROUNDING.get(case.spec.dtype, _DOUBLE_ROUNDING) if workload.rounds else 0
    require_equal(result, expected, Tolerance(rounding, same_dtype=not workload.rounds))

    def agreeing(library: Library, call: str, jit: bool = False) -> Iterator[Side]:
        off_by = max(workload.rivals_tolerance, rounding)
        with bench.trying(library, case.name):
            side = library.side(call, case, operands, jit=jit)
            require_equal(side.result(), expected, Tolerance(off_by, counts=off_by))
            yield side

    sides = [ours, usual]
    sides += [s for peer in bench.peers for way in peer.ways(case) for s in agreeing(peer, *way)]
    builds = [side for build in bench.builds.values() for side in agreeing(build, ours.idiom)]
    floors = []
    # An op that stops early has no fixed amount to read, and so no floor.
    if bench.with_floor and workload.bytes_read and case.spec.stop_at is None:
        floors = floor.stopwatches(workload.bytes_read(operands), arrays_in(result))
    result = expected = None

    stopwatches = [side.stopwatch for side in sides + builds] + floors
    seconds = iter(time_in_turn(stopwatches, bench.schedule))
    timings = [Timing(side.library, side.idiom, next(seconds)) for side in sides]
    beside = {side.library: next(seconds) for side in builds}
    row = Row(bench.suite, case.name, workload.name, case.elements, memory, timings, case.data)
    return [replace(row, floor=min(seconds, default=None), target=case.target, beside=beside)]


def _function_side(library: Library, call: Call, inputs: Operands, writes: Sequence[str]) -> Side:
    """Each call gets fresh copies of the inputs that it writes, and they count as results."""
    read_only = {name: library.convert(x) for name, x in inputs.items() if name not in writes}

    def fresh() -> dict[str, Any]:
        return {name: library.convert(inputs[name].copy()) for name in writes}

    def result() -> Any:
        written = fresh()
        return call(**read_only, **written), written

    def one_call() -> float:
        written = fresh()
        start = time.perf_counter()
        call(**read_only, **written)
        return time.perf_counter() - start

    return Side(library.name, "", result, lambda calls: sum(one_call() for _ in range(calls)))


def measure_function(bench: Bench, function: Function, scale: float = 1) -> list[Row]:
    """A row for the function under `fuse` or, if it has a port, one for each of the two."""
    inputs = function.load(scale)
    plain = _function_side(NUMPY, function.plain, inputs, function.writes)
    expected, numpy_peak = _result_and_peak(plain)

    def checked(library: Library, prepare: Callable[[Call], Call], tolerance: Tolerance) -> Side:
        start = time.perf_counter()
        call = prepare(function.plain)
        preparing = time.perf_counter() - start
        side = _function_side(library, call, inputs, function.writes)
        side = replace(side, first=preparing + side.stopwatch(1))
        require_equal(side.result(), expected, tolerance)
        return side

    ours = {bench.suite: checked(CYOPS, cyops.fuse, _FUSED)}
    if port := function.ported:
        ours[f"{bench.suite}-fused"] = ours[bench.suite]
        ours[bench.suite] = checked(CYOPS, lambda _: port, _PORTED)
    peaks = [_result_and_peak(side)[1] for side in ours.values()]
    sides = [*ours.values(), plain]
    for peer in bench.peers:
        with bench.trying(peer, function.name):
            sides.append(checked(peer, peer.jit, _COMPILED))
    builds = []
    for build in bench.builds.values():
        with bench.trying(build, function.name):
            side = build.wrap(checked)(
                build, build.wrap(getattr)(build.names["cyops"], "fuse"), _FUSED
            )
            builds.append(replace(side, stopwatch=build.wrap(side.stopwatch)))
    expected = None

    seconds = time_in_turn([side.stopwatch for side in sides + builds], bench.schedule)
    beside = {
        side.library: each / function.operations
        for side, each in zip(builds, seconds[len(sides) :], strict=True)
    }
    timings = [
        Timing(side.library, side.idiom, each / function.operations, side.first)
        for side, each in zip(sides, seconds, strict=False)
    ]
    name, largest = function.name, max(map(np.asarray, inputs.values()), key=np.size)
    limit = function.spare_arrays and numpy_peak + function.spare_arrays * largest.nbytes
    data = function.data.format(shapes.in_words(largest.shape), largest.dtype)
    rows = []
    for suite, peak, timing in zip(ours, peaks, timings, strict=False):
        memory, rivals = Memory(peak, numpy_peak, limit), timings[len(ours) :]
        row = Row(suite, name, name, largest.size, memory, [timing, *rivals], data)
        row = replace(row, beside=beside) if suite.endswith("-fused") or not port else row
        rows.append(replace(row, target=function.target if suite == bench.suite else None))
    return rows


def measure_startup(bench: Bench, case: processes.Startup) -> list[Row]:
    """The rival is the time of `import numpy`."""
    folders = [Path(cyops.__file__).parents[1], *bench.builds]
    (numpy, ours), *others = case.seconds(folders, bench.schedule.rounds)
    timings = [Timing("cyops", case.name, ours), Timing("NumPy", "import numpy", numpy)]
    beside = {b.name: added for b, (_, added) in zip(bench.builds.values(), others, strict=True)}
    row = Row(bench.suite, case.name, case.name, 0, Memory(0, 0), timings, "a new interpreter")
    return [replace(row, target=case.target, beside=beside)]
