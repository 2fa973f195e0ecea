"""No module imports a layer above its own, and none takes part in an import circle."""

import ast
import graphlib
import importlib.util
import re
from pathlib import Path

import pytest

import cyops

PACKAGE = Path(cyops.__file__).parent
LAYERS = "_kernels _rules _arrays _graph _plan _dask _ops _numpy _lazy _fuse".split()  # noqa: SIM905


def name_of(path):
    parts = path.relative_to(PACKAGE.parent).with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")


MODULES = {name_of(path): path for path in PACKAGE.rglob("*.py")}


def imports_of(path):
    """The package's modules that one names, also inside functions and for type checkers."""
    package = name_of(path.with_name("__init__.py"))
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            for name in (f"{base}.{alias.name}" for alias in node.names):
                yield name if name in MODULES else base


IMPORTS = {name: set(imports_of(path)) & MODULES.keys() for name, path in MODULES.items()}


def test_there_is_no_circle():
    assert "cyops._plan.run.reduce" in IMPORTS["cyops._ops.reduction_calls"]
    graphlib.TopologicalSorter(IMPORTS).prepare()


@pytest.mark.parametrize("layer", LAYERS[:-1])
def test_nothing_imports_upward(layer):
    above = tuple(f"cyops.{name}" for name in LAYERS[LAYERS.index(layer) + 1 :])
    inside = [name for name in IMPORTS if name.startswith(f"cyops.{layer}")]
    assert [(name, to) for name in inside for to in IMPORTS[name] if to.startswith(above)] == []


@pytest.mark.parametrize("layer", ["_kernels", "_graph", "_lazy"])
def test_no_cython_file_does(layer):
    sources = list((PACKAGE / layer).rglob("*.p[xy][xdi]"))
    above = "|".join(LAYERS[LAYERS.index(layer) + 1 :])
    upward = re.compile(rf"^\s*(from|c?import) (cyops|\.+({above})\b)", re.MULTILINE)
    assert sources
    assert [path.name for path in sources if upward.search(path.read_text(encoding="utf-8"))] == []
