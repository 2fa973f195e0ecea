"""The benchmark's command line."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from .cases.catalogue import WORKLOADS
from .harness.results import Run
from .harness.suites import SUITES
from .report import page, terminal
from .running import Selection, run_suites

_OPS = sorted({workload.op for workload in WORKLOADS.values()})


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description="Time cyops against NumPy, its peers and the memory floor.",
        epilog="suites:\n" + "\n".join(f"  {s.name:12}{s.summary}" for s in SUITES.values()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help="the suites to run, or 'all' (default: quick)")
    add("--op", action="append", default=[], choices=_OPS, metavar="OP", help="this op; repeatable")
    add("-k", action="append", default=[], metavar="TEXT", help="names that hold TEXT; repeatable")
    add("--sample", type=int, default=1, metavar="N", help="one in N cases of the long sweeps")
    add("--numpy-only", action="store_true", help="time no rival but NumPy's idioms")
    add("--beside", type=Path, metavar="FOLDER", help="also time the cyops that is built there")
    add("--list", action="store_true", help="name the chosen cases and run nothing")
    add("--worst", type=int, default=20, metavar="N", help="sum up with the N worst ratios")
    add("--save", type=Path, metavar="JSON", help="save the run")
    add("--load", type=Path, metavar="JSON", help="take a saved run instead of making one")
    add("--compare", type=Path, metavar="JSON", help="compare the run with this earlier one")
    add("--markdown", type=Path, metavar="FILE", help="write the main figures as Markdown")
    add("--charts", type=Path, metavar="FOLDER", help="draw the run as PNG charts (Matplotlib)")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _parser()
    options = parser.parse_args(arguments)
    names = options.suites or ["quick"]
    if unknown := set(names) - {"all", *SUITES}:
        parser.error(f"no suite {', '.join(sorted(unknown))}; choose from all, {', '.join(SUITES)}")
    suites = [suite for name, suite in SUITES.items() if name in names or "all" in names]

    if options.sample < 1:
        parser.error("--sample must be at least 1")
    selection = Selection(options.op, options.k, options.sample, options.numpy_only, options.beside)

    if options.list:
        for suite in suites:
            for case in selection.of(suite):
                print(f"{suite.name:12}{case.name}")
        return 0

    try:  # Before the run, so that a mistyped path does not waste it.
        earlier, run = (path and Run.load(path) for path in (options.compare, options.load))
    except (OSError, ValueError, KeyError, TypeError) as error:
        parser.error(f"cannot read a saved run: {error}")
    if options.beside and not (options.beside / "cyops" / "__init__.py").exists():
        parser.error(f"--beside: {options.beside} holds no cyops package")
    run = run or run_suites(suites, selection)
    if not (run.rows or run.failures or run.import_seconds):
        parser.error("no case was run; --list names the cases of a suite")

    if options.save:
        run.save(options.save)
    print(f"\n{terminal.summary(run, options.worst)}")
    if earlier:
        print(f"\n{terminal.comparison(earlier, run)}")
    if options.markdown:
        options.markdown.parent.mkdir(parents=True, exist_ok=True)
        options.markdown.write_text(f"{page.results(run)}\n", encoding="utf-8")
    if options.charts:
        from .report import charts  # Only this needs Matplotlib.

        for path in charts.draw(run, options.charts):
            print(f"Drew {path}")
    return 1 if run.failures else 0


if __name__ == "__main__":
    sys.exit(main())
