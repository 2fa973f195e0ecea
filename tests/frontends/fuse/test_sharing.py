"""A result is the same whatever shares its pass, and an error still comes from its own line."""

import numpy as np
import pytest

from tests.support.fused_calls import check, defined, fused, lines

RESULTS = lines("""
    x.sum(); x.std(); (x * 3).var(); np.nanmean(x); x[x > 0.2].std(); x[y > 0].mean(); x.max()
    (x * y[:1]).std(); (x * y).astype("f8").std(); x.std(0); x.mean(0); (x - y).var(-1); x.argmin()
    np.exp(x)[y > 0.5].var(); np.bincount(k[y > 0], x[y > 0]); np.histogram(x, 5, (-2, 2))[0]
    x * 3; x > y; np.exp(x); x.astype("f4") + 1; (k * x).std(); np.linalg.norm(x); y.std()
    np.histogram2d(x[y > 0], y[y > 0], 4, [(-2, 2)] * 2, weights=x[y > 0])[0]; x.std(0, where=y > 0)
""")
LAYOUTS = {
    "vector": lambda x: x.ravel(),
    "matrix": lambda x: x.reshape(-1, 70),
    "fortran": lambda x: x.reshape(70, -1).T,
    "gaps": lambda x: x.reshape(-1, 70)[:, 1:-2],
    "cube": lambda x: x.reshape(-1, 7, 70),
}


def arguments(rng, dtype, layout, n):
    x, y = (1e3 + rng.standard_normal((2, n)) * 7).astype(dtype) % 5 - 2.5
    return [LAYOUTS[layout](each) for each in (x, y, rng.integers(9, size=n))]


def assert_each_has_the_bits_it_has_alone(rng, args, n_sets):
    def results_of(names):
        return fused(defined(f"def f(x, y, k):\n    return {', '.join(names)},"))(*args)

    alone = {name: np.asarray(results_of([name])[0]).tobytes() for name in RESULTS}
    for _ in range(n_sets):
        names = rng.choice(RESULTS, rng.integers(2, 12), replace=False).tolist()
        together = [np.asarray(each).tobytes() for each in results_of(names)]
        assert [x for x, found in zip(names, together, strict=True) if found != alone[x]] == []


@pytest.mark.parametrize("layout", LAYOUTS)
def test_bits_do_not_depend_on_the_other_results(engine, layout, rng):
    assert_each_has_the_bits_it_has_alone(rng, arguments(rng, "f8", layout, 490 * 20), 4)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_nor_do_they_with_the_tiles_that_users_get(dtype, layout, rng):
    assert_each_has_the_bits_it_has_alone(rng, arguments(rng, dtype, layout, 490 * 600), 8)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_all_results_at_once_are_numpys(engine, layout, rng):
    function = defined(f"def f(x, y, k):\n    return {', '.join(RESULTS)}")
    check(function, *arguments(rng, "f8", layout, 490 * 20), rtol=1e-10)


def test_a_fold_keeps_the_tiles_that_it_was_built_with(rng):
    x = rng.standard_normal((700, 300))[:, 1:]
    body = "def f(x):\n    z = x * 3\n    return ((z - z.mean()) * z).std(), {}"
    first, second = (fused(defined(body.format(more)))(x)[0] for more in ("0", "z"))
    assert first == second


@pytest.mark.parametrize(
    "line",
    lines("""
    x[x > 99].max(); np.nanargmax(x * np.nan); x.sum(axis=1); np.bincount(k - 1); x[:0].min()
    np.average(x, weights=x * 0); k.max() ** -k.max(); k.astype("u1").max() + 300; x[k.sum()]
    np.histogram(x * np.inf); int(x.max() * np.inf); (x * 2)[1:][len(x)]; x.sum()[0]
    """),
)
def test_an_error_comes_from_its_own_line_and_nothing_later_is_written(line, rng):
    source = f"def f(x, k):\n    a = x.sum()\n    b = {line}\n    x += a\n    return b"
    error = check(defined(source), rng.random(999), rng.integers(9, size=999), may_raise=True)
    assert isinstance(error, Exception)


