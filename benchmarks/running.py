"""Running suites, with progress as it goes."""

import sys
from collections.abc import Sequence

from . import floor, machine, processes, tables
from .cases import Case
from .measuring import measure
from .results import Run
from .sides import Library, load_peers
from .suites import STARTUP, Suite


def _run_suite(run: Run, suite: Suite, cases: Sequence[Case], peers: Sequence[Library]) -> None:
    columns = tables.columns_for(suite)
    digits = len(str(len(cases)))
    name_width = max(len(case.name) for case in cases)
    print(f"\n{suite.name}: {suite.summary}")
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


def run_suites(
    suites: Sequence[Suite], ops: Sequence[str], substrings: Sequence[str], *, numpy_only: bool
) -> Run:
    """Run the cases that pass the filters. After Ctrl-C, return what has been measured."""
    run = Run(machine.describe())
    try:
        for suite in suites:
            if suite is STARTUP:
                run.import_seconds = processes.import_seconds()
            if not (cases := suite.select(ops, substrings)):
                continue
            peers: list[Library] = []
            if suite.with_peers:
                peers, absent = load_peers(numpy_only=numpy_only)
                reason = "not asked for" if numpy_only else "not installed"
                run.skipped += [f"{', '.join(absent)} ({reason})"] if absent else []
            if suite.with_floor and not floor.available():
                run.skipped.append(f"the memory floor in {suite.name} (no C compiler)")
            _run_suite(run, suite, cases, peers)
    except KeyboardInterrupt:
        print("\nInterrupted.", file=sys.stderr)
        run.skipped.append("the rest of the run (interrupted)")
    return run
