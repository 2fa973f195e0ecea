"""The manual's samples run, its links lead somewhere, and its signatures are the real ones."""

import doctest
import inspect
import re
from pathlib import Path

import numpy as np
import pytest

import cyops

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def samples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", list(filter(samples, PAGES)), ids=lambda page: page.name)
def test_samples_run_and_print_what_they_show(page, tmp_path, monkeypatch):
    if page.name == "dask.md":
        pytest.importorskip("dask.array")
        pytest.importorskip("zarr")
    if page.name == "tutorial.md":
        pytest.importorskip("astropy")
        pytest.importorskip("matplotlib")
    monkeypatch.chdir(tmp_path)
    names = {"np": np, "cyops": cyops, "__name__": "__main__"}
    for sample in samples(page):
        if sample.startswith(">>>"):
            test = doctest.DocTestParser().get_doctest(sample, names, page.name, str(page), 0)
            assert doctest.DocTestRunner().run(test, clear_globs=False).failed == 0
            names = test.globs
        else:
            exec(compile(sample, page.name, "exec"), names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("op", cyops.list_ops(), ids=lambda op: op.name)
def test_the_reference_has_each_signature(op):
    signature = inspect.signature(op.function)
    bare = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
    text = str(inspect.Signature(bare)).replace("'", '"').replace("=<absent>", "")
    text = text.replace('<class "numpy.int64">', "np.int64")
    assert f"`{op.name}{text}`" in (ROOT / "docs" / "api.md").read_text()
