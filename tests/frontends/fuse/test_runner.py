"""`python -m cyops`, with `python` itself as the oracle."""

import os
import re
import subprocess
import sys
import sysconfig
import textwrap
import zipfile
from pathlib import Path
from typing import NamedTuple

import pytest

import cyops
from cyops.__main__ import main
from tests.support.isolation import TIME_LIMIT, needs_posix

ROOT = str(Path(cyops.__file__).parents[1])
REMEDY = "decorate it with @cyops.fuse"


class Ended(NamedTuple):
    status: int
    output: str
    errors: str


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, text):
    (path := Path(name)).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).encode())


def python(*arguments, stderr=subprocess.PIPE, **variables):
    settings = ("CYOPS_", "PYTHONUNBUFFERED", "PYTHONSAFEPATH", "PYTHONWARNINGS")
    environment = {k: v for k, v in os.environ.items() if not k.startswith(settings)}
    environment |= {"PYTHONPATH": ROOT, "PYTHONUTF8": "1", "OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(
        [sys.executable, *arguments],
        env=environment | variables,
        input="typed\n",
        stdout=subprocess.PIPE,
        stderr=stderr,
        encoding="utf-8",
        timeout=TIME_LIMIT,
    )
    return Ended(done.returncode, done.stdout, done.stderr)


def as_python(*arguments, flags=(), options=(), status=0, **more):
    ours = python(*flags, "-m", "cyops", *options, *arguments, **more)
    assert ours == python(*flags, *arguments, **more)
    assert status in (None, ours.status), ours
    return ours


def on_kernels(table):
    return set(re.findall(r"^(\S+:\d+) .* kernels$", table, re.MULTILINE))


# ---- How a program starts

INTRODUCTION = """
    "The docstring."
    import sys
    print(sys.argv, sys.path, vars(sys.modules["__main__"]) is globals(), list(globals()))
    print(__name__, __file__, __doc__, __package__, type(__loader__), type(__builtins__))
    print(__spec__ and (__spec__.name, __spec__.origin), globals().get("__cached__"))
    print(input(), file=sys.stderr)
"""


@pytest.mark.parametrize(
    ("flags", "options", "arguments"),
    [
        ("", "", "folder/script.py --explain -m x -- -h"),
        ("", "--min-size=5", "-- -odd.py -- a"),
        ("", "--min-size 5", "-mfolder.script --help"),
        ("", "", "-m package -- --min-size"),
        ("", "", "."),
        ("", "", "archive.zip a"),
        ("-P", "", "folder/script.py"),
        ("-P", "", "package"),
    ],
)
def test_a_program_starts_as_under_python(flags, options, arguments):
    for name in ("folder/script.py", "-odd.py", "package/__main__.py", "__main__.py"):
        write(name, INTRODUCTION)
    write("package/__init__.py", "import sys, __main__; print(sys.argv, dir(__main__))")
    with zipfile.ZipFile("archive.zip", "w") as archive:
        archive.write("__main__.py")
    as_python(*arguments.split(), flags=flags.split(), options=options.split())


@needs_posix
def test_a_link_imports_from_the_folder_of_its_target():
    write("folder/script.py", INTRODUCTION)
    os.symlink("folder/script.py", "link.py")
    as_python("link.py")


@pytest.mark.parametrize(
    ("source", "arguments"),
    [
        (b"# coding: latin-1\nprint('\xe9')\n", "script.py"),
        (b"\xef\xbb\xbfprint('\xc3\xa9')\r\n", "script.py"),
        (b"# \xe9\nprint(1)\n", "-m script"),
    ],
    ids=["declared", "bom", "stray-byte"],
)
def test_encodings(source, arguments):
    write("script.py", source)
    words = arguments.split()
    assert python("-m", "cyops", *words)[:2] == python(*words)[:2]


