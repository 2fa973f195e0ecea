"""Scripts, notebooks, workers and tools, each in a process of its own."""

import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import cyops

HEAD = """
import warnings
import numpy as np
import cyops
warnings.filterwarnings("error", "fuse")
OFFSET = 1

@cyops.fuse(min_size=0)
def f(x):
    if len(x) > 99:
        return None
    y = x * 2 + OFFSET
    return float(y[y > 1].sum())

def told(x):
    return f(x), len(cyops.explain(f, x).steps)
"""


def run(folder, body, *python_options):
    (folder / "script.py").write_text(HEAD + textwrap.dedent(body))
    env = os.environ | {
        "PYTHONPATH": str(Path(cyops.__file__).parents[1]),
        "IPYTHONDIR": str(folder),
    }
    command = [sys.executable, *python_options, "script.py"]
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip().splitlines()[-1]


WORKERS = {
    "joblib": """
        from joblib import Parallel, delayed
        print(Parallel(2)(delayed(told)(x) for x in [np.arange(3)]))
    """,
    "multiprocessing": """
        import multiprocessing
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            print([(*pool.map(f, [np.arange(3)]), 1)])
    """,
    "distributed": """
        from distributed import Client
        with Client(n_workers=1, dashboard_address=None) as client:
            print([client.submit(told, np.arange(3)).result()])
    """,
}


@pytest.mark.parametrize("library", WORKERS)
def test_a_scripts_function_reaches_workers(library, tmp_path):
    pytest.importorskip(library)
    assert run(tmp_path, f"if __name__ == '__main__':{WORKERS[library]}") == "[(8.0, 1)]"


def test_a_cell_that_is_edited_and_run_again(tmp_path):
    pytest.importorskip("IPython")
    body = f"""
        import pickle, cloudpickle
        from IPython.core.interactiveshell import InteractiveShell
        shell, seen = InteractiveShell.instance(), []
        for cell in ({HEAD!r}, "%time 1\\n" + {HEAD.replace("x * 2", "x * 3")!r}):
            shell.run_cell(cell, store_history=True).raise_error()
            seen.append(shell.user_ns["told"](np.arange(3)))
        print(seen, pickle.loads(cloudpickle.dumps(shell.user_ns["f"]))(np.arange(3)))
    """
    assert run(tmp_path, body) == "[(8.0, 1), (11.0, 1)] 11.0"


def test_coverage_sees_the_lines_and_branches_that_ran(tmp_path):
    coverage = pytest.importorskip("coverage")
    run(
        tmp_path,
        "print(told(np.arange(3)))",
        "-m",
        "coverage",
        "run",
        "--branch",
        "--include=script.py",
    )
    report = coverage.Coverage(tmp_path / ".coverage")
    report.load()
    report.json_report(outfile=str(tmp_path / "report.json"))
    (found,) = json.loads((tmp_path / "report.json").read_text())["files"].values()
    assert (found["missing_lines"], found["missing_branches"]) == ([11], [[10, 11]])
