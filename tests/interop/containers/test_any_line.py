"""One line, with and without `lazy`, gives the same values or an error that names a remedy."""

import copy
import operator
import pickle
import re

import numpy as np
import pytest

from cyops import lazy
from tests.support.twice import outcome


def shuffled(x):
    return np.roll(np.arange(len(x)), 1)


def labelled_grid(xr, x):
    return xr.DataArray(x, dims=("y", "x"), coords={"y": shuffled(x), "x": shuffled(x)})


# Each takes its library and a square array.
CONTAINERS = {
    "series": ("pandas", lambda pd, x: pd.Series(x[0])),
    "shuffled-series": ("pandas", lambda pd, x: pd.Series(x[0], shuffled(x))),
    "float-indexed-series": ("pandas", lambda pd, x: pd.Series(x[0], shuffled(x) / 2)),
    "nullable": ("pandas", lambda pd, x: pd.Series(np.nan_to_num(x[0]), dtype="Float64")),
    "index": ("pandas", lambda pd, x: pd.Index(x[0])),
    "extension-array": ("pandas", lambda pd, x: pd.array(np.nan_to_num(x[0]))),
    "frame": ("pandas", lambda pd, x: pd.DataFrame(x, shuffled(x), shuffled(x))),
    "grid": ("xarray", labelled_grid),
    "variable": ("xarray", lambda xr, x: xr.Variable(("y", "x"), x)),
    "polars": ("polars", lambda pl, x: pl.Series(x[0])),
    "polars-frame": ("polars", lambda pl, x: pl.DataFrame(x)),
    "arrow": ("pyarrow", lambda pa, x: pa.array(x[0])),
    "tensor": ("torch", lambda torch, x: torch.from_numpy(x)),
    "quantity": ("astropy.units", lambda units, x: x * units.km),
    "angle": ("astropy.units", lambda units, x: x * units.deg),
    "percent": ("astropy.units", lambda units, x: x * units.percent),
    "column": ("astropy.table", lambda table, x: table.Column(x[0])),
    "pint": ("pint", lambda pint, x: pint.Quantity(x, "km")),
    "dask": ("dask.array", lambda da, x: da.from_array(x, (3, 4))),
}
REDUCTIONS = ["sum", "mean", "var", "std", "min", "max", "argmin", "argmax", "any", "all"]
FUNCTIONS = """prod cumsum cumprod median nanmean nansum nanstd nanmax nanmedian nanargmax ptp
    average sort argsort unique diff round count_nonzero flatnonzero argwhere ravel
    transpose squeeze flip trace diag triu nan_to_num copy shape size ndim gradient"""


def lines_of(text):
    return [line.strip() for line in re.split("[;\n]", text) if line.strip()]


