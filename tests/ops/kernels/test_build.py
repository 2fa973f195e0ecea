"""Every module is translated with the same options, however Python starts its workers."""

import re
from pathlib import Path

import pytest

from tests.support.isolation import run_code

SETUP = Path(__file__).parents[3] / "setup.py"


@pytest.mark.skipif(not SETUP.exists(), reason="needs the source")
@pytest.mark.parametrize("platform", ["linux", "darwin"])
def test_views_have_one_size_when_workers_are_spawned(tmp_path, platform):
    pytest.importorskip("Cython")
    pytest.importorskip("setuptools")
    for name in ("one", "two"):
        (tmp_path / f"{name}.pyx").write_text("cdef double[::1] items\n")
    # As under pip, setup.py is not the main module, which a spawned worker would run again.
    run_code(f"""
        import multiprocessing, os, runpy, sys, types
        multiprocessing.set_start_method("spawn")
        os.chdir({str(tmp_path)!r})
        setup = runpy.run_path({str(SETUP)!r})
        translate = setup["BuildKernels"].translate
        platform = {platform!r} if sys.platform == "linux" else sys.platform
        translate.__globals__.update(N_JOBS=2, sys=types.SimpleNamespace(platform=platform))
        translate(None, [setup["Extension"](n, [n + ".pyx"]) for n in ("one", "two")], "c")
    """)
    sources = [path.read_text() for path in tmp_path.rglob("*.c")]
    assert [re.findall(r"Py_ssize_t shape\[(\d)\];", c) for c in sources] == [["3"], ["3"]]
