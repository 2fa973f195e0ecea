"""A plugin of pytest that fuses all of a package's functions, and saves how each test ended."""

import gc
import importlib
import inspect
import json
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

import cyops
from cyops._numpy import RECORDS
from cyops._plan import recording

# For some listed differences, the ends of the names of the calls that have it.
DIFFERENCES = {
    "Sums": ("sum", "mean", "var", "std", "norm", "average", "trace", "cov", "corrcoef", "reduce"),
    "Sums by label": ("bincount", "histogram", "histogram2d", "histogramdd"),
    "Interpolated quantiles": ("median", "quantile", "percentile"),
}
_found: dict[str, Any] = {"functions": 0, "steps": 0, "passed": [], "failed": {}}


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--outcomes", type=Path, help="the JSON file to write")
    parser.addoption("--fuse", help="the package whose functions to fuse")
    parser.addoption("--without", choices=DIFFERENCES, help="leave such calls to NumPy")


def _counted(timed: Callable[..., Any]) -> Callable[..., Any]:
    def counting(call: object, is_pass: bool = True) -> Any:
        return _Pass() if is_pass else timed(call, is_pass)

    return counting


class _Pass:
    def __enter__(self) -> None:
        pass

    def __exit__(self, error: object, *_: object) -> None:
        _found["steps"] += error is None


def _fuse_all(package: str) -> None:
    folder = Path(importlib.import_module(package).__path__[0])
    functions = [each for each in gc.get_objects() if inspect.isfunction(each)]
    for function in sorted(functions, key=lambda each: each.__code__.co_filename):
        path = Path(function.__code__.co_filename)
        if path.is_relative_to(folder) and not {"tests", "conftest.py"} & set(path.parts):
            with warnings.catch_warnings(action="ignore"):
                try:
                    function.__code__ = cyops.fuse(function, min_size=0).__code__
                except TypeError:  # a generator
                    continue
            _found["functions"] += 1


def pytest_collection_finish(session: pytest.Session) -> None:
    options = session.config.option
    if not options.fuse:
        return
    _fuse_all(options.fuse)
    timed = recording.timed
    for name, module in sys.modules.items():
        if name.startswith("cyops.") and hasattr(module, "timed"):
            module.timed = _counted(timed)
    for key in list(RECORDS) if options.without else ():
        if getattr(key, "__name__", key).endswith(DIFFERENCES[options.without]):
            RECORDS[key] = RECORDS[key]._replace(handler=None)


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    if report.failed:
        crash = getattr(report.longrepr, "reprcrash", None)
        _found["failed"][report.nodeid] = crash.message if crash else str(report.longrepr)
    elif report.when == "call" and report.passed:
        _found["passed"].append(report.nodeid)


def pytest_sessionfinish(session: pytest.Session) -> None:
    session.config.option.outcomes.write_text(json.dumps(_found))
