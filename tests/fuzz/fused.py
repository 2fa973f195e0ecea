"""Random programs of views, aliases, writes and reuse, against the plain function.

Every step is one whose bits NumPy fixes, as it does for a short sum, so that no rounding can flip a
later test.
"""

import re

import numpy as np

from tests.support import fused_calls as twice

# V is any square array, M one of bools, K one of labels, S a scalar, and N the variable to bind.
STEPS = {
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
# The second grammar has long lanes, whose reductions are deferred and share passes. Its arrays hold
# small integers, so that every sum is exact. R is a result that is rounded, and is only kept.
SUMMARIES = {
    "V": """
        a; b; c; d; a; b; c; d; V + V; V - V; 2 * V; -V; abs(V); np.maximum(V, S); V.clip(-9, 9)
        np.where(M, V, V); np.where(M, S, V); np.select([M, M], [V, S], 1); V.copy(); V * M
        np.zeros(a.shape); np.zeros_like(V); np.full_like(V, 3); (V - S).clip(-99, 99); V[::-1]
        V - V.max(0); V - V.min(1, keepdims=True); V + V[:1]; V + (V * 2)[:, :1]; V[:] - V[...]
        (V + 1)[::1, :]; (V.sum(0) - V) % 7; (V if S > 0 else V); touch(V); table[K]; box.item
        np.nan_to_num(V); np.roll(V, 1) + np.roll(V, 2); [V, V][1]; np.asfortranarray(V)
    """,
    "M": "m; p; m; p; V > S; V < 0; V == V; M & M; M | M; ~M; np.isnan(V); K == 1; K > S; V > 4",
    "K": "k; k; k; (K + 1) % 4; K * M",
    "S": """
        0; 1; 2; s; t; s; t; V.sum(); V.max(); V.min(); np.nansum(V); np.nanmax(V); M.sum(); K.max()
        np.count_nonzero(M); V[M].sum(); V[M].max(); K[M].min(); len(V[M]); np.ptp(V); V.argmax()
        S + S; S - S; -S; abs(S); S // 2; S > S; np.floor(S); np.maximum(S, S); max(S, 1)
        K.argmin(); V.sum(where=M); V.sum(0).max(); V[1:].sum()
        float(S); np.linalg.norm(V, 1, 1).min()
        V[M[:, 0]].sum(); (V[M] + S).sum(); table[K[M]].sum(); S ** 2; 1 // S; u[0]; u[-1]
    """,
    "R": """
        V.mean(); V.std(); V.var(ddof=1); V.mean(0); V.std(1); np.nanmean(V); np.nanstd(V, 0)
        V[M].mean(); V[M].std(); M.mean(); M.mean(0); K.mean(); K[M].var(); M[M].mean(); S / S
        np.linalg.norm(V); np.sqrt(abs(S)); np.average(V, weights=K); V[M[:, 0]].mean(axis=0)
        np.histogram(V, 4, (-4, 4)); np.histogram(V[M], [-9, 0, 9])[0]; np.histogram(V, 2)
        np.bincount(K[M]); np.bincount(K[m], V[m]); np.histogram2d(V[m], K[m], [[-9, 0, 9]] * 2)[0]
        V.argmax(0); np.count_nonzero(M, axis=1); np.median(V); np.sin(V)[M].max(); V; V[M]; M; S
    """,
    "L": """
        N = V; N = V; m = M; p = M; k = K; s = S; t = S; s = S; t = S; s, t = S, S; s += S; t -= S
        r = R; r = R; w = R; w = R; r, w = R, R; r = [R, R]; w = (R, (R, R)); u = [S, S]; u = S, S
        r = {"x": R, "y": R}; w = [V[k == i].sum() for i in range(3)]
        r = {i: S + i for i in (0, 1)}
        w = [V.max() for _ in map(touch, (N, N))]; r, w = np.histogram(V, 3, (-3, 3)); u = u + u
        N += V; N -= S; N *= 2; N[M] = S; N[m] = V[m]; N[p] *= 2; N[0] = S; N[1:] = V[:-1]; m &= M
        N[1:] += V[1:]; N[:-1][M[1:]] = S; np.add(V, V, out=N); np.negative(N, out=N, where=M)
        N.fill(S); touch(N); k[M] = 0; table += 1; box.touched; e = V[1:]; e += 1; kept.append(e)
        kept.append((R, R)); kept.append(r); kept += [s is t, type(t), isinstance(s, float)]
        kept.append((V.sum(), touch(N).sum(), V.sum())); kept.append((N, np.add(V, 1, out=N), S))
        q = V[m]; q = q[q > S]; q -= 1; r = q.mean(); w = q.size; t = q.sum(); assert S > -20
        kept.append(f"{S}"); N[K.argmax() % n] = 1; s = int(S)
    """,
}
_LEAVES = {"V": "abcd", "M": "mp", "K": "k", "S": "s12", "N": "abcd"}
_BLOCKS = (
    ("for _ in range(3):",),
    ("if M.any():", "else:"),
    ("if S > S:", "else:"),
    ("for row in N[:2]:",),
    ("try:", "except ValueError:"),
    ("try:", "finally:"),
    ("with box:",),
)
PRELUDE = """\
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


def filled(draw, kinds, template, depth):
    def part(found):
        kind = found[0]
        if kind == "N" or (depth <= 0 and kind != "R"):
            return draw.pick(_LEAVES[kind])
        choice = draw.pick(twice.lines(kinds[kind]))
        return f"({filled(draw, kinds, choice, depth - draw.pick((1, 2)))})"

    return re.sub(r"\b[VMKSNR]\b", part, template)


def statements(draw, kinds, count, indent):
    for _ in range(count):
        if len(indent) < 12 and draw.chance(0.15):
            for head in draw.pick(_BLOCKS):
                yield indent + filled(draw, kinds, head, 1)
                yield from statements(draw, kinds, draw.pick((1, 2, 3)), indent + "    ")
        else:
            line = draw.pick(twice.lines(kinds["L"]))
            yield indent + filled(draw, kinds, line, draw.pick((0, 1, 2, 3)))


def program(draw):
    returned = [name for name in "abcdmpkqs" if draw.chance(0.4)]
    lines = [
        *statements(draw, STEPS, draw.pick((2, 4, 8, 14)), "    "),
        f"    return kept, {', '.join(returned)}",
    ]
    shape = (draw.pick((2, 3, 7, 20)),) * 2
    a, b = (draw.rng.integers(-5, 6, shape).astype(draw.pick("ddf")) for _ in "ab")
    a[-1, 0] = draw.pick((0, np.nan))
    m, k = draw.rng.random(shape) < 0.5, draw.rng.integers(0, 4, shape, draw.pick(("i8", "u1")))
    arguments = (a, a if draw.chance(0.1) else b, m, k, np.arange(4.0))
    return (PRELUDE + "\n".join(lines) + "\n", *arguments), {"min_size": draw.pick((0, 0, a.size))}


def summarising_program(draw):
    returned = [name for name in "abcdmpkq" if draw.chance(0.25)]
    lines = [
        "    t, u, r, w, e = 2, [1, 2], 0, 0, a[0]",
        *statements(draw, SUMMARIES, draw.pick((2, 4, 8, 14)), "    "),
        f"    return kept, s, t, u, r, w, {', '.join(returned)}",
    ]
    shape = draw.pick(((6, 70), (40, 67), (70, 130), (300, 3)))
    a, b = (draw.rng.integers(-5, 6, shape).astype(float) for _ in "ab")
    a[-1, 0] = draw.pick((0, 0, 0, np.nan))
    m = draw.rng.random(shape) < draw.pick((0.5, 0.5, 0.05, 0.002))
    k = draw.rng.integers(0, 4, shape, draw.pick(("i8", "u1")))
    arguments = (a, a if draw.chance(0.1) else b, m, k, np.arange(4.0))
    return (PRELUDE + "\n".join(lines) + "\n", *arguments), {"min_size": 0, "rtol": 1e-11}


def check(_, source, *arguments, **options):
    try:
        twice.check(twice.defined(source), *arguments, may_raise=True, **options)
    except Exception as error:
        error.add_note(source.removeprefix(PRELUDE))
        raise


CASES = {"a fused program": program, "a fused program of summaries": summarising_program}
