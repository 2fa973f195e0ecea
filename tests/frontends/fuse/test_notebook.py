"""`%load_ext cyops` and `%%explain`. The oracle is a shell without the extension."""

import contextlib
import io
import json
import os
import re
import sys
import textwrap
from pathlib import Path

import pytest

import cyops
from cyops._fuse.explanation import explaining
from tests.support.isolation import TIME_LIMIT, run_code, run_function

pytest.importorskip("IPython")

START = "import asyncio, contextlib, numpy as np; x = np.arange(1e6)"
HELPER = "def helper(a):\n    return (a * 2 + 1).max()"


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))


def new_shell():
    """For a child process. It gives a function that runs a cell, and gives all that it prints."""
    from IPython.core.interactiveshell import InteractiveShell

    shell = InteractiveShell.instance(colors="nocolor")
    sys.path.insert(0, os.getcwd())

    def run(cell):
        printed = io.StringIO()
        with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
            shell.run_cell(textwrap.dedent(cell).strip(), store_history=True)
        return printed.getvalue()

    return run


def on_kernels(table):
    return set(re.findall(r"^(\S+:\d+) .* kernels$", table, re.MULTILINE))


CELLS = [
    START,
    HELPER + "\nhelper(x)",
    HELPER.replace("2", "3") + "\nhelper(x)",
    "x * 2;",
    "x * 2",
    "type(_), type(__), sorted(Out)",
    "'text'",
    "%config InteractiveShell.ast_node_interactivity = 'all'",
    "1\nx + 1\nfor i in range(2): (x * i).max()",
    "%config InteractiveShell.ast_node_interactivity = 'last_expr'",
    "%time helper(x)",
    "%%time\ndef twice(a): return a * 2\ny = twice(x)\ny.max()",
    "%timeit -q -n1 -r1 print(helper(x))",
    "%%timeit -q -n1 -r1 z = x * 2\nglobal kept\nkept = z + 1\nprint([z[k] for k in range(2)])",
    "%%capture captured\nprint(type(kept), helper(x))",
    "captured.stdout",
    "%%writefile script.py\nprint(__name__, (x * 2).max())",
    "%run -i script.py",
    "lines = !echo {helper(x)}\nlines",
    "helper?",
    "await asyncio.sleep(0, x * 2)",
    """
    async def arrays():
        for k in range(2):
            yield x * k
    async with contextlib.aclosing(arrays()) as source:
        async for y in source:
            print((y + 1).max())
    [y.max() async for y in arrays()]
    """,
    "async def write(): y[:] = 5; return 1\n(y * 2 + await write()).max()",
    "def bad(a):\n    return a * 2 + a[:3]\nbad(x)",
    "y = 1\n(x * 2).reshape(7)",
    "1 +",
    "return 1",
    "y is 1",
    "raise KeyboardInterrupt",
    "from __future__ import annotations\nfrom math import *\nz: Unknown = sqrt(4)\nz",
    "%who",
]


def print_transcript(first_cell):
    run = new_shell()
    run(first_cell)
    print(json.dumps([re.sub("(CPU times|Wall time):.*", "", run(cell)) for cell in CELLS]))


def test_cells_print_what_they_would_without_the_extension():
    code = f"from {__name__} import print_transcript; print_transcript"
    plain = json.loads(run_code(f"{code}('pass')"))
    os.remove("script.py")
    fused = json.loads(run_code(f"{code}('%load_ext cyops')"))
    assert "Out[3]: np.float64(1999999.0)" in plain[1]
    assert dict(zip(CELLS, fused, strict=True)) == dict(zip(CELLS, plain, strict=True))


def check_what_is_fused(is_on):
    run = new_shell()

    def is_fused(cell):
        told = []
        with explaining(told.append):
            assert "Error" not in run(cell)
        return any(step.on_kernels for step in told[0].steps)

    run(f"{START}\n{HELPER}")
    assert not is_fused("helper(x)")
    run("%load_ext cyops")
    for cell in (
        "y = x * 2 + 1",
        "helper(x)",
        "%time helper(x)",
        "%%time\ndef twice(a): return a * 2 + 1\ny = twice(x)",
        "%timeit -n1 -r1 x * 2 + 1",
        "%%timeit -n1 -r1\nhelper(x)",
        "%%capture\nhelper(x)",
        "helper(await asyncio.sleep(0, x))",
    ):
        assert is_fused(cell) == is_on, cell
    assert bool(on_kernels(run("%%explain\nhelper(x)"))) == is_on
    run("%reload_ext cyops")
    assert is_fused("helper(x)") == is_on
    run("%unload_ext cyops")
    assert not is_fused("helper(x)")
    assert "not found" in run("%%explain\n1")


