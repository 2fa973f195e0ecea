"""Plain NumPy functions that deferring could slow down or bloat. A model wrote them."""

import math

import numpy as np

from ..harness.results import Target
from .function import Array, Call, Draw, Functions

FUNCTIONS = Functions(target=Target(0.8), spare_arrays=3)
on = FUNCTIONS.on


def _vector(n: int = 1_000_000) -> Call:
    return on(lambda d: [d.normal(n, dtype="f8")])


def _sparse_vector(d: Draw) -> list[Array]:
    return [d.normal(4_000_000, dtype="f8"), d.uniform(4_000_000) < 1e-4 / d.scale]


def _sparse_rows(d: Draw) -> list[Array]:
    return [d.normal(100_000, 100, dtype="f8"), d.uniform(100_000) < 1e-3 / d.scale**0.5]


# A selection of few items must not keep costing passes over the whole array.


@_vector()
def shrink_a_selection(x: Array) -> Array:
    tail, n = x[x > 3], 0
    while len(tail) > 1 and n < 100:
        tail = tail[tail > 3 + n / 100]
        n += 1
    return tail


@on(_sparse_vector)
def len_of_a_selection(x: Array, mask: Array) -> tuple:
    picked, total = x[mask], 0
    for i in range(200):
        total += i % len(picked)
    return total, picked


@on(_sparse_vector)
def iterate_on_a_selection(x: Array, mask: Array) -> Array:
    picked = x[mask]
    for _ in range(20):
        picked = (picked + 2 / picked) / 2
    return picked


@on(_sparse_rows)
def median_of_few_rows(table: Array, mask: Array) -> Array:
    return np.median(table[mask], axis=0)


@on(_sparse_rows)
def mean_of_few_rows(table: Array, mask: Array) -> Array:
    return table[mask].mean(axis=0)


@on(lambda d: [d.normal(1_000_000, dtype="f8"), d.uniform(1_000_000) < 1e-3])
def costly_ufunc_under_sparse_where(x: Array, mask: Array) -> Array:
    return np.sin(x, out=np.zeros_like(x), where=mask)


# While any result is deferred, calls and item assignments go through the rules in Python.


@_vector()
def scalar_loop_while_a_result_waits(x: Array) -> float:
    doubled, total = x * 2, 0.0
    for i in range(30_000):
        total += math.sqrt(max(i, 1))
    return total + doubled.sum()


@_vector()
def fill_while_a_result_waits(x: Array) -> tuple:
    ok, out = x > 0, np.zeros(30_000)
    for i in range(30_000):
        out[i] = i
    return out, ok.sum()


@on(lambda d: [d.normal(1_000_000, dtype="f8"), d.normal(200, 200).tolist()])
def len_of_nested_list_while_a_result_waits(x: Array, grid: list) -> tuple:
    doubled, total = x * 2, 0
    for _ in range(100):
        total += len(grid)
    return total, doubled.sum()


# So does a cheap call that merely has a large argument.


@_vector()
def while_below_len(x: Array) -> float:
    i, total = 0, 0.0
    while i < len(x):
        total += x[i]
        i += 20
    return total


@_vector()
def item_loop(x: Array) -> list:
    return [x.item(i) for i in range(30_000)]


@on(lambda d: [np.sort(d.normal(1_000_000, dtype="f8")), d.normal(10_000, dtype="f8").tolist()])
def search_loop(x: Array, values: list) -> list:
    return [np.searchsorted(x, value) for value in values]


@on(
    lambda d: [x := d.normal(1_000_000, dtype="f8"), d.whole(5000, 8, high=len(x), dtype="i8")],
    writes=["x"],
)
def small_scatters(x: Array, rows: Array) -> None:
    for row in rows:
        x[row] += 1


@on(lambda d: [d.uniform(600_000) < 0.5])
def first_true(flags: Array) -> list:
    return [flags.argmax() for _ in range(1000)]


# This is quadratic unless Python extends the string in place.


@on(lambda d: d.shape(100_000))
def build_text(n: int) -> int:
    text = ""
    for _ in range(n):
        text += "0.12345,"
    return len(text)


# A shared part must be computed once.


@_vector()
def fan_out(x: Array) -> tuple:
    wave = np.sin(x) + np.cos(x)
    a, b, c, d, e, f = wave + 1, wave + 2, wave * 3, wave * 4, wave - 5, wave - 6
    return a, b, c, d, e, f


@_vector(100_000)
def chebyshev(x: Array) -> list:
    x = np.tanh(x)
    before, now, sums = np.ones_like(x), x, []
    for _ in range(100):
        before, now = now, 2 * x * now - before
        sums.append(now.sum())
    return sums


# Just above the threshold.


@on(lambda d: [d.normal(66_000, dtype="f8")], writes=["x"])
def mid_size_update(x: Array) -> None:
    for _ in range(200):
        x += 1.0


# Few items must not pay for copying or preparing a large table.


@on(lambda d: [x := d.normal(2**20, dtype="f8"), d.whole(70_000, high=len(x), dtype="i8")])
def gather_from_a_large_table(table: Array, positions: Array) -> list:
    return [table[positions].sum() for _ in range(20)]


@on(lambda d: [np.sort(d.normal(1_000_000, dtype="f8"))])
def few_items_among_many_edges(edges: Array) -> tuple:
    values = np.array([0.1, 0.2])
    return np.digitize(values, edges), np.histogram(values, edges)


@on(lambda d: [d.whole(70_000, high=d.shape(10**7)[0], dtype="i8")])
def wide_bincount(labels: Array) -> Array:
    return np.bincount(labels)


# Memory: small deferred results could keep large temporaries alive, or keep NumPy from reusing one.


@_vector(2_000_000)
def masks_of_temporaries(x: Array) -> tuple:
    a = np.roll(x, 1) > 0
    b = np.roll(x, 2) > 0
    c = np.roll(x, 3) > 0
    d = np.roll(x, 4) > 0
    e = np.roll(x, 5) > 0
    f = np.roll(x, 6) > 0
    g = np.roll(x, 7) > 0
    h = np.roll(x, 8) > 0
    return a.sum(), b.sum(), c.sum(), d.sum(), e.sum(), f.sum(), g.sum(), h.sum()


@_vector(2_000_000)
def formula_left_to_numpy(x: Array) -> Array:
    with np.errstate(all="raise"):
        return x * 2 + 1 - x + 3
