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
NEEDS = {
    "dask.md": ("dask.array", "zarr"),
    "recipes.md": ("pandas", "scipy", "xarray"),
    "tutorial.md": ("astropy", "matplotlib"),
}


def text_of(page):
    return page.read_text(encoding="utf-8")


def samples(page):
    return re.findall(r"^```python\n(.*?)^```", text_of(page), re.DOTALL | re.MULTILINE)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", text_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).replace(" ", "-").lower() for heading in headings}


@pytest.mark.parametrize("page", list(filter(samples, PAGES)), ids=lambda page: page.name)
def test_samples_run_and_print_what_they_show(page, tmp_path, monkeypatch):
    for module in NEEDS.get(page.name, ()):
        pytest.importorskip(module)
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
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", text_of(page)):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


@pytest.mark.parametrize("op", cyops.list_ops(), ids=lambda op: op.name)
def test_the_reference_has_each_signature(op):
    signature = inspect.signature(op.function)
    bare = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
    text = str(inspect.Signature(bare)).replace("'", '"').replace("=<absent>", "")
    text = text.replace('<class "numpy.int64">', "np.int64")
    assert f"`{op.name}{text}`" in text_of(ROOT / "docs" / "api.md")
