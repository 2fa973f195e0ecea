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
from ..functions.function import Function, Inputs
from . import first_call, floor, processes
from .checking import COMPILED, FUSED, PORTED, Tolerance, arrays_in, require_equal
from .results import ONE_FUNCTION, Memory, Row, Timing
from .sides import CYOPS, NUMPY, Call, Library, Side
from .timing import Schedule, time_in_turn

# Two units in the last place. cyops adds in double precision and rounds once.
_ROUNDING = {"bfloat16": 2**-6, "float16": 2**-9, "float32": 2**-22, "complex64": 2**-22}
_DOUBLE_ROUNDING = 1e-10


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


def _function_side(library: Library, call: Call, inputs: Inputs, function: Function) -> Side:
    """Each call gets fresh copies of the inputs that it writes, and they count as results."""
    call, writes = function.caller(call), function.writes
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


def _largest(function: Function, inputs: Inputs) -> tuple[Any, str]:
    """The largest input, and that in words."""
    largest = max(inputs.values(), key=np.size)
    largest = largest if hasattr(largest, "shape") else np.asarray(largest)
    kind = getattr(largest, "dtype", type(largest).__name__)
    return largest, function.data.format(shapes.in_words(largest.shape), kind)


def measure_function(bench: Bench, function: Function, scale: float = 1) -> list[Row]:
    """A row for the function under `fuse` or, if it has a port, one for each of the two."""
    inputs = function.load(scale)
    plain = _function_side(NUMPY, function.plain, inputs, function)
    expected, numpy_peak = _result_and_peak(plain)

    def checked(library: Library, prepare: Callable[[Call], Call], tolerance: Tolerance) -> Side:
        start = time.perf_counter()
        call = prepare(function.plain)
        preparing = time.perf_counter() - start
        side = _function_side(library, call, inputs, function)
        side = replace(side, first=preparing + side.stopwatch(1))
        require_equal(side.result(), expected, tolerance)
        return side

    ours = {bench.suite: checked(CYOPS, cyops.fuse, FUSED)}
    if port := function.ported:
        ours[f"{bench.suite}-fused"] = ours[bench.suite]
        ours[bench.suite] = checked(CYOPS, lambda _: port, PORTED)
    peaks = [_result_and_peak(side)[1] for side in ours.values()]
    sides = [*ours.values(), plain]
    if in_one := function.in_one:
        sides.append(checked(Library(ONE_FUNCTION, {}), lambda _: cyops.fuse(in_one), FUSED))
    for peer in bench.peers:
        with bench.trying(peer, function.name):
            sides.append(checked(peer, peer.jit, COMPILED))
    builds = []
    for build in bench.builds.values():
        with bench.trying(build, function.name):
            side = build.wrap(checked)(
                build, build.wrap(getattr)(build.names["cyops"], "fuse"), FUSED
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
    name, (largest, data) = function.name, _largest(function, inputs)
    # A function that takes no array counts a page for one.
    limit = function.spare_arrays and numpy_peak + function.spare_arrays * max(largest.nbytes, 4096)
    rows = []
    for suite, peak, timing in zip(ours, peaks, timings, strict=False):
        memory, rivals = Memory(peak, numpy_peak, limit), timings[len(ours) :]
        row = Row(suite, name, name, largest.size, memory, [timing, *rivals], data)
        row = replace(row, beside=beside) if suite.endswith("-fused") or not port else row
        rows.append(replace(row, target=function.target if suite == bench.suite else None))
    return rows


def _in_new_processes(
    bench: Bench, name: str, scripts: Sequence[str], trial: str
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """What each script prints in each round, and what the last prints with each other build.

    The trial is not counted. It writes the bytecode, and shows whether a build can do the case.
    """
    ours, builds = Path(cyops.__file__).parents[1], {}
    processes.printed_by(trial, ours)
    for folder, build in bench.builds.items():
        with bench.trying(build, name):
            processes.printed_by(trial, folder)
            builds[build.name] = scripts[-1], folder
    sides = [*((script, ours) for script in scripts), *builds.values()]
    rounds = [[processes.printed_by(*side) for side in sides] for _ in range(bench.schedule.rounds)]
    here, beside = np.split(np.swapaxes(rounds, 0, 1), [len(scripts)])
    return here, dict(zip(builds, beside, strict=True))


def measure_first_call(bench: Bench, function: Function, scale: float = 1) -> list[Row]:
    """Each side's best process counts, since fresh memory sometimes stalls."""
    name, (largest, data) = function.name, _largest(function, function.load(scale))
    *scripts, trial = (processes.first_call(function, scale, way) for way in first_call.WAYS)
    (plain, fused), others = _in_new_processes(bench, name, scripts, trial)
    timings = [Timing("cyops", "", float(fused.min())), Timing("NumPy", "", float(plain.min()))]
    row = Row(bench.suite, name, name, largest.size, Memory(0, 0), timings, data)
    beside = {build: float(times.min()) for build, times in others.items()}
    return [replace(row, target=function.target, beside=beside)]


def measure_startup(bench: Bench, case: processes.Startup) -> list[Row]:
    """The rival is the time of `import numpy`."""
    (times,), others = _in_new_processes(bench, case.name, [case.script], case.script)
    numpy, ours = np.median(times, axis=0).tolist()
    timings = [Timing("cyops", case.name, ours), Timing("NumPy", "import numpy", numpy)]
    beside = {build: float(np.median(times[:, 1])) for build, times in others.items()}
    row = Row(bench.suite, case.name, case.name, 0, Memory(0, 0), timings, "a new interpreter")
    return [replace(row, target=case.target, beside=beside)]
