"""Runs a script or a module as `python` would, with its top level fused."""

import ast
import atexit
import builtins
import os
import pkgutil
import runpy
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import CodeType, ModuleType, TracebackType
from typing import Any, NamedTuple

from .._runtime import IS_FUSING
from .explanation import Explanation, explaining
from .gate import Gate
from .rewrite import rewritten_top_level
from .rewrite.source import NotRewritten

# Its public functions put the old `__main__` back too soon for `atexit` and threads.
_runpy: Any = runpy
_LITTLE = 0.05  # of the time
_REMEDY = """
Little of this ran on the kernels. A function that plain code calls back, as Pool.map, click and
pytest do, runs plain: decorate it with @cyops.fuse."""


class NotFound(Exception):
    pass


class _Program(NamedTuple):
    code: CodeType
    source: str | bytes | None
    loader: object
    file: str | None
    spec: ModuleSpec | None = None


def _of_module(name: str, spec: Any, code: CodeType) -> _Program:
    try:
        source = spec.loader.get_source(name)
    except (SyntaxError, UnicodeError):  # an import is less strict about the bytes of a comment
        source = None
    return _Program(code, source, spec.loader, spec.origin, spec)


def _of_script(path: str) -> _Program:
    """A folder or an archive with a `__main__.py` is a script too."""
    file = os.getcwd() if path == "." else os.path.join(os.getcwd(), path)
    is_folder = pkgutil.get_importer(file) is not None
    if is_folder or not sys.flags.safe_path:
        folder = file if is_folder else os.path.dirname(os.path.realpath(file))
        sys.path[: not sys.flags.safe_path] = [folder]
    if is_folder:
        return _of_module(*_runpy._get_main_module_details(NotFound))
    try:
        with open(file, "rb") as stream:
            source = stream.read()
    except OSError as error:
        raise NotFound(f"cannot open {path!r}: {error.strerror}") from None
    code = compile(source, file, "exec", dont_inherit=True)
    return _Program(code, source, SourceFileLoader("__main__", file), file)


def _fused(program: _Program, min_size: int | None) -> CodeType:
    code, source, _, _, spec = program
    if source is None or not IS_FUSING:
        return code
    gate = Gate(code, min_size, spec.name.partition(".")[0] if spec else "__main__")
    # The plain code has had its warnings, and none of the program's threads runs yet.
    with warnings.catch_warnings(action="ignore"), suppress(NotRewritten, RecursionError):
        return rewritten_top_level(
            gate, ast.parse(source), lambda x: compile(x, code.co_filename, "exec", 0, True)
        )
    return code


def _new_main() -> dict[str, object]:
    """It comes first, since `-m` imports packages that may look at it or keep it."""
    sys.modules["__main__"] = main = ModuleType("__main__")
    names = vars(main)
    names.update({"__annotations__": {}} if sys.version_info < (3, 14) else {})
    names.update(__builtins__=builtins)
    return names


def _describe(program: _Program, names: dict[str, object]) -> None:
    spec = program.spec
    names.update(__file__=program.file, __loader__=program.loader)
    names.update({"__cached__": spec and spec.cached} if sys.version_info < (3, 15) else {})
    names.update(__spec__=spec, __package__=spec and spec.parent)


def _flush() -> None:
    """In a log of both streams, what the program has printed must come before our last words."""
    with suppress(Exception):  # it may be closed, or anything else by now
        sys.stdout.flush()


def _users_part(traceback: TracebackType | None) -> TracebackType | None:
    entries: list[TracebackType] = []
    while traceback is not None:
        module = str(getattr(traceback.tb_frame.f_globals.get("__spec__"), "name", ""))
        if not (module.startswith("cyops.") or (module == "runpy" and not entries)):
            entries.append(traceback)
        traceback = traceback.tb_next
    for entry in reversed(entries):
        traceback = TracebackType(traceback, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    return traceback


@contextmanager
def _without_our_frames() -> Iterator[None]:
    """An error goes on to Python itself, which knows the exit status for each kind."""
    try:
        yield
    except (SystemExit, NotFound):
        raise
    except BaseException:
        theirs: Callable[..., object] = sys.excepthook

        def hook(kind: object, error: BaseException, traceback: TracebackType | None) -> None:
            sys.excepthook = theirs
            sys.last_traceback = error.__traceback__ = _users_part(traceback)
            theirs(kind, error, error.__traceback__)

        sys.excepthook = hook
        raise


def _printed_at_exit() -> Callable[[Explanation], None]:
    """After the program's traceback and its own handlers, and not in a child that it forks."""
    told, process = list[Explanation](), os.getpid()

    def show() -> None:
        for each in told if os.getpid() == process else ():
            on_kernels = sum(step.seconds for step in each.steps if step.on_kernels)
            remedy = _REMEDY if IS_FUSING and on_kernels < _LITTLE * each.seconds else ""
            _flush()
            print(f"{each}\n{remedy}".strip("\n"), file=sys.__stderr__)

    atexit.register(show)
    return told.append


def run(
    script: str | None,
    module: str | None,
    arguments: list[str],
    min_size: int | None,
    explains: bool,
) -> None:
    sys.argv[:] = [script or "-m", *arguments]
    names = _new_main()
    with _without_our_frames():
        if script is None:
            program = _of_module(*_runpy._get_module_details(module, NotFound))
            sys.argv[0] = str(program.file)
        else:
            program = _of_script(script)
        code = _fused(program, min_size)
        _describe(program, names)
        try:
            with explaining(_printed_at_exit()) if explains else nullcontext():
                exec(code, names)
        finally:
            _flush()