@pytest.mark.parametrize(
    "body",
    [
        "a = x.sum(); x += 1; return a, x.sum()",
        "a = x.max(0); x[x > 2] = 0; return a, x.max(0)",
        "a, b = x.max(0), x.max(0); a += 1; return a, b",
        "a, b = x * 2, x * 2; a[0] = 9; return a, b",
        "a = x.copy(); x[0] = 9; b = a.copy(); a[1] = 7; return a, b",
        "z = x * 2; v = z[1:]; z += 1; return v, z",
        "z = x * 2; v = [z[1:]]; z[z > 2] = 0; return v, z.sum()",
        "z = x * 2; return z[1:] + np.add(z, 1, out=z)[1:]",
        "z = x * 2; z[1:] += z[:-1]; return z.max()",
        "a = [x.sum(), x * 2]; b = a; b.append(1); return a",
        "return (x.min() < 0) is np.False_, type(x.mean()), isinstance(x.mean(), float)",
    ],
)
def test_a_deferred_result_has_the_values_of_its_own_line(engine, body, rng):
    check(defined(f"def f(x):\n    {body}"), rng.integers(5, size=(40, 70)).astype(float))


@pytest.mark.parametrize(
    "body",
    [
        "a = z.T * 2 + z.T; b = z.T * 2 + x; return a, b",
        "a = (c + 1) + 2; b = d * (c + 1); return a, b",
        "return (d + 1)[1:] * (c[1:] + 1)",
        "return big[big > 0.1] + 1, big.copy() * 2, -big[x < 2]",
    ],
)
def test_numpy_reuses_the_temporaries_that_it_would(body, rng):
    x, z = rng.random((2, 300, 300))
    function = defined(f"def f(x, z, c, d, big):\n    {body}")
    check(function, x, z, x + 1j * z, z - 1j * x, x.astype(">f8"))


@pytest.mark.parametrize(
    "body",
    [
        "z = np.zeros((40, 2), ('f4', 2)); return z",
        "z = np.full_like(x, 3, ('i2', 70)); return z",
        "a = x[:, :, None] * x[0, :0]; b = x[:, :, None] * x[0, :0]; return a, b",
        "m = x.max(); return [(i, m, [m]) for i in range(300)], {i: m for i in range(300)}",
        "m = x.max(); o = None\n    for i in range(3000): o = (m, o)\n    return o[1][1][0]",
        "o = ()\n    for i in range(60): o = (o, o, x.max())\n    return o[0][1][2]",
    ],
)
def test_odd_arrays_and_heavy_displays(body, rng):
    check(defined(f"def f(x):\n    {body}"), rng.random((40, 70)))


@pytest.mark.parametrize("density", [0.001, 0.2, 0.6, 0.9])
@pytest.mark.parametrize("dtype", ["f4", "f8", "i2"])
def test_a_costly_step_at_the_hits_alone_has_numpys_bits(engine, density, dtype, rng):
    def f(x, m):
        y = np.where(m, np.hypot(x, x) ** 1.5 + np.sin(x), x % 3)
        return y, np.arctan2(x, 2)[m].max(initial=0), np.remainder(x, 7, out=x, where=m)

    check(f, (rng.standard_normal(9000) * 99).astype(dtype), rng.random(9000) < density)


def test_a_frame_reader_finds_the_plain_value_or_an_error():
    source = """
    import sys
    def peek(name):
        return sys._getframe(1).f_locals[name]
    def f(x, first, second):
        top, both = x.max(), [x.min(), x * 2]
        return float(peek(first)), isinstance(peek(first), float), len(peek(second)), top, both
    """
    check(defined(source), np.arange(99.0), "top", "both")
