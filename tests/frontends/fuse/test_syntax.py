"""Every kind of syntax node, between a deferred result and a write to what it reads."""

import ast
import sys
import textwrap

import numpy as np
import pytest

from cyops._fuse.rewrite import names
from tests.support.fused_calls import check, defined, fused

PRELUDE = """
import asyncio, contextlib, math
class Touchy:
    "Writes to its array whenever Python runs one of its methods."
    def __init__(self, x): self.__dict__["x"] = x
    def touch(self, *_): self.x[0] += 1; return 1
    __add__ = __radd__ = __neg__ = __lt__ = __getitem__ = __setitem__ = __delitem__ = touch
    __call__ = __setattr__ = __delattr__ = __contains__ = __enter__ = __exit__ = __iadd__ = touch
    __index__ = touch
    __array_ufunc__ = None
    p = property(touch)
    def keys(self): self.touch(); return []
    def __iter__(self):
        for _ in range(2): yield self.touch()
G = 0
def f(x):
    t, r = Touchy(x), None
    z = x * 2
"""
BODIES = [
    *"""
    r = t + 1; r = 1 + t; r = z + t; r = -t; r = t < 1; r = t[0]; t[0] = z; del t[0]; r = t(z)
    t.a = z; del t.a; r = t.p; r = 1 in t; r = 1 not in t; r = 0 < 1 > t; t += 1; r = [*t]; a, b = t
    r = {**t}; r = max(*t); r = dict(**t); a, *r = t; r = list(t); r = sum(t); r = np.size([t])
    r = z is z, z is not x, not len(z), z is None; r = (z if len(z) else x) + 1; r = len(z) and z
    r = 0 or z + 1; r = [z, (z + 1,), {1: z}, {len(z)}]; r = f"{z + 1!r:>{len(z)}}"
    r = (w := z + 1) + w
    r = [z + i for i in t if i]; r = {i: z * i for i in t}; r = {(z + i).sum() for i in t}
    r = [[z + i + j for i in t] for j in t]; r = [z for z in z + 1]; r = list(z + i for i in t)
    r = (lambda a=z + 1: a + z)(); r = z[1:2], z[::2], z[...], z[None]; r = z[len(z) - 1 :]
    r: int = z + 1; w: int; r = w = z + 1; r, z = z, z + 1; (r, w), v = (z + 1, z), 1
    assert z.any(), z
    r = z + z - z * z / z // z % z ** z; r = (z > 1) & (z >= 1) | (z == 1) ^ ~(z != 1) | (z <= 1)
    r = z.astype(int) << 1 >> 1; r = +z @ -z; r = type(z), isinstance(z, np.ndarray); pass
    r = locals()["z"]; r = eval("z + 1"); r = sorted(vars()); import os; from os import path as r2
    [0][:1] = t; r = x[t:]
    r = math.sqrt(z[1]); x[0], r = 5, z; x[0] = r = 5; x.T[0] = 9; x[0] += 1; x.real += 1
    """.replace("\n", ";").split(";"),
    "class E(Exception):\n    def __init__(self, *_): t()\nz = x * 3\nr = max([1], key=E) + z",
    "class E(Exception):\n    def __init__(self): t()\ntry:\n    z = x * 3\n    raise E\n"
    "except E:\n    pass",
    "global G\nG = x + 1\nx += 1\nr = G",
    "def g(a=z + 1):\n    nonlocal z\n    z = z + a\n    x[0] = 7\ng()",
    "def g():\n    yield z\n    yield from t\nr = list(g())",
    "async def g():\n    async with contextlib.AsyncExitStack():\n        await asyncio.sleep(0)\n"
    "    async def h():\n        yield 1\n    async for _ in h():\n        t()\n    return z\n"
    "r = asyncio.run(g())",
    "class C:\n    a = z + t()\nr = C.a",
    "for i in t:\n    z = z + x\nelse:\n    r = z + 1",
    "for x[0] in (7, 8):\n    z = z + x",
    "for i in range(4):\n    r = z + i\n    if i == 1:\n        continue\n"
    "    elif i == 2:\n        break\n    z = r * 2",
    "while z.max() < 99:\n    z = z * 2\n    x += 1",
    "with t as r:\n    z = z + x",
    "with contextlib.suppress(KeyError):\n    r = z + 1\n    {}[1]\n    z = 0",
    "try:\n    r = z + 1\n    raise KeyError(z) from None\nexcept KeyError as e:\n    r = e.args\n"
    "else:\n    z = 0\nfinally:\n    x += 1",
    "try:\n    raise ExceptionGroup('', [KeyError()])\nexcept* KeyError:\n    r = z + t()",
    "try:\n    return z + 1\nfinally:\n    x += 1",
    "w = z + 1\ndel z\nx += 1\nz = w",
    "match z + 1, t:\n    case [_, 0 | None, *_] if t():\n        pass\n"
    "    case {1: 2}:\n        pass\n"
    "    case [np.ndarray() as r, Touchy(p=1)]:\n        z = z + r",
]
NEWER = {
    (3, 12): ["type T[A, *B, **C] = z\nt()\nr = T.__value__", "def g[A](a: A): t()\ng(z)"],
    (3, 14): ['r = t"{z + 1} {t()}".values'],
}
BODIES = [body.strip() for body in BODIES if body.strip()]
BODIES += [body for since, bodies in NEWER.items() if sys.version_info >= since for body in bodies]


