"""Arithmetic inside a condition, and arithmetic for its own sake."""

from functools import partial

import numpy as np

from . import inputs, noise
from .case import Swept, Workload

_expression = partial(Workload, threshold=noise.cut, kinds="iuf", swept=Swept.BY_SIZE)
_X_AND_Y = {"x": noise.uniform, "y": noise.other_uniform}


def _isin(count: int, swept: Swept, *clever: str) -> Workload:
    return _expression(
        f"isin {count} values",
        {"x": inputs.codes},
        cyops=f"cyops.evaluate(cyops.lazy(x).isin(values_{count}))",
        numpy=f"np.isin(x, values_{count})",
        peers={
            "NumPy": [f"idioms.table_of(values_{count}, 1000).take(x)", *clever],
            "Polars": [
                f"x.is_in(values_{count})",
                f"query(col('x').is_in(values_{count})).to_series()",
            ],
            "Numba": [
                f"numbers.look_up(x, idioms.table_of(values_{count}, 1000), np.empty(len(x), bool))"
            ],
        },
        constants={f"values_{count}": np.random.default_rng(0).permutation(1000)[:count]},
        dtype="int32",
        lazy_operators=1,
        swept=swept,
    )


EXPRESSIONS = (
    _expression(
        "count_nonzero abs(x-y)>t",
        _X_AND_Y,
        cyops="cyops.count_nonzero(abs(cyops.lazy(x) - y) > t, {axis})",
        numpy="np.count_nonzero(abs(x - y) > t, {axis})",
        peers={
            "NumPy": ["np.count_nonzero(np.abs(d := x - y, out=d) > t)"],
            "numexpr": ["np.count_nonzero(ne('abs(x - y) > t'))"],
            "Polars": ["query(((col('x') - col('y')).abs() > t).sum()).item()"],
            "Numba": ["numbers.count_apart(x, y, native.type(t))"],
        },
        lazy_operators=3,
        swept=Swept.FULLY,
    ),
    _expression(
        "flatnonzero inside a circle",
        _X_AND_Y,
        cyops="cyops.flatnonzero((cyops.lazy(x) - a)**2 + (cyops.lazy(y) - b)**2 < r)",
        numpy="np.flatnonzero((x - a)**2 + (y - b)**2 < r)",
        peers={
            "NumPy": ["np.flatnonzero(idioms.squared_distance((x, y), (a, b)) < r)"],
            "numexpr": ["np.flatnonzero(ne('(x - a)**2 + (y - b)**2 < r'))"],
            "Polars": ["query(((col('x') - a)**2 + (col('y') - b)**2 < r).arg_true()).to_series()"],
            "Numba": [
                "np.flatnonzero(numbers.in_circle(x, y, *np.float32([a, b, r]), "
                "np.empty(len(x), bool)))"
            ],
        },
        constants={"a": 0.5, "b": 0.25, "r": 0.03 / np.pi},
        unknown_size=True,
        lazy_operators=6,
    ),
    _expression(
        "count_nonzero exp(x-y)>t",
        _X_AND_Y,
        cyops="cyops.count_nonzero(np.exp(cyops.lazy(x) - y) > t)",
        numpy="np.count_nonzero(np.exp(x - y) > t)",
        peers={
            "NumPy": ["np.count_nonzero(np.exp(d := x - y, out=d) > t)"],
            "numexpr": ["np.count_nonzero(ne('exp(x - y) > t'))"],
            "Polars": ["query(((col('x') - col('y')).exp() > t).sum()).item()"],
            "Numba": ["numbers.count_exp_above(x, y, native.type(t))"],
        },
        rivals_tolerance=1e-5,  # Each library has an exp of its own.
        lazy_operators=3,
    ),
    _expression(
        "count_nonzero flags&6==0",
        {"flags": inputs.codes},
        cyops="cyops.count_nonzero((cyops.lazy(flags) & 6) == 0)",
        numpy="np.count_nonzero((flags & 6) == 0)",
        peers={
            "NumPy": ["flags.size - np.count_nonzero(flags & 6)"],
            "numexpr": ["np.count_nonzero(ne('(flags & 6) == 0'))"],
            "Polars": ["query(((col('flags') & 6) == 0).sum()).item()"],
            "Numba": ["numbers.count_clear(flags, native.type(6))"],
        },
        dtype="uint16",
        lazy_operators=2,
    ),
    _expression(
        "flatnonzero gaps in times",
        {"x": noise.timestamps},
        cyops="cyops.flatnonzero(cyops.lazy(x[1:]) - x[:-1] > gap)",
        numpy="np.flatnonzero(x[1:] - x[:-1] > gap)",
        peers={
            "NumPy": ["np.flatnonzero(np.diff(x.view(np.int64)) > gap.astype(np.int64))"],
            "Polars": ["query((col('x').diff() > gap.item()).arg_true() - 1).to_series()"],
            "Numba": ["np.flatnonzero(numbers.gaps(x, gap, np.empty(len(x) - 1, bool)))"],
        },
        constants={"gap": np.timedelta64(10, "ms")},
        dtype="datetime64[ms]",
        unknown_size=True,
        lazy_operators=2,
    ),
    _expression(
        "evaluate 2x+3y",
        _X_AND_Y,
        cyops="cyops.evaluate(2 * cyops.lazy(x) + 3 * cyops.lazy(y))",
        numpy="2 * x + 3 * y",
        peers={
            "numexpr": ["ne('2*x + 3*y')"],
            "Polars": ["2 * x + 3 * y", "query(2 * col('x') + 3 * col('y')).to_series()"],
            "Numba": ["numbers.weighted_sum(x, y, *np.float32([2, 3]), np.empty_like(x))"],
        },
        kinds="biufc",
        lazy_operators=3,
        swept=Swept.FULLY,
    ),
    _expression(
        "allclose of equal arrays",
        {"x": noise.uniform, "y": noise.uniform},
        cyops="np.allclose(cyops.lazy(x), y)",
        numpy="np.allclose(x, y)",
        peers={
            "NumPy": ["(abs(x - y) <= 1e-8 + 1e-5 * abs(y)).all()"],
            "numexpr": ["ne('abs(x - y) <= atol + rtol * abs(y)').all()"],
            "Polars": [
                "query(((col('x') - col('y')).abs() <= atol + rtol * col('y').abs()).all()).item()"
            ],
            "Numba": ["numbers.count_not_close(x, y, *np.float32([rtol, atol])) == 0"],
        },
        constants={"rtol": 1e-5, "atol": 1e-8},
    ),
    _isin(5, Swept.FULLY, "idioms.equals_any(x, values_5.tolist())"),
    _isin(200, Swept.BY_SIZE),
)
