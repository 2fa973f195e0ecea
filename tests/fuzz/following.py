"""The random programs of `fused`, spread over helpers of every kind, and with code going cold."""

import re

from tests.fuzz import fused
from tests.support.cooling import cooling

_PARAMETERS = "a, b, m, k, s, env"
# Each defines H, which takes those parameters, around a BODY that ends in a `return`.
_HELPERS = (
    "def H(PARAMETERS):\n    BODY",
    "def H(PARAMETERS):\n    BODY",
    "def H(a, /, b, m, k, s=1, env=None, *, unused=0):\n    BODY",
    "def H(*args):\n    PARAMETERS = args\n    BODY",
    "def H_(PARAMETERS):\n    BODY\nH = lambda a, *rest: H_(a, *rest)",
    "def H_(_, PARAMETERS):\n    BODY\nH = functools.partial(H_, 0)",
    "@passing\ndef H(PARAMETERS):\n    BODY",
    "@np.errstate(all='ignore')\ndef H(PARAMETERS):\n    BODY",
    "@cyops.unfused\ndef H(PARAMETERS):\n    BODY",
    "class H_:\n  def go(self, PARAMETERS):\n    BODY\nH = H_().go",
    "class H_:\n  def __call__(self, PARAMETERS):\n    BODY\nH = H_()",
    "class H_:\n  @classmethod\n  def go(cls, PARAMETERS):\n    BODY\nH = lambda *x: H_.go(*x)",
    "class H_:\n  def __init__(self, *x):\n    self.it = self.go(*x)\n  def go(_, PARAMETERS):\n"
    "    BODY\nH = lambda *x: H_(*x).it",
    "def H(a, b, m, k, s, env):\n  def inner(a, k, s):\n    nonlocal b, m\n    BODY\n"
    "  return inner(a, k, s)",
    "def H(PARAMETERS, depth=2):\n    if depth:\n        a = H(PARAMETERS, depth - 1)[0]\n    BODY",
    "def H_(PARAMETERS):\n    yield\n    BODY\ndef H(*x):\n  try:\n    next(g := H_(*x)), next(g)\n"
    "  except StopIteration as end:\n    return end.value",
)
_START = "n, table, box, kept = env; c, d, p, q, t, u, r, w, e = b, a, m, table, 2, [1, 2], 0, 0, 0"
# G is a call of a helper, which gives two arrays and a scalar.
_MORE = {
    "V": "G[0]; G[1]; G[0]; same(V); twice(V); bump(V); first(V, bump(N)); first(*(V, V))",
    "S": "G[2]; same(S); count(3)",
    "L": """
        N, N, s = G; N, N, s = G; G; N = N + bump(N); N = N[:] + bump(N); bump(N); add(N, V)
        c = a + 1; N = first(c, add(a, c)); kept.append(G); s = fail(V, S); s = count(4)
        kept.append([N.max() if i > 5 else i for i in range(8)])
        kept.append([i + j for i in range(5) for j in range(i) if j != S or i < 3])
    """,
}
_BLOCKS = (
    ("for i in range(9):\n  if i % 4 == 3:",),
    ("for i in range(9):\n  if i < 5: continue\n  if i == 7: break\n  if i:", "else:"),
    ("j = 0\nwhile (j := j + 1) < 30:\n  if j % 13 == 0:", "else:"),
    ("for z in [0, 0, 0, 0, N, 0]:\n  if np.ndim(z):",),
)
_PRELUDE = """\
import functools
def passing(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        return function(*args, **kwargs)
    return wrapper
same, twice, first = (lambda x: x), (lambda x: x * 2), (lambda x, _: x)
def bump(x):
    x += 1
    return x
def add(x, y):
    x += y
def count(n):
    return count(n - 1) + 1 if n else 0
def fail(x, s):
    y = x + 1
    if s > 0:
        raise ValueError(y.shape)
    return s
"""


def _body(draw, kinds, n_helpers):
    """Its statements, without indentation."""

    def call(_):
        given = fused.filled(draw, kinds, "V, V, M, K, S", draw.pick((0, 1)))
        given = re.sub(r"\bG\b", "(a, b, s)", given)
        return f"h{draw.pick(range(n_helpers))}({given}, env)" if n_helpers else "(a, b, s)"

    lines = []
    for _ in range(draw.pick((1, 2, 3, 5))):
        if not draw.chance(0.3):
            lines += fused.statements(draw, kinds, 1, "")
            continue
        for head in draw.pick(_BLOCKS):
            lines += fused.filled(draw, kinds, head, 0).split("\n")
            lines += fused.statements(draw, kinds, draw.pick((1, 2)), " " * 12)
    lines.append(fused.filled(draw, kinds, "return V, V, S", draw.pick((0, 1, 2))))
    return [re.sub(r"\bG\b", call, line) for line in lines]


def program(draw):
    grammar, make = draw.pick(
        ((fused.STEPS, fused.program), (fused.SUMMARIES, fused.summarising_program))
    )
    (_, *arguments), options = make(draw)
    kinds = {kind: f"{text};{_MORE.get(kind, '0').strip()}" for kind, text in grammar.items()}
    kinds = {kind: kinds[kind] if kind in _MORE else grammar[kind] for kind in kinds}
    kinds = {kind: re.sub(r"\s*\n\s*;", ";", text) for kind, text in kinds.items()}
    parts = [_PRELUDE]
    for number in range(n_helpers := draw.pick((1, 2, 3))):
        helper = re.sub(r"\bH(?=_?\b)", f"h{number}", draw.pick(_HELPERS))
        body = "\n    ".join([_START, *_body(draw, kinds, number)])
        parts.append(helper.replace("PARAMETERS", _PARAMETERS).replace("BODY", body) + "\n")
    body = ["env, t, u, r, w, e = (n, table, box, kept), 2, [1, 2], 0, 0, 0"]
    body += _body(draw, kinds, n_helpers)
    source = "".join(parts) + fused.PRELUDE + "    " + "\n    ".join(body) + ", kept\n"
    coldness = draw.pick(((0, 1, 1), (0, 1, 3), (4, 2, 2), (128, 16, 4096)))
    return (source, *arguments), options | {"coldness": coldness}


def check(_, *arguments, coldness, **options):
    with cooling(*coldness):
        fused.check(None, *arguments, **options)


CASES = {"a fused program with helpers": program}