@pytest.mark.parametrize(
    "arguments", ["--bad s.py", "--min-size -1 s.py", "--min-size=x s.py", "--min-size", "-m", "--"]
)
def test_a_bad_option_gets_one_line(arguments, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(arguments.split())
    output, errors = capsys.readouterr()
    assert not output
    assert re.fullmatch("python -m cyops: .+\n", errors)


@pytest.mark.parametrize("arguments", ["--explain absent.py", "-m absent", "folder"])
def test_a_missing_program_gets_one_line(arguments):
    os.mkdir("folder")
    status, output, errors = python("-m", "cyops", *arguments.split())
    assert (status, output) == (2, "")
    assert re.fullmatch("python -m cyops: .*(absent|folder).*\n", errors)


def test_help_and_no_arguments(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--help"])
    assert "--min-size N" in capsys.readouterr().out
    main([])
    assert f"simd: {cyops.get_config()['simd']}" in capsys.readouterr().out


# ---- How it ends

ENDINGS = {
    "exit": "sys.exit()",
    "status": "sys.exit(3)",
    "message": "sys.exit('no')",
    "interrupt": "raise KeyboardInterrupt",
    "syntax": "x = (",
    "hook": "sys.excepthook = lambda *error: traceback.print_exception(*error); 1 / 0",
    "chain": """
        import numpy as np
        def helper(a):
            return a * 2 + a[:5]
        class Model:
            def __init__(self, a):
                try:
                    helper(a)
                except ValueError as error:
                    raise ExceptionGroup("both", [error, KeyError(1)]) from error
        try:
            Model(np.ones(10**6))
        except* KeyError:
            (np.ones(10**6) * 2).reshape(7)
    """,
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_program_ends_as_under_python(ending):
    """Both streams go to one log, so their order counts too."""
    start = "import atexit, sys, traceback\nprint('first')\natexit.register(print, 'last')\n"
    write("script.py", start + textwrap.dedent(ENDINGS[ending]) + "\n")
    as_python("script.py", status=None, stderr=subprocess.STDOUT)


def test_the_traceback_of_a_module_has_only_the_users_frames():
    write("package/__init__.py", "import absent")
    status, _, errors = python("-m", "cyops", "-m", "package")
    assert status == 1
    assert [Path(file).name for file in re.findall('File "(.*)"', errors)] == ["__init__.py"]


def test_threads_and_handlers_outlive_the_script():
    script = """
        import atexit, pickle, threading
        import numpy as np
        x = np.ones(10**6) * 2
        def late():
            threading.main_thread().join()
            print((x * 2).sum(), pickle.loads(pickle.dumps(late)) is late)
        threading.Thread(target=late).start()
        atexit.register(lambda: print(x.sum()))
        class Last:
            def __del__(self): print("finalised")
        last = Last()
    """
    write("script.py", script)
    assert as_python("script.py").output == "4000000.0 True\n2000000.0\nfinalised\n"


# ---- What it does between


def test_the_top_level_is_pythons():
    script = """
        "The docstring."
        from __future__ import annotations
        import warnings
        from math import *
        import numpy as np
        global count
        count: Unknown = 0
        unset: int
        def helper(a: Unknown):
            global count, kept
            count, kept = count + 1, a * 2
            warnings.warn("once", stacklevel=2)
            return a * 3
        code, x = helper.__code__, np.arange(1e6)
        for turn in range(3):
            y: float = helper(x) + 1
        print({type(globals()[name]) for name in ("x", "y", "kept")}, helper.__code__ is code)
        print(__doc__, globals().get("__annotations__"), count, count is 3, "\\d")

        total = n = 0
        for i in range(50_000):
            total += i * i % 7 if i % 20_000 else (x * i).max()
        while n < 50_000:
            n += 1
        print(total, i, n, sum([last := sqrt(k) for k in range(50_000) if k % 3]), last)
        print({k: (x + k).max() for k in range(2)}, eval("n"), locals() is globals(), dir())
    """
    write("script.py", script)
    assert as_python("script.py", flags=["-Wdefault"]).errors.count("UserWarning") == 1


def test_multiprocessing_with_every_start_method():
    script = """
        import dataclasses, multiprocessing
        import numpy as np
        x = np.arange(1e6) * 2
        @dataclasses.dataclass
        class Result:
            value: float
        def work(k):
            return Result(float((x * k).max()))
        if __name__ == "__main__":
            for method in multiprocessing.get_all_start_methods():
                with multiprocessing.get_context(method).Pool(1) as pool:
                    assert pool.map(work, [2]) == [work(2)] == [Result(3999996)]
    """
    write("script.py", script)
    status, _, errors = python("-m", "cyops", "--explain", "script.py")
    assert status == 0, errors
    assert errors.count("total") == 1


def test_libraries_take_the_scripts_own_functions():
    for name in ("cloudpickle", "dask", "joblib", "numba"):
        pytest.importorskip(name, exc_type=ImportError)  # Numba refuses the newest NumPy
    script = """
        import cloudpickle, dask, joblib, numba
        import numpy as np
        x = np.arange(1e6)
        def first(a):
            return a[1] * 2
        def made():
            return lambda a: a * 2
        assert first(x + 1) == numba.njit(first)(x + 1) == 4
        assert dask.delayed(first)(x + 1).compute() == 4
        assert joblib.Parallel(2)(joblib.delayed(first)(x + k) for k in range(2)) == [2, 4]
        assert b"_fuse" not in cloudpickle.dumps([first, made(), lambda a: a * 2])
    """
    write("script.py", script)
    status, _, errors = python("-m", "cyops", "script.py")
    assert status == 0, errors


# ---- What reaches the kernels

WORK = """\
import atexit, sys, numpy as np
def helper(a): return (a * 2 + 1).max()
x = np.arange(float(sys.argv[1]))
y = x * x + 1
atexit.register(print, helper(y))
exec(sys.argv[2])
"""


@pytest.mark.parametrize(("ending", "status"), [("pass", 0), ("sys.exit(3)", 3), ("1 / 0", 1)])
def test_the_table_comes_last_however_the_script_ends(ending, status):
    write("script.py", WORK)
    arguments = "--explain", "script.py", "1e6", ending
    ended = python("-m", "cyops", *arguments, stderr=subprocess.STDOUT)
    assert ended.status == status
    assert on_kernels(ended.output.partition("1999996000005.0\n")[2]) == {
        "script.py:2",
        "script.py:4",
    }


def test_small_arrays_get_the_remedy_unless_min_size_admits_them():
    write("script.py", WORK)
    _, output, table = python("-m", "cyops", "--explain", "script.py", "5", "")
    assert (output, on_kernels(table), REMEDY in table) == ("35.0\n", set(), True)
    _, output, table = python("-m", "cyops", "--explain", "--min-size=5", "script.py", "5", "")
    assert (output, on_kernels(table)) == ("35.0\n", {"script.py:2", "script.py:4"})


def test_an_installed_package_is_the_users_own_under_m(tmp_path):
    scheme = sysconfig.get_preferred_scheme("user")
    site = sysconfig.get_path("purelib", scheme, {"userbase": str(tmp_path)})
    for name in ("own", "other"):
        work = "import numpy as np\ndef work(n): return (np.arange(n) * 2).max()"
        write(f"{site}/{name}/{name}.py", work)
    calls = "from . import own\nfrom other import other\nown.work(1e6), other.work(1e6)"
    write(f"{site}/own/__main__.py", calls)
    variables = {"PYTHONUSERBASE": str(tmp_path), "PYTHONPATH": os.pathsep.join([ROOT, site])}
    table = python("-m", "cyops", "--explain", "-m", "own", **variables).errors
    assert on_kernels(table) == {"own.py:2"}


@pytest.mark.parametrize("value", ["0", "1", ""])
def test_the_switch_in_the_environment(value):
    script = """\
        import cyops, numpy as np
        x = np.arange(1e6); y = x * x + 1
        def plain(a): return (a * 2).max()
        fused = cyops.fuse(plain)
        print(fused.__wrapped__ is plain, any(s.on_kernels for s in cyops.explain(fused, y).steps))
    """
    write("script.py", script)
    _, output, table = python("-m", "cyops", "--explain", "script.py", CYOPS_FUSE=value)
    is_on = value != "0"
    assert output == f"True {is_on}\n"
    assert ("script.py:2" in on_kernels(table)) == is_on
    assert is_on or REMEDY not in table


def test_any_other_value_of_the_switch_is_an_error():
    status, _, errors = python("-m", "cyops", "script.py", CYOPS_FUSE="off")
    assert status == 1
    assert errors.endswith("ValueError: cyops: CYOPS_FUSE must be 0, 1 or empty, not 'off'\n")
