"""The command line: python -m cyops."""

import argparse
import sys
from typing import NoReturn

from . import get_config


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}\n")


def _size(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is no whole number of 0 or more")
    return min(int(text), sys.maxsize)


def _n_own(arguments: list[str]) -> int:
    """All that follows the script or the module is the program's, whatever it looks like."""
    for at, word in enumerate(arguments):
        is_value = arguments[at - 1 : at] in (["--min-size"], ["-m"], ["--"])
        if is_value and arguments[at - 1] == "--min-size":
            continue
        if is_value or not word.startswith("-") or (word.startswith("-m") and word != "-m"):
            return at + 1
    return len(arguments)


def main(arguments: list[str]) -> None:
    parser = _Parser(
        prog="python -m cyops",
        usage="%(prog)s [--explain] [--min-size N] (script.py | -m module) [arguments ...]",
        description="Run a program as python would, with its NumPy code fused. "
        "With no arguments, print the configuration.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("script", nargs="?", metavar="script.py", help="the file to run")
    add("-m", dest="module", metavar="module", help="run a module or a package instead")
    add("--explain", action="store_true", help="at the end, show where the time went")
    add("--min-size", type=_size, metavar="N", help="fuse steps on arrays of N items or more")
    n_own = _n_own(arguments)
    options = parser.parse_args(arguments[:n_own])
    if not arguments:
        for key, value in get_config().items():
            print(f"{key}: {', '.join(value) if isinstance(value, list) else value}")
        return
    if options.script is None and options.module is None:
        parser.error("name a script, or -m and a module")

    from ._fuse import runner

    try:
        runner.run(
            options.script, options.module, arguments[n_own:], options.min_size, options.explain
        )
    except runner.NotFound as error:
        parser.error(str(error))


if __name__ == "__main__":
    main(sys.argv[1:])
