"""`%load_ext cyops` and `%%explain`, for IPython and Jupyter.

It extends the shell's compiler. A transformer of syntax trees could not put the questions among
the constants of the code.
"""

import ast
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from types import CodeType
from typing import Any

from .._runtime import IS_FUSING
from .explanation import Explanation, explaining
from .gate import Gate
from .rewrite import TopLevel, rewritten_top_level
from .rewrite.building import changed
from .rewrite.names import nodes_in
from .rewrite.source import NotRewritten, warns_when_compiled

_TIMEIT = "<magic-timeit>"


def _fused(tree: TopLevel, plain: CodeType, compile_tree: Callable[[Any], CodeType]) -> CodeType:
    gate = Gate(plain, None, "__main__")
    if plain.co_filename != _TIMEIT:
        return rewritten_top_level(gate, tree, compile_tree)
    # `%timeit` puts its statements in a function, and they are to run as they would in a cell.
    timing: Any = nodes_in(tree)[1]
    return rewritten_top_level(
        gate,
        changed(tree, body=timing.body),
        lambda new: compile_tree(changed(tree, body=[changed(timing, body=new.body)])),
    )


class _Fusing:
    """Mixed into the class of the shell's compiler."""

    def __call__(self, source: object, *args: object, **kwargs: object) -> CodeType:
        compile_plain: Callable[..., CodeType] = super().__call__  # type: ignore[misc]
        plain = compile_plain(source, *args, **kwargs)
        if isinstance(source, TopLevel) and not any(map(warns_when_compiled, nodes_in(source))):
            with suppress(NotRewritten):
                return _fused(source, plain, lambda tree: compile_plain(tree, *args, **kwargs))
        return plain


def _show(shell: Any, explanation: Explanation) -> None:
    """With each cell named as in a traceback. To Jupyter it is a file with a hash for a name."""
    from IPython.display import display

    def named(file: str) -> str:
        return str((shell.compile.format_code_name(file) or [file])[-1])

    steps = tuple(step._replace(file=named(step.file)) for step in explanation.steps)
    show: Callable[[Explanation], object] = display
    show(replace(explanation, steps=steps))


def _explained(shell: Any, line: str, cell: str) -> object:
    from IPython.core.error import UsageError

    __tracebackhide__ = True
    if line.strip():
        raise UsageError("%%explain takes no arguments")
    text = "# %%explain\n" + shell.transform_cell(cell)  # so the lines count as on the screen
    file = shell.compile.cache(text, shell.displayhook.prompt_count)
    body = shell.transform_ast(shell.compile.ast_parse(text, file)).body
    last = body.pop().value if body and isinstance(body[-1], ast.Expr) else None
    # One statement at a time, as IPython compiles a cell.
    codes = [shell.compile(ast.Module([each], []), file, "exec") for each in body]
    codes += [shell.compile(ast.Expression(last), file, "eval")] if last else []
    value = None
    with explaining(partial(_show, shell)):
        for code in codes:
            value = eval(code, shell.user_global_ns, shell.user_ns)
    return None if shell.displayhook.semicolon_at_end_of_expression(text) else value


def load_ipython_extension(shell: Any) -> None:
    def explain(line: str, cell: str) -> object:
        """Run the cell, fused, and show where its time went."""
        __tracebackhide__ = True
        return _explained(shell, line, cell)

    shell.register_magic_function(explain, "cell")
    if IS_FUSING and not isinstance(shell.compile, _Fusing):
        shell.compile.__class__ = type("FusingCompiler", (_Fusing, type(shell.compile)), {})


def unload_ipython_extension(shell: Any) -> None:
    shell.magics_manager.magics["cell"].pop("explain", None)
    if type(shell.compile).__bases__[0] is _Fusing:
        shell.compile.__class__ = type(shell.compile).__bases__[1]
