"""The examples run to the end. They check their own results against NumPy."""

import runpy
from pathlib import Path

import pytest

from tests.support.isolation import python

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"


@pytest.mark.parametrize(
    ("script", "line"),
    [("fused_analysis.py", "The results agree"), ("explicit_ops.py", "Each ring adds light: True")],
)
def test_an_example_runs(script, line, capsys):
    pytest.importorskip("skimage")
    runpy.run_path(str(EXAMPLES / script), run_name="__main__")
    assert line in capsys.readouterr().out


def test_a_plain_script_agrees_under_the_runner():
    pytest.importorskip("skimage")
    script = EXAMPLES / "stereo_depth.py"
    printed = python(str(EXAMPLES / "both_ways.py"), str(script))
    assert "The results agree" in printed and "kernels" in printed
    assert "cyops" not in script.read_text(encoding="utf-8")


def test_examples_can_be_copied_out_of_the_checkout():
    for script in EXAMPLES.glob("*.py"):
        assert "benchmarks" not in script.read_text(encoding="utf-8")
