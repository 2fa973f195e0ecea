"""Running suites, with progress as it goes."""

import contextlib
import functools
import importlib
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, replace
from pathlib import Path

from .harness import builds, floor, machine, processes
from .harness.measuring import Bench
from .harness.results import Run
from .harness.sides import Library
from .report.units import duration, ratio
from .suites import SUITES, Suite


@dataclass(frozen=True)
class Selection:
    ops: Sequence[str]
    texts: Sequence[str]
    one_in: int
    numpy_only: bool
    beside: Sequence[Path]

    def of(self, suite: Suite) -> list:
        return suite.select(self.ops, self.texts, self.one_in)


def _load_peers(run: Run, names: Sequence[str]) -> Iterator[Library]:
    for name in names:
        try:
            yield importlib.import_module(f".peers.{name}", __package__).LIBRARY
        except Exception as error:  # It is not installed, or is broken.
            run.skipped.append(f"{name} ({type(error).__name__}: {error})")


def _run_suite(name: str, selection: Selection) -> Run:
    suite, run = SUITES[name], Run({})
    cases = selection.of(suite)
    print(f"\n{suite.name}: {suite.title}", flush=True)
    if suite.with_floor and not floor.available():
        run.skipped.append("the memory floor (no C compiler)")
    wanted = [peer for peer in suite.peers if peer == "numpy" or not selection.numpy_only]
    rivals = list(_load_peers(run, wanted)), builds.load(selection.beside)
    bench = Bench(name, suite.schedule, *rivals, suite.with_floor, run.skipped.append)
    surroundings = processes.busy_machine() if suite.busy else contextlib.nullcontext()
    # NumPy warns of empty lanes and overflow, which some cases are there to time.
    with surroundings, warnings.catch_warnings(action="ignore"):
        for number, case in enumerate(cases, 1):
            try:
                run.rows += (rows := suite.measure(bench, case))
                outcome = "; ".join(
                    f"{duration(row.seconds)}, {ratio(row.speedup)}" for row in rows
                )
            except ModuleNotFoundError as error:
                run.skipped.append(f"{case.name} ({error.name} is not installed)")
                outcome = "skipped"
            except Exception as error:  # One broken case must not cost a long run.
                run.failures.append(f"{name}: {case.name}: {type(error).__name__}: {error}")
                outcome = f"FAILED with {error!r}"
            print(f"{number}/{len(cases)} {case.name}: {outcome}", flush=True)
    return run


def _run_beside_peers(name: str, selection: Selection) -> Run:
    """Peers get a process of their own, so that not even a crash of theirs ends the run."""
    for attempt in (selection, replace(selection, numpy_only=True)):
        with contextlib.suppress(BrokenProcessPool):
            run = processes.call_in_peer_process(functools.partial(_run_suite, name, attempt))
            run.skipped += [f"the peers of {name} (a crash)"] * (attempt is not selection)
            return run
    return Run({}, failures=[f"{name}: every case: the process crashed"])


def run_suites(suites: Sequence[Suite], selection: Selection) -> Run:
    """Run the selected cases. After Ctrl-C, return the suites that were finished."""
    run = Run(machine.describe())
    try:
        for suite in filter(selection.of, suites):
            run.extend((_run_beside_peers if suite.peers else _run_suite)(suite.name, selection))
    except KeyboardInterrupt:
        run.skipped.append("the rest of the run (interrupted)")
    return run
