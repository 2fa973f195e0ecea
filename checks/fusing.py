"""A plugin of pytest that fuses each test, and so all that it calls, and saves how each ended."""

import json
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import pytest

import cyops
from cyops._fuse import following, steps  # noqa: F401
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
    parser.addoption("--fuse", action="store_true", help="fuse each test at min_size=0")
    parser.addoption("--without", choices=DIFFERENCES, help="leave such calls to NumPy")


def _counted(timed: Callable[..., Any]) -> Callable[..., Any]:
    def counting(call: object, is_pass: bool = True, *_: object) -> Any:
        return _Pass() if is_pass else timed(call, is_pass)

    return counting


class _Pass:
    def __enter__(self) -> None:
        pass

    def __exit__(self, error: object, *_: object) -> None:
        _found["steps"] += error is None


def _rewrite(*arguments: Any, rewrite: Callable[..., object] = following.rewrite) -> object:
    _found["functions"] += 1
    return rewrite(*arguments)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_call(item: pytest.Item) -> None:
    """The tests lie in their package, which thus counts as the user's own."""
    if item.config.option.fuse and isinstance(item, pytest.Function):
        with warnings.catch_warnings(action="ignore"), suppress(TypeError):
            item.obj = cyops.fuse(item.obj, min_size=0)


def pytest_collection_finish(session: pytest.Session) -> None:
    options = session.config.option
    if not options.fuse:
        return
    following.rewrite = _rewrite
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