# `x` is what may be wrapped.
ALONE = [
    *(f"x.{name}({axis})" for name in REDUCTIONS for axis in ("", "0", "axis=-1", "axis=None")),
    *(f"np.{name}(x{axis})" for name in REDUCTIONS for axis in ("", ", 0", ", axis=-1")),
    *(f"np.{name}(x)" for name in FUNCTIONS.split()),
    *(
        f"np.{ufunc}.{method}(x)"
        for ufunc in ("add", "maximum", "multiply", "logical_and")
        for method in ("reduce", "accumulate")
    ),
    *lines_of("""
        x[0]; x[-1]; x[1:]; x[::-1]; x[[2, 0]]; x[0, 1]; x[:, 1]; x[[0, 1], [1, 2]]; x[1:][1]
        x[np.array([True, False, True, True])]; x[x > 1]; x.T; x.T[0]; len(x); list(x); 1 in x
        x.shape; x.size; x.ndim; x.clip(1, 2); x.clip(np.nan, 2); x.isin([1, np.nan])
        x.astype(int); x.astype(bool); x.astype("f4"); x.std(ddof=0); x.var(ddof=1); (x > 1).sum()
        x.sum(dtype=float); x.max(keepdims=True); np.std(x, ddof=1); np.quantile(x, 0.3); np.sin(x)
        np.percentile(x, [10, 50]); np.histogram(x, 3, (0, 4))[0]; np.clip(x, 1, 2); np.roll(x, 1)
        np.where(x > 1, x, 0); np.isin(x, [1, 2]); np.take(x, [0, 2], 0); np.stack([x, x])
        np.repeat(x, 2); np.linalg.norm(x); pickle.loads(pickle.dumps(x)).std(); copy.copy(x)[0]
        max(x); sorted(x); x.isin([1, 2])
    """),
]
# `c` is the bare container, and `r` that in reverse.
BESIDE = lines_of("""
    x[c > 1]; np.isclose(x, c); np.concatenate([x, c]); np.dot(x, c); x + c; x == c
    np.array_equal(x, c); np.average(x, weights=c); np.average(x, weights=r); x - r; x - c.T
    x - c.mean(0); np.add(x, r); np.subtract(x, r, dtype=float); divmod(x, r)[0]; x.clip(r, None)
    np.clip(x, r, None); (x - c).sum(); np.sum(x, where=r > 1); np.where(x > 1, r, 0)
""")
# The other library has the word, so the error may be its own.
HANDED_OVER = lines_of("""
    c + x; c - x; c > x; c == x; c != x; r - x; r > x; c.T - x; x @ c; x @ r; np.subtract(r, x)
    np.maximum(r, x); (c - x).sum(); c[x > 1]; r[x > 1]; c.where(x > 1); r.where(x > 1); r @ x
    r.mask(x > 1, 0); r.clip(x); r.add(x); r.fillna(x); r.loc[x > 1]; r.corr(x); r.dot(x); r.eq(x)
    r.groupby(x > 1).sum(); c.filter(x > 1); c.isin(x); type(c)(x); r[x[:, 0] > 1]
    np.array_equal(c, x); np.concatenate([c, x]); np.where(c > 1, c, x); np.isin(c, x)
    r.where(r > 1, x)
    assigned(c, x > 1, 0); assigned(r, x > 1, 0); assigned(r, "new", x)
    operator.iadd(copy.deepcopy(c), x); operator.iadd(copy.deepcopy(r), x)
""")
# Some containers skip NaN in these, so they may be refused, but only if there is one.
ANSWERED_WITHOUT_NAN = {
    *(f"np.{name}(x, axis=-1)" for name in ("sum", "mean", "max", "any")),
    *(f"x.{name}(0)" for name in ("sum", "mean", "argmin", "all")),
}
# No container means anything else by these, so none of them may be refused.
ANSWERED = {
    *(f"np.{name}(x)" for name in ("median", "nanmean", "nanstd", "nanmax", "ptp", "sort", "diff")),
    *lines_of("""
        x[1:]; x[::-1]; x.T; len(x); x.shape; x.astype("f4"); x.astype(bool); np.count_nonzero(x)
        np.quantile(x, 0.3); np.flatnonzero(x); np.roll(x, 1); np.stack([x, x]); np.linalg.norm(x)
    """),
}
# And without units, nor may these.
ANSWERED_WITHOUT_UNITS = lines_of("""
    x + c; x == c; np.isclose(x, c); np.concatenate([x, c]); np.sin(x); x.clip(1, 2)
    np.where(x > 1, x, 0); np.isin(x, [1, 2]); np.round(x); np.average(x, weights=c)
""")
# Slices, masks and comparisons keep NumPy's meaning. To Polars a mask picks columns and NaN is the
# largest number, and Arrow compares whole arrays.
NUMPYS_OWN = {
    "frame": r"^x\[. > 1\]",
    "float-indexed-series": r"^x\[1:\]",
    "polars": r"[<>=]=? ",
    "polars-frame": r"[<>=]=? |True, False",
    "arrow": r"[=!]= | in ",
}


def assigned(container, key, value):
    container = copy.deepcopy(container)
    container[key] = value
    return container


def values(result):
    if isinstance(result, list | tuple):
        return np.array([values(each) for each in result])
    return np.asarray(result.as_py() if hasattr(result, "as_py") else result, float).squeeze()


def evaluated(before, line, x, c):
    names = {"np": np, "assigned": assigned, "copy": copy, "operator": operator, "pickle": pickle}
    r = c.flip(0) if hasattr(c, "flip") else c[::-1]
    names |= {"c": c, "r": r}
    return outcome(lambda: values(eval(line, {**names, "x": eval(before, {"x": x})})))


def is_acceptable(line, ours, theirs, may_be_refused):
    if theirs.error is not None:  # the container gives the line no meaning
        return True
    actual, error, expected = *ours, theirs.result
    if error is not None:
        names_a_remedy = isinstance(error, TypeError | ValueError) and "; " in str(error)
        is_clear = names_a_remedy or isinstance(error, IndexError) or line in HANDED_OVER
        return may_be_refused and is_clear
    return actual.shape == expected.shape and np.allclose(actual, expected, equal_nan=True)


@pytest.mark.parametrize("has_nan", [False, True])
@pytest.mark.parametrize("name", CONTAINERS)
def test_wrapping_changes_no_answer(rng, name, has_nan):
    library, build = CONTAINERS[name]
    module, wrong = pytest.importorskip(library), []
    has_units = library in ("astropy.units", "pint")
    answered = {*ANSWERED, *ANSWERED_WITHOUT_UNITS * (not has_units)}
    answered |= set() if has_nan else ANSWERED_WITHOUT_NAN
    assert answered <= {*ALONE, *BESIDE}
    for line in ALONE + BESIDE + HANDED_OVER:
        if re.search(NUMPYS_OWN.get(name, "^$"), line):
            continue
        x = rng.permutation(16).reshape(4, 4) / 4
        x[0, :2] = 1, np.nan if has_nan else 2
        c = build(module, x)
        # A slice keeps its whole container's labels, so it meets that container by position.
        for before in ("x", rng.choice(["x * 2", "abs(x - 1)", "x[::-1]"][: 2 + (line in ALONE)])):
            actual, expected = (evaluated(before, line, each, c) for each in (lazy(c), c))
            may_be_refused = line not in answered or (has_units and before != "x")
            if not is_acceptable(line, actual, expected, may_be_refused):
                wrong.append(f"x = {before}; {line} gives {actual!r}, not {expected!r}")
    assert not wrong, "\n".join(" ".join(each.split()) for each in wrong)
