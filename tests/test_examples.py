"""The examples run to the end. They check their own results against NumPy."""

import runpy
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"


def test_real_data_example_uses_each_libnd4j_op(capsys):
    pytest.importorskip("skimage")
    pytest.importorskip("sklearn")
    runpy.run_path(str(EXAMPLES / "real_data.py"), run_name="__main__")
    output = capsys.readouterr().out
    for op in ("argwhere", "is_non_decreasing", "is_strictly_increasing", "trace", "diag"):
        assert op in output
    assert output.endswith("Every result matches NumPy's.\n")


def test_whole_jobs_example_shows_each_port_with_its_original(capsys):
    pytest.importorskip("skimage")
    pytest.importorskip("astropy")
    runpy.run_path(str(EXAMPLES / "whole_jobs.py"))["main"](scale=0.005)
    output = capsys.readouterr().out
    for text in ("def original(", "def ported(", "The results agree"):
        assert output.count(text) == 2