@pytest.mark.parametrize("value", ["0", "1"])
def test_cells_run_on_the_kernels_while_it_is_loaded(value):
    run_function(check_what_is_fused, value == "1", CYOPS_FUSE=value)


def check_explain():
    run = new_shell()
    run(f"%load_ext cyops\n{START}")
    run(HELPER)
    printed = run("%%explain\ny = x * x + 1\nhelper(y)")
    assert on_kernels(printed) == {"In[2]:2", "In[3]:2"}
    assert printed.endswith("Out[3]: np.float64(1999996000005.0)\n")
    assert run("_, type(y)") == "Out[4]: (np.float64(1999996000005.0), numpy.ndarray)\n"

    printed = run("%%explain\ny = x * 2 + 1\ny + y[:3]")
    assert on_kernels(printed) == {"In[5]:2"}
    assert "Cell In[5], line 3" in printed
    assert "extension.py" not in printed

    for cell, is_shown in {"1;": False, "1;  # why": False, "1  # why;": True, "#": False}.items():
        assert ("Out[" in run(f"%%explain\n{cell}")) == is_shown, cell
    assert "takes no arguments" in run("%%explain all\n1")

    module = Path("edited.py")
    module.write_text(HELPER)
    run("%load_ext autoreload\n%autoreload 2\nimport edited\nedited.helper(x)")
    module.write_text(HELPER.replace("2", "10"))
    os.utime(module, (module.stat().st_mtime + 10,) * 2)
    printed = run("%%explain\nedited.helper(x)")
    assert on_kernels(printed)
    assert "9999991.0" in printed


def test_explain():
    run_function(check_explain)


@pytest.fixture
def in_kernel(tmp_path):
    """Give a function that runs a cell in a new Jupyter kernel, and gives its messages by type."""
    pytest.importorskip("ipykernel")
    jupyter_client = pytest.importorskip("jupyter_client")
    # With no folders to search, the kernel is this very Python's.
    specs = jupyter_client.kernelspec.KernelSpecManager(kernel_dirs=[])
    manager = jupyter_client.KernelManager(
        kernel_spec_manager=specs, ip="127.0.0.1", connection_file=str(tmp_path / "kernel.json")
    )
    environment = {k: v for k, v in os.environ.items() if not k.startswith("CYOPS_")}
    manager.start_kernel(env=environment | {"PYTHONPATH": str(Path(cyops.__file__).parents[1])})
    client = manager.client()

    def run(cell):
        messages = []
        reply = client.execute_interactive(cell, output_hook=messages.append, timeout=TIME_LIMIT)
        return {each["msg_type"]: each["content"] for each in [*messages, reply]}

    try:
        client.start_channels()
        client.wait_for_ready(TIME_LIMIT)
        yield run
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def test_a_jupyter_kernel(in_kernel):
    def value_of(cell):
        return in_kernel(cell)["execute_result"]["data"]["text/plain"]

    in_kernel(f"%load_ext cyops\n{START}")
    assert value_of(f"{HELPER}\nhelper(x)") == "np.float64(1999999.0)"
    assert value_of(f"{HELPER.replace('2', '3')}\nhelper(x)") == "np.float64(2999998.0)"
    assert value_of("await asyncio.sleep(0, helper(x + 1))") == "np.float64(3000001.0)"
    assert "execute_result" not in in_kernel("helper(x);")

    marked = "def f(a): yield\nf.__name__ = f.__qualname__ = '<b>&'"
    messages = in_kernel(f"%%explain\ny = x < 5\n{marked}\nf(x)\nhelper(x)")
    table = messages["display_data"]["data"]
    assert on_kernels(table["text/plain"]) >= {"In[3]:2"}
    assert "<b>&" in table["text/plain"]
    assert "&lt;b&gt;&amp;" in table["text/html"]
    assert messages["execute_result"]["data"]["text/plain"] == "np.float64(2999998.0)"

    messages = in_kernel("%%explain\ny = x * 2 + 1\ny + y[:3]")
    assert on_kernels(messages["display_data"]["data"]["text/plain"]) == {"In[7]:2"}
    assert messages["execute_reply"]["status"] == "error"  # which stops "Run All"
    assert "extension.py" not in "".join(messages["error"]["traceback"])

    in_kernel("from cyops._fuse.explanation import explaining; told = []")
    count = "with explaining(told.append): helper(x)\nlen(told[-1].steps)"
    assert value_of(count) == "1"
    in_kernel("%unload_ext cyops")
    assert value_of(count) == "0"
