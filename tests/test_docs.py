"""The manual's samples run, its links lead somewhere, and its signatures are the real ones."""

import doctest
import inspect
import re
import runpy
from pathlib import Path

import numpy as np
import pytest

import cyops

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
NEEDS = {
    "dask.md": ("dask.array",),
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


@pytest.mark.filterwarnings("error:fuse")
@pytest.mark.parametrize("page", list(filter(samples, PAGES)), ids=lambda page: page.name)
def test_samples_run_and_print_what_they_show(page, tmp_path, monkeypatch):
    for module in NEEDS.get(page.name, ()):
        pytest.importorskip(module)
    monkeypatch.chdir(tmp_path)
    names = {"np": np, "cyops": cyops, "__name__": "__main__"}
    for sample in samples(page):
        if sample.startswith(">>>"):
            test = doctest.DocTestParser().get_doctest(sample, names, page.name, str(page), 0)
            runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
            assert runner.run(test, clear_globs=False).failed == 0
            names = test.globs
        else:
            script = tmp_path / "sample.py"  # fuse needs the source
            script.write_text(sample, encoding="utf-8")
            runpy.run_path(str(script), run_name="__main__")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", text_of(page)):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def parameters(function):
    signature = inspect.signature(function)
    return [each.replace(annotation=each.empty) for each in signature.parameters.values()]


def spelled(function):
    text = str(inspect.Signature(parameters(function))).replace("'", '"').replace("=<absent>", "")
    return f"`{function.__name__}{text}`".replace('<class "numpy.int64">', "np.int64")


@pytest.mark.parametrize("op", cyops.list_ops(), ids=lambda op: op.name)
def test_the_reference_has_each_signature(op):
    text = text_of(ROOT / "docs" / "api.md")
    if spelled(op.function) in text:
        return
    # A reduction's row lists only what it adds to the parameters of `sum`.
    (row,) = re.findall(rf"^\| [^|]*`{op.name}`[^|]* \| With (.*)", text, re.MULTILINE)
    own, common = parameters(op.function), parameters(cyops.sum)
    assert [each for each in own if each in common] == common
    assert all(f"`{each}`" in row for each in own if each not in common)


@pytest.mark.parametrize("function", ["fuse", "unfused", "compare", "explain"])
def test_the_page_on_fuse_has_each_signature(function):
    assert spelled(getattr(cyops, function)) in text_of(ROOT / "docs" / "fuse.md")