def source_of(body):
    return PRELUDE + textwrap.indent(f"{body}\nreturn r, z\n", "    ")


@pytest.mark.parametrize("body", BODIES)
def test_the_body_does_what_it_does_unfused(body):
    check(defined(source_of(body)), np.arange(1.0, 6.0))


def test_every_kind_of_node_of_this_python_is_tried():
    tried = {type(node) for body in BODIES for node in ast.walk(ast.parse(source_of(body)))}
    families = (ast.stmt, ast.expr, ast.pattern, ast.operator, ast.unaryop, ast.cmpop, ast.boolop)
    kinds = {kind for family in families for kind in family.__subclasses__()}
    assert {kind.__name__ for kind in kinds - tried} == set()


@pytest.mark.parametrize(
    "kind",
    sorted(
        names.KNOWN - {ast.Name, ast.Constant, ast.Starred, ast.Slice, ast.FormattedValue}, key=str
    ),
)
def test_unknown_syntax_runs_right(kind, monkeypatch):
    monkeypatch.setattr(names, "KNOWN", names.KNOWN - {kind})
    using = [body for body in BODIES if kind in map(type, ast.walk(ast.parse(body)))]
    for body in using[:6] or ["pass"]:
        check(defined(source_of(body)), np.arange(1.0, 6.0))


def test_a_variable_that_a_string_names_is_a_real_array():
    pd = pytest.importorskip("pandas")

    def f(x):
        limit = x * 0 + 2  # noqa: F841
        return pd.DataFrame({"a": x}).query("a > @limit").a.to_numpy(copy=True)

    assert check(f, np.arange(5.0)).tolist() == [3, 4]


@pytest.mark.parametrize("name", ["top", "x\N{COMBINING MACRON}"])
def test_so_is_a_variable_that_is_read_before(name):
    source = f"def f(x):\n    {name} = x * 2\n    return {name}.max(), look('a > @{name}')"
    look = lambda text: sys._getframe(1).f_locals[text.partition("@")[2]]  # noqa: E731
    check(defined(source, look=look), np.arange(5.0))


def test_a_frame_never_shows_wrong_values():
    def peek():
        return list(sys._getframe(1).f_locals.values())

    def f(x):
        z = x + 1
        w = z * 2
        x += 5
        return [each.tolist() for each in peek() if isinstance(each, np.ndarray)], w

    with pytest.raises(RuntimeError, match="fuse"):  # z has been let go
        fused(f)(np.zeros(2))
