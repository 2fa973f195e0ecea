"""Running suites, with progress as it goes."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

from . import floor, machine, processes, tables
from .measuring import measure
from .results import Run
from .sides import Library, load_peers
from .suites import STARTUP, SUITES, Suite


@dataclass(frozen=True)
class Selection:
    ops: Sequence[str]
    substrings: Sequence[str]
    numpy_only: bool


def _prepare(run: Run, suite: Suite, selection: Selection) -> list[Library]:
    """Return the suite's peers, and note in the run what it has to do without."""
    if suite.with_floor and not floor.available():
        run.skipped.append("the memory floor (no C compiler)")
    if not suite.with_peers:
        return []
    peers, absent = load_peers(numpy_only=selection.numpy_only)
    if absent:
        reason = "not asked for" if selection.numpy_only else "not installed"
        run.skipped.append(f"{', '.join(absent)} ({reason})")
    return peers


def _run_suite(run: Run, name: str, selection: Selection) -> Run:
    suite = SUITES[name]
    cases = suite.select(selection.ops, selection.substrings)
    if not cases:
        return run
    print(f"\n{suite.name}: {suite.summary}", flush=True)
    peers = _prepare(run, suite, selection)
    columns = tables.columns_for(suite)
    digits = len(str(len(cases)))
    name_width = max(len(case.name) for case in cases)
    print(" " * (2 * digits + 1), tables.heading_line(columns, name_width), flush=True)
    with suite.surroundings():
        for number, case in enumerate(cases, 1):
            try:
                row = measure(suite, case, peers, run.skipped.append)
            except Exception as error:  # One broken case must not cost a long run.
                run.failures.append(f"{case.name}: {type(error).__name__}: {error}")
                line = f"FAILED {run.failures[-1]}"
            else:
                run.rows.append(row)
                line = tables.row_line(columns, name_width, row)
            print(f"{number:{digits}}/{len(cases)}", line, flush=True)
    return run


def run_suites(suites: Sequence[Suite], selection: Selection) -> Run:
    """Run the selected cases. After Ctrl-C, return what has been gathered."""
    run = Run(machine.describe())
    try:
        for suite in suites:
            if suite is STARTUP:
                run.import_seconds = processes.import_seconds()
            elif suite.with_peers:
                run_apart = functools.partial(_run_suite, Run({}), suite.name, selection)
                run.extend(processes.call_in_peer_process(run_apart))
            else:
                _run_suite(run, suite.name, selection)
    except KeyboardInterrupt:
        run.skipped.append("the rest of the run (interrupted)")
    return run
