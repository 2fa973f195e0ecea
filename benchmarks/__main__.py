"""The benchmark's command line."""

import argparse
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from .harness import machine
from .harness.results import Run
from .report import page, summary
from .running import Selection, run_suites
from .suites import SUITES


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description="Time cyops against NumPy, its peers and the memory floor.",
        epilog="suites:\n" + "\n".join(f"  {s.name:17}{s.title}" for s in SUITES.values()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help="the suites to run, or 'all' (default: quick)")
    add("--op", action="append", default=[], help="the cases of this op; repeatable")
    add("-k", action="append", default=[], metavar="TEXT", help="names that hold TEXT; repeatable")
    add("--sample", type=int, default=1, metavar="N", help="one in N cases of the long sweeps")
    add("--numpy-only", action="store_true", help="time no rival but NumPy's idioms")
    paths = {"action": "extend", "nargs": "+", "type": Path, "default": []}
    add("--beside", **paths, metavar="FOLDER", help="also time the cyops that is built in each")
    add("--list", action="store_true", help="name the chosen cases and run nothing")
    add("--save", type=Path, metavar="JSON", help="save the run")
    add("--load", **paths, metavar="JSON", help="join saved runs instead of making one")
    add("--compare", type=Path, metavar="JSON", help="compare the run with this earlier one")
    add("--markdown", type=Path, metavar="FILE", help="write the page of results, and its chart")
    return parser


def main(arguments: Sequence[str]) -> int:
    parser = _parser()
    options = parser.parse_args(arguments)
    names = options.suites or ["quick"]
    if unknown := set(names) - {"all", *SUITES}:
        parser.error(f"no suite {', '.join(sorted(unknown))}; choose from all, {', '.join(SUITES)}")
    if options.sample < 1:
        parser.error("--sample must be at least 1")
    for folder in options.beside:
        if not (folder / "cyops/__init__.py").exists() or folder.resolve() == machine.CHECKOUT:
            parser.error(f"--beside: {folder} holds no other cyops package")
    suites = [suite for name, suite in SUITES.items() if name in names or "all" in names]
    selection = Selection(options.op, options.k, options.sample, options.numpy_only, options.beside)
    if options.list:
        print(*(f"{s.name:17}{case.name}" for s in suites for case in selection.of(s)), sep="\n")
        return 0

    try:  # Before the run, so that a mistyped path does not waste it.
        earlier, run = options.compare and Run.load([options.compare]), Run.load(options.load)
    except (OSError, ValueError, KeyError, TypeError) as error:
        parser.error(f"cannot read a saved run: {error}")
    run = run if options.load else run_suites(suites, selection)
    if not (run.rows or run.failures):
        parser.error("; ".join(["no case was run", *run.skipped, "--list names the cases"]))
    run.commands.append(f"{parser.prog} {shlex.join(arguments)}")

    if options.save:
        run.save(options.save)
    print(f"\n{summary.for_terminal(run)}")
    if earlier:
        print(f"\n{summary.comparison(earlier, run)}")
    if options.markdown:
        page.write(run, options.markdown)
    return 1 if run.failures else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
