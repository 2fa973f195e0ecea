"""Other builds of cyops, imported beside this one."""

import contextlib
import functools
import importlib.util
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from types import ModuleType

from .sides import Library


def _take_listed() -> dict[str, ModuleType]:
    names = [name for name in sys.modules if name == "cyops" or name.startswith("cyops.")]
    return {name: sys.modules.pop(name) for name in names}


@contextlib.contextmanager
def _listed(modules: dict[str, ModuleType]) -> Iterator[None]:
    """Make these the modules that `cyops` means, and add to them what is imported meanwhile.

    A build may import its own modules at any call, so this must surround every one.
    """
    ours = _take_listed()
    sys.modules.update(modules)
    try:
        yield
    finally:
        modules.update(_take_listed())
        sys.modules.update(ours)


@functools.cache  # A compiled module cannot be loaded twice.
def _load(folder: Path) -> Library:
    spec = importlib.util.spec_from_file_location("cyops", folder / "cyops/__init__.py")
    assert spec and spec.loader
    package = importlib.util.module_from_spec(spec)
    listed = _listed({"cyops": package})
    listed(spec.loader.exec_module)(package)
    names = {"cyops": package, "lazy": listed(getattr)(package, "lazy")}
    return Library(listed(getattr)(package, "__version__"), names, wrap=listed)


def load(folders: Sequence[Path]) -> dict[Path, Library]:
    """Each build is named by its version or, where those are not distinct, by its folder."""
    builds = {folder: _load(folder.resolve()) for folder in folders}
    if len({build.name for build in builds.values()}) == len(builds):
        return builds
    return {folder: replace(build, name=str(folder)) for folder, build in builds.items()}
