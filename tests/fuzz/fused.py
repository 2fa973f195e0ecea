"""Random programs of views, aliases, writes and reuse, against the plain function.

Every step is one whose bits NumPy fixes, as it does for a short sum, so that no rounding can flip a
later test.
"""

import re

import numpy as np

from tests.support import fused_calls as twice

# V is any square array, M one of bools, K one of labels, S a scalar, and N the variable to bind.
_KINDS = {
    "V": """
        a; b; c; d; a; b; c; d; a; b; c; d; V + V; V - S; V * V; S * V; V / 2; -V; abs(V); V ** 2
        np.sqrt(abs(V)); np.maximum(V, V); np.where(M, V, V); np.where(M, S, V); V.clip(-3, S)
        V.T; V[::-1]; V[:, ::-1]; V[...]; V.copy(); V + V[0]; V - V[:, :1]; V * M; V + K
        V.astype("f4"); np.asarray(V); np.nan_to_num(V); np.round(V, 1); table[K]; np.sort(V)
        np.select([M, M], [V, S], S); V - V.max(0); (V if M.any() else V); V.reshape(n, n)
        np.roll(V, 1); touch(V); np.triu(V); V.ravel().reshape(n, n); box.item; (e := V)
        V - V.mean(1, keepdims=True); V / V.std(0); V + np.nansum(V, 0)
        V - np.linalg.norm(V, axis=1)
    """,
    "M": """
        m; p; m; p; V > S; V <= V; V == V; M & M; M | M; M ^ M; ~M; np.isnan(V); M.T; K == 1
        np.isin(K, [0, 2]); np.isclose(V, V); M[::-1]
    """,
    "K": "k; k; k; (K + 1) % 4; K.T; K * M; np.digitize(V, [-2, 0, 2])",
    "S": """
        0; 1; 2; -1.5; s; s; V.max(); V[M].max(initial=0); V[0, 1]; np.count_nonzero(M); K.sum()
        len(V[M]); K[M].sum(); np.argmax(K); np.median(K); V[M].size; np.ptp(K); M.sum() // n
        np.asarray(S); V[0].sum(); V[0][M[0]].mean(); np.trace(V)
    """,
    "L": """
        N = V; N = V; N = V; N = V; m = M; p = M; k = K; s = S; N = N = V; N, N = V, V
        N += V; N -= S; N *= 2; m &= M; p |= M; N[M] = S; N[m] = V[m]; N[p] *= 2; N[m] += V[m]
        N[M] = V[M]; N[1:] = V[:-1]; N[:-1] = N[1:] + 1; N[...] = V; N[0] = S; N[:, 1] += 1
        N[0, 0] = S; m[0] = True; k[0] = 3; k[M] = 0; table[1] = S; table += 1; N.T[M] = S
        np.add(V, V, out=N); np.negative(V, N); np.copyto(N, V, where=M); np.putmask(N, M, S)
        np.multiply(V, 2, out=N, where=M); N.fill(S); N.sort(); touch(N); N.flat[1] = S
        kept.append(V); kept.append(V[M]); kept.append(np.bincount(K[m], minlength=2))
        kept.append(np.nonzero(M)); kept += [N is N, type(V), S]; box.item = V; box.item += 1
        box.touched; N.clip(0, 1, out=N); np.nan_to_num(N, copy=False); N[m[0]] = S; N[k[0]] = S
        kept.append([V + i for i in range(2)]); N[m[0], 1] = S; kept.append(N[m[0]] * 2)
        q = V[m]; q *= 2; kept.append(q + 1); s = q.max(initial=0); q = q[q > S]; q = q.clip(0, S)
        kept += list(V + i for i in (1, 2)); q[:1] = S; N.real[0] = S
    """,
}
_CHOICES = {
    kind: [each.strip() for line in text.strip().split("\n") for each in line.split(";")]
    for kind, text in _KINDS.items()
}
_LEAVES = {"V": "abcd", "M": "mp", "K": "k", "S": "s12", "N": "abcd"}
_BLOCKS = (
    ("for _ in range(3):",),
    ("if M.any():", "else:"),
    ("for row in N[:2]:",),
    ("try:", "except ValueError:"),
    ("try:", "finally:"),
    ("with box:",),
)
_PRELUDE = """\
class Box:
    def __init__(self, item):
        self.item = item
    touched = property(lambda self: touch(self.item))
    __enter__ = __exit__ = lambda self, *_: touch(self.item) is None
def touch(x):
    x[-1] += 1
    return x
def f(a, b, m, k, table):
    n, s, c, d, p, q, box, kept = len(a), 1, a, b + 1, ~m, a[0], Box(b), []
"""


def _filled(draw, template, depth):
    def part(found):
        kind = found[0]
        if kind == "N" or depth <= 0:
            return draw.pick(_LEAVES[kind])
        return f"({_filled(draw, draw.pick(_CHOICES[kind]), depth - draw.pick((1, 2)))})"

    return re.sub(r"\b[VMKSN]\b", part, template)


def _lines(draw, count, indent):
    for _ in range(count):
        if len(indent) < 12 and draw.chance(0.15):
            for head in draw.pick(_BLOCKS):
                yield indent + _filled(draw, head, 1)
                yield from _lines(draw, draw.pick((1, 2, 3)), indent + "    ")
        else:
            yield indent + _filled(draw, draw.pick(_CHOICES["L"]), draw.pick((0, 1, 2, 3)))


def program(draw):
    returned = [name for name in "abcdmpkqs" if draw.chance(0.4)]
    lines = [
        *_lines(draw, draw.pick((2, 4, 8, 14)), "    "),
        f"    return kept, {', '.join(returned)}",
    ]
    shape = (draw.pick((2, 3, 7, 20)),) * 2
    a, b = (draw.rng.integers(-5, 6, shape).astype(draw.pick("ddf")) for _ in "ab")
    a[-1, 0] = draw.pick((0, np.nan))
    m, k = draw.rng.random(shape) < 0.5, draw.rng.integers(0, 4, shape, draw.pick(("i8", "u1")))
    arguments = (a, a if draw.chance(0.1) else b, m, k, np.arange(4.0))
    return (_PRELUDE + "\n".join(lines) + "\n", *arguments), {"min_size": draw.pick((0, 0, a.size))}


def check(_, source, *arguments, min_size):
    try:
        twice.check(twice.defined(source), *arguments, min_size=min_size, may_raise=True)
    except Exception as error:
        error.add_note(source.removeprefix(_PRELUDE))
        raise


CASES = {"a fused program": program}
