"""Runs other projects' tests plain and fused, and names the difference behind each new failure.

A failure is put down to a sum or a quantile if the test passes once only those are left to NumPy.
"""

import importlib.util
import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from .fusing import DIFFERENCES

SUITES = {
    "scipy": """
        stats/tests/test_stats.py stats/tests/test_morestats.py stats/tests/test_mstats_basic.py
        stats/tests/test_binned_statistic.py stats/tests/test_entropy.py stats/tests/test_rank.py
        stats/tests/test_kdeoth.py stats/tests/test_contingency.py stats/tests/test_variation.py
        signal/tests/test_windows.py signal/tests/test_spectral.py signal/tests/test_waveforms.py
        signal/tests/test_peak_finding.py ndimage/tests/test_measurements.py cluster
        spatial/tests/test_distance.py interpolate/tests/test_polyint.py
        integrate/tests/test_quadrature.py
    """,
    "sklearn": """
        metrics/tests/test_regression.py metrics/tests/test_classification.py
        metrics/tests/test_ranking.py metrics/cluster preprocessing impute/tests/test_base.py
        utils/tests/test_extmath.py utils/tests/test_stats.py covariance tests/test_naive_bayes.py
    """,
    "astropy": """
        stats convolution nddata visualization/tests/test_stretch.py
        visualization/tests/test_interval.py
    """,
    "colour": "algebra models difference adaptation appearance temperature",
}
_MISSING_WARNING = re.compile(r"DID NOT WARN.*RuntimeWarning|No warning raised")


def outcomes(package: str, tests: list[str], *options: str) -> dict[str, Any]:
    spec = importlib.util.find_spec(package)
    root = Path(spec.origin).parent
    with tempfile.TemporaryDirectory() as folder:
        (settings := Path(folder, "pytest.ini")).write_text("[pytest]\n")
        (names := Path(folder, "tests")).write_text("\n".join(f"{root}/{each}" for each in tests))
        command = [sys.executable, "-m", "pytest", "-p", "checks.fusing", "-p", "no:cacheprovider"]
        command += [f"--config-file={settings}", f"--rootdir={root}"]
        command += ["-m", "not slow and not xslow"]
        command += [f"--outcomes={folder}/out.json", "--tb=line", *options, f"@{names}"]
        threads = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        done = subprocess.run(command, capture_output=True, text=True, env=os.environ | threads)
        if done.returncode not in (0, 1):
            sys.exit(f"{package}: pytest has failed\n{done.stdout[-3000:]}{done.stderr[-3000:]}")
        return json.loads(Path(folder, "out.json").read_text())


def report(package: str) -> tuple[str, bool]:
    """The text, and whether it explains every new failure."""
    tests, fuse = SUITES[package].split(), "--fuse"
    plain, fused = outcomes(package, tests), outcomes(package, tests, fuse)
    new = {test: fused["failed"][test] for test in plain["passed"] if test in fused["failed"]}
    causes = {test: "Warnings" for test, text in new.items() if _MISSING_WARNING.search(text)}
    for difference in DIFFERENCES:
        if left := [test for test in new if test not in causes]:
            passed = outcomes(package, left, fuse, f"--without={difference}")["passed"]
            causes |= dict.fromkeys(passed, difference)
    lines = [
        f"{package}: {len(plain['passed']):,} tests pass plain. With {fused['functions']:,} "
        f"functions followed, {fused['steps']:,} steps ran on the kernels, "
        f"and {len(new)} newly fail.",
        *(f"  {causes.get(test) or 'UNEXPLAINED'}: {test}" for test in new),
        *(f"\n{test}\n{text[:600]}" for test, text in new.items() if test not in causes),
    ]
    return "\n".join(lines), fused["steps"] > 0 and causes.keys() >= new.keys()


def main(packages: list[str]) -> int:
    verdicts = []
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for text, is_explained in pool.map(report, packages or SUITES):
            print(text, flush=True)
            verdicts.append(is_explained)
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
