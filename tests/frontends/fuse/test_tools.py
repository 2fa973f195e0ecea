"""What takes a function takes a fused one, and gives the same result."""

import functools
import io
import pdb
import pickle

import numpy as np
import pytest

from tests.frontends.fuse.test_real_use import run
from tests.support.fused_calls import defined, fused, is_on_kernels

X = np.arange(40.0)


def test_a_scripts_function_pickles_as_its_name(tmp_path):
    body = """
        import pickle
        PASSWORD = "hunter2"
        data = pickle.dumps(f)
        print(len(data) < 40, pickle.loads(data) is f)
    """
    assert run(tmp_path, body) == "True True"


@pytest.mark.parametrize("library", ["cloudpickle", "dill"])
def test_a_pickle_by_value_holds_no_source_and_no_unrelated_global(library):
    dumps = pytest.importorskip(library).dumps
    dumps = functools.partial(dumps, recurse=True) if library == "dill" else dumps
    wrapper = defined("""
        import functools
        UNRELATED, PASSWORD = np.full(9999, 7.25), "hunter2"  # a remark
        @cyops.fuse(min_size=0)
        def inner(x):
            with np.errstate(all="ignore"):  # another remark
                for n in range(2):
                    x = x * 2
            return x
        @functools.wraps(inner)
        def f(x):
            return inner(x)
    """)
    for function in (wrapper, wrapper.__wrapped__):
        data = dumps(function)
        assert not any(x in data for x in (b"hunter2", b"remark", np.float64(7.25).tobytes()))
        assert pickle.loads(data)(X)[1] == 4
    assert is_on_kernels(pickle.loads(data), X)


def test_joblib_tells_functions_apart_and_ignores_what_it_is_told_to(tmp_path):
    pytest.importorskip("joblib")
    body = """
        import joblib
        memory, calls = joblib.Memory("cache", verbose=0), []

        @memory.cache
        @cyops.fuse(min_size=0)
        def double(x, by=2):
            return x * by

        @memory.cache(ignore=["note"])
        @cyops.fuse(min_size=0)
        def triple(x, by=3, note=""):
            print(note, end="")
            return x * by

        x = np.arange(3)
        print(double(x)[1], triple(x, note="a")[1], triple(x, note="b")[1])
    """
    assert run(tmp_path, body) == "a2 3 3"


def scaled(frame, by=2):
    return frame.assign(b=frame.a.to_numpy() * by)


def test_dask_maps_it_over_partitions_and_gives_it_a_token_of_its_own():
    pd, dd = pytest.importorskip("pandas"), pytest.importorskip("dask.dataframe")
    from dask.tokenize import tokenize

    frame = pd.DataFrame({"a": X})
    result = dd.from_pandas(frame, 3).map_partitions(fused(scaled)).compute()
    pd.testing.assert_frame_equal(result, scaled(frame))
    functions = fused(scaled), fused(scaled), fused(lambda frame: -frame)
    first, second, third = (tokenize(each, ensure_deterministic=True) for each in functions)
    assert first == second != third


def test_pdb_lists_the_line_of_an_error_and_shows_values():
    function = fused(defined("def f(x):\n    y = x + 1\n    z = y + x[:2]\n    return y, z\n"))
    with pytest.raises(ValueError) as caught:
        function(X)
    shown = io.StringIO()
    debugger = pdb.Pdb(stdin=io.StringIO("list\np y[3]\nquit\n"), stdout=shown, readrc=False)
    debugger.use_rawinput = False
    debugger.reset()
    debugger.interaction(None, caught.tb)
    assert "3  ->\t    z = y + x[:2]" in shown.getvalue()
    assert "4.0" in shown.getvalue()


@pytest.mark.filterwarnings("ignore:Adding a function with a")
def test_line_profiler_times_each_line():
    profiler_type, hits = pytest.importorskip("line_profiler").LineProfiler, []
    source = "def f(x):\n    for _ in range(3):\n        x = x * 2\n    return x.sum()\n"
    for function in (defined(source), fused(defined(source))):
        profiler = profiler_type()
        assert profiler(function)(X) == 8 * X.sum()
        hits.append([line[:2] for each in profiler.get_stats().timings.values() for line in each])
    assert hits[0] == hits[1] == [(2, 4), (3, 3), (4, 1)]


SHELL = """
        from IPython.core.interactiveshell import InteractiveShell
        shell = InteractiveShell.instance()
        def cell(text):
            shell.run_cell(text).raise_error()
"""


@pytest.mark.parametrize("mode, wrapper", [("2", ""), ("2", "@np.errstate()"), ("2 --full", "")])
def test_autoreload_runs_the_new_code(tmp_path, mode, wrapper):
    pytest.importorskip("IPython")
    body = f"""{SHELL}
        import os, pathlib, sys, time
        text = "import cyops, numpy as np\\n@cyops.fuse(min_size=0)\\n{wrapper}\\n"
        text += "def g(x): return x * 2"
        (path := pathlib.Path("edited.py").resolve()).write_text(text)
        sys.path.insert(0, str(path.parent))
        cell("%load_ext autoreload\\n%autoreload {mode}")
        cell("from edited import g")
        cell("pass")
        path.write_text(text.replace("x * 2", "x * 30"))
        os.utime(path, (time.time() + 9, time.time() + 9))
        cell("pass")
        told = cyops.explain(shell.user_ns["g"], np.ones(3))
        print(told.result[0], len(told.steps))
    """
    assert run(tmp_path, body) == "30.0 1"


@pytest.mark.parametrize("magic", ["%%time", "%%prun -q", "%%capture"])
def test_a_cell_under_a_magic_is_fused(tmp_path, magic):
    pytest.importorskip("IPython")
    body = f"""{SHELL}
        shell.user_ns.update(cyops=cyops)
        cell("{magic}\\n\\n@cyops.fuse(min_size=0)\\ndef g(x):\\n    return x * 2\\n")
        cell("{magic}\\ndef h(x):\\n    return x * 3")
        cell("h = cyops.fuse(h, min_size=0)")
        print([len(cyops.explain(shell.user_ns[name], np.ones(3)).steps) for name in "gh"])
    """
    assert run(tmp_path, body) == "[1, 1]"
