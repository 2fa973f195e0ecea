"""Running suites, with progress as it goes."""

import functools
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .cases.case import Case
from .harness import floor, machine, processes, sides
from .harness.measuring import Rivals, measure, measure_job
from .harness.results import Run
from .harness.suites import STARTUP, SUITES, Suite
from .jobs.job import Job
from .report import tables


@dataclass(frozen=True)
class Selection:
    ops: Sequence[str]
    substrings: Sequence[str]
    one_in: int
    numpy_only: bool
    beside: Path | None

    def of(self, suite: Suite) -> list[Case | Job]:
        return suite.select(self.ops, self.substrings, self.one_in)


def _rivals(run: Run, suite: Suite, cases: Sequence[Case | Job], selection: Selection) -> Rivals:
    """Load the rivals of these cases, and note in the run what it has to do without."""
    if suite.with_floor and not floor.available():
        run.skipped.append("the memory floor (no C compiler)")
    peers = [sides.NUMPY] if suite.with_peers else []
    if suite.with_peers and selection.numpy_only:
        run.skipped.append("every peer but NumPy (not asked for)")
    elif suite.with_peers:
        names = {name for case in cases if isinstance(case, Case) for name in case.workload.peers}
        loaded, absent = sides.load_peers(names)
        peers += loaded
        run.skipped += [f"{package} (not installed)" for package in absent]
    other_build = sides.other_build(selection.beside) if selection.beside else None
    return Rivals(peers, other_build, run.skipped.append)


def _run_suite(run: Run, name: str, selection: Selection) -> Run:
    suite = SUITES[name]
    cases = selection.of(suite)
    print(f"\n{suite.name}: {suite.summary}", flush=True)
    rivals = _rivals(run, suite, cases, selection)
    columns = tables.columns_for(suite, beside=selection.beside is not None)
    digits = len(str(len(cases)))
    name_width = max(len(case.name) for case in cases)
    print(" " * (2 * digits + 1), tables.heading_line(columns, name_width), flush=True)
    # NumPy warns of empty lanes and of overflow, which some cases are there to time.
    with suite.surroundings(), warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        for number, case in enumerate(cases, 1):
            try:
                if isinstance(case, Job):
                    run.rows.append(measure_job(suite, case))
                else:
                    run.rows.append(measure(suite, case, rivals))
                line = tables.row_line(columns, name_width, run.rows[-1])
            except ModuleNotFoundError as error:
                run.skipped.append(f"{case.name} ({error.name} is not installed)")
                line = f"skipped {run.skipped[-1]}"
            except Exception as error:  # One broken case must not cost a long run.
                run.failures.append(f"{case.name}: {type(error).__name__}: {error}")
                line = f"FAILED {run.failures[-1]}"
            print(f"{number:{digits}}/{len(cases)}", line, flush=True)
    return run


def run_suites(suites: Sequence[Suite], selection: Selection) -> Run:
    """Run the selected cases. After Ctrl-C, return what has been gathered."""
    run = Run(machine.describe())
    if selection.one_in > 1:
        run.skipped.append(f"all but one in {selection.one_in} cases of the long sweeps")
    try:
        for suite in suites:
            if suite is STARTUP:
                run.import_seconds = processes.import_seconds()
            elif not selection.of(suite):
                continue
            elif suite.with_peers:
                run_apart = functools.partial(_run_suite, Run({}), suite.name, selection)
                run.extend(processes.call_in_peer_process(run_apart))
            else:
                _run_suite(run, suite.name, selection)
    except KeyboardInterrupt:
        run.skipped.append("the rest of the run (interrupted)")
    return run
