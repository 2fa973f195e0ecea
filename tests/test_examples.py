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
