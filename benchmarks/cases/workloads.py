"""The calls that are timed, each with NumPy's usual idiom. `peers/` has the other rivals' calls."""

from functools import partial
from typing import Any

import numpy as np

from ..harness.results import Target
from . import inputs, shapes, traffic
from .case import Case, Workload

_VALUES, _NOISE, _CODES = {"x": inputs.values}, {"x": inputs.noise}, {"x": inputs.codes}
_TWO_NOISES, _WITH_NAN = _NOISE | {"y": inputs.other_noise}, {"x": inputs.noise_with_nan}
_SELECTION = _VALUES | {"m": inputs.selector}
_CHOICE = _VALUES | {"y": inputs.other_values, "m": inputs.selector}
_LATE_HIT, _EARLY_HIT = {"m": inputs.mask_with_late_hit}, {"m": inputs.mask_with_early_hit}

_any_dtype = partial(Workload, kinds="biufcmM")
_half_hit = partial(_any_dtype, operands={"x": inputs.readings}, density=0.5)
_mask = partial(_half_hit, operands={"m": inputs.mask}, dtype="bool", any_order=True)
_image = partial(_mask, shape=shapes.square, density=0.1)
_box = partial(_image, operands={"m": inputs.mask_with_margin}, bytes_read=traffic.margin)
_between = partial(_half_hit, operands={"x": inputs.readings, "y": inputs.values})
_first_above = partial(_half_hit, operands={"x": inputs.readings_with_late_hit}, density=0.0)
_last = partial(_mask, operands=_EARLY_HIT, density=0.0)
_select = partial(_half_hit, operands=_SELECTION)

MASKS = (
    _image("argwhere", "argwhere(m)"),
    _half_hit(
        "argwhere x>t", "argwhere(lazy(x) > t)", shape=shapes.square, density=0.01, any_order=True
    ),
    _image("nonzero", "nonzero(m)"),
    _mask("flatnonzero", "flatnonzero(m)"),
    _mask("count_nonzero", "count_nonzero(m, {axis})"),
    _half_hit("count_nonzero x>t", "count_nonzero(lazy(x) > t, {axis})"),
    _between("count_nonzero t<x<=y", "count_nonzero((lazy(x) > t) & (lazy(x) <= y), {axis})"),
    _last("find_first", "find_first(m, {axis})", "np.argmax(m, {axis})", operands=_LATE_HIT),
    _first_above("find_first x>t", "find_first(lazy(x) > t, {axis})", "np.argmax(x > t, {axis})"),
    _last(
        "find_last",
        "find_last(m, {axis})",
        "np.size(m, {axis}) - 1 - np.flip(m, {axis}).argmax({axis})",
    ),
    _box("bounding_box", "bounding_box(m)", "idioms.bounding_box(m)"),
    _select("boolean_mask", "boolean_mask(x, m, {axis_or_0})", "x[{before_axis}m]"),
    _select("where", "where(m, x, y)", operands=_CHOICE),
)


def _order(name: str, numpy: str, x: inputs.Maker = inputs.ascending, **more: Any) -> Workload:
    return Workload(name, f"{name}(x, {{axis}})", numpy, {"x": x}, kinds="biufmM", **more)


ORDER = (
    _order("is_strictly_increasing", "({later} > {earlier}).all({axis})", dtype="float64"),
    _order("is_non_decreasing", "({later} >= {earlier}).all({axis})"),
    _order("is_sorted", "({later} >= {earlier}).all({axis})"),
    _order("first_unsorted", "({later} >= {earlier}).argmin({axis}) + 1", inputs.late_drop),
)

_matrix = partial(_any_dtype, operands=_VALUES, shape=shapes.matrices)
_read = partial(_matrix, bytes_read=traffic.band(0, 0))
_build = partial(_matrix, shape=shapes.diagonals)
_set = partial(_matrix, operands=_VALUES | {"v": inputs.diagonal_values})
_band = partial(_matrix, bytes_read=traffic.band(1, 2))

MATRICES = (
    _read("trace", "trace(x)", "np.linalg.trace(x)", kinds="biufcm"),
    _build("diag", "diag(x)", "np.diag({native_x})", shape=shapes.diagonal, dtype="float64"),
    _read("diag_part", "diag_part(x)", "np.diag(x).astype(native)", shape=shapes.square),
    _build("matrix_diag", "matrix_diag(x)", "idioms.set_diag(idioms.zero_matrices(x), x)"),
    _read("matrix_diag_part", "matrix_diag_part(x)", "np.linalg.diagonal(x).astype(native, 'C')"),
    _set("matrix_set_diag", "matrix_set_diag(x, v)", "idioms.set_diag(x.astype(native, 'C'), v)"),
    _band("matrix_band_part", "matrix_band_part(x, 1, 2)", "idioms.band_part(x, 1, 2)"),
    _matrix("triu", "triu(x)", bytes_read=traffic.band(0, None)),
    _matrix("tril", "tril(x)", bytes_read=traffic.band(None, 0)),
)

_on_x = partial(Workload, operands=_NOISE, threshold=inputs.noise_threshold)
_on_xy = partial(_on_x, operands=_TWO_NOISES)
_on_codes = partial(_on_x, operands=_CODES, dtype="int32")
_on_times = partial(_on_x, operands={"x": inputs.timestamps}, dtype="datetime64[ms]")
# Each library has an exp of its own, and its own way to round the edge of a bin.
_inexact = partial(_on_xy, rivals_tolerance=1e-2)

EXPRESSIONS = (
    _on_xy("count_nonzero abs(x-y)>t", "count_nonzero(abs(lazy(x) - y) > t, {axis})", kinds="iuf"),
    _on_xy("flatnonzero inside a circle", "flatnonzero((lazy(x) - a)**2 + (lazy(y) - b)**2 < r)"),
    _inexact("count_nonzero exp(x-y)>t", "count_nonzero(np.exp(lazy(x) - y) > t)"),
    _on_codes("count_nonzero flags&6==0", "count_nonzero((lazy(x) & 6) == 0)", dtype="uint16"),
    _on_times("flatnonzero gaps in times", "flatnonzero(lazy(x[1:]) - x[:-1] > gap)"),
    _on_xy("evaluate 2x+3y", "evaluate(2 * lazy(x) + 3 * lazy(y))", kinds="biufc"),
    _on_x(
        "allclose of equal arrays", "np.allclose(lazy(x), y)", operands=_NOISE | {"y": inputs.noise}
    ),
    _on_codes(
        "isin 5 values", "evaluate(lazy(x).isin(values_5))", "np.isin(x, values_5)", kinds="iuf"
    ),
    _on_codes("isin 200 values", "evaluate(lazy(x).isin(values_200))", "np.isin(x, values_200)"),
)

# Some rivals add millions of float32 in float32. They are timed all the same.
_rounded = partial(_on_x, rounds=True, rivals_tolerance=0.1)
_masked = partial(_rounded, density=0.5, kinds="biuf")
_masked_y = partial(_masked, operands=_TWO_NOISES, kinds="")
_describe = partial(_rounded, operands=_WITH_NAN)
_lanes = partial(_on_x, density=0.5, kinds="biuf", any_order=True)
_spells = partial(_lanes, operands={"x": inputs.spells})
_quantile = partial(_rounded, rivals_tolerance=1e-5)


def _plain(op: str, suffix: str = "", **more: Any) -> Workload:
    make = _on_x if "min" in op or "max" in op else _rounded
    return make(op + suffix, f"{op}(x, {{axis}})", f"x.{op}({{axis}})", **more)


def _skipping_nan(op: str, make: Any = _rounded, kinds: str = "") -> Workload:
    calls = f"{op}(x, nan='omit', axis={{axis}})", f"np.nan{op}(x, {{axis}})"
    return make(f"nan{op}", *calls, operands=_WITH_NAN, kinds=kinds)


REDUCTIONS = (
    _plain("sum", kinds="biufcm"),
    _plain("std", kinds="biuf"),
    *(_plain(op, kinds="biufmM") for op in ("max", "argmax")),
    *(_plain(op) for op in ("mean", "var", "min", "argmin")),
    _skipping_nan("mean", kinds="f"),
    _skipping_nan("std"),
    _skipping_nan("argmax", _on_x),
    _skipping_nan("median", _quantile),
    _describe(
        "describe with NaN",
        "describe(x, nan='omit')[2:]",
        "np.nanmean(x), np.nanstd(x), np.nanmin(x), np.nanmax(x)",
    ),
    _masked("sum x>t", "sum(x, where=lazy(x) > t)", "x[x > t].sum()"),
    _masked("mean where x>t", "mean(x, where=lazy(x) > t, axis={axis})"),
    _masked_y("std of y where x>t", "std(y, where=lazy(x) > t)", "y[x > t].std()"),
    _on_x(
        "any x>t", "any(lazy(x) > t, {axis})", "(x > t).any({axis})", density=0.0, kinds="biufmM"
    ),
    _on_x("all finite", "all(np.isfinite(lazy(x)), {axis})", "np.isfinite(x).all({axis})"),
    _spells("find_runs x>t", "find_runs(lazy(x) > t, {axis})", "idioms.find_runs(x > t, {axis})"),
    _lanes(
        "longest_run x>t", "longest_run(lazy(x) > t, {axis})", "idioms.longest_run(x > t, {axis})"
    ),
    _quantile("median", "median(x, {axis})", kinds="biuf"),
    _masked("median x>t", "median(x, where=lazy(x) > t)", "np.median(x[x > t])"),
    _quantile("quantile three at once", "quantile(x, [0.05, 0.5, 0.95])"),
)

_no_floor = partial(Workload, operands=_SELECTION, bytes_read=None)
_in_place = partial(_no_floor, in_place=True)
_ROWS = _VALUES | {"rows": inputs.row_flags}
_rows_in_place = partial(_in_place, operands=_ROWS)
_on_frame = partial(_no_floor, operands={"f": inputs.frame})
_GRID = {"i": lambda s: np.arange(s.shape[0])[:, None], "j": lambda s: np.arange(s.shape[1])}
_on_grid = partial(Workload, operands=_GRID)
_on_ids = partial(Workload, operands={"x": inputs.close_ids, "ids": inputs.wanted_ids})

# These are made for one kind of input, and so are not swept.
CORNERS = (
    _on_x("max of short rows", "max(x, 1)"),
    *(_plain(op, " of two rows") for op in ("max", "sum")),
    _plain("argmax", " of bools", operands={"x": inputs.mask_with_late_hit}),
    _plain("argmax", " with a NaN", operands={"x": inputs.noise_with_late_nan}),
    _on_x(
        "sum to pick points in a ball",
        "boolean_mask(x, cyops.sum((lazy(x) - c)**2, 1) < r2)",
        "x[((x - c)**2).sum(1) < r2]",
    ),
    _no_floor("sum of some rows", "sum(x, 0, where=rows)", "x[rows[:, 0]].sum(0)", operands=_ROWS),
    _in_place("where in place", "where(m, 0, x, out=x)", "np.copyto(x, 0, where=m) or x"),
    _rows_in_place(
        "where in place by row", "where(rows, 0, x, out=x)", "idioms.assign(x, rows[:, 0], 0)"
    ),
    _in_place("sqrt with out and where", "np.sqrt(lazy(x), out=y, where=m)", operands=_CHOICE),
    _on_frame(
        "count_nonzero frame>t", "count_nonzero(lazy(f) > t)", "np.count_nonzero(f.to_numpy() > t)"
    ),
    _on_codes(
        "count_nonzero 300 equalities",
        "count_nonzero(idioms.equals_any(lazy(x), range(0, 900, 3)))",
    ),
    _on_grid(
        "count_nonzero 17 rows or a column",
        "count_nonzero(idioms.equals_any(lazy(i), range(0, 1700, 100)) | (lazy(j) == 3))",
    ),
    _on_ids("isin many values", "evaluate(np.isin(lazy(x), ids))"),
    _half_hit("asarray x>t", "np.asarray(lazy(x) > t)", "x > t"),
    _select("evaluate m&(x>t)", "evaluate(m & (lazy(x) > t))"),
    # In these NumPy keeps the order that suits it.
    _on_xy("evaluate x+y", "evaluate(lazy(x) + y)", any_order=True),
    _no_floor("boolean_mask columns", "boolean_mask(x, m, 1)", "x[:, m]", any_order=True),
    _select("where volume", "where(m, x, y)", operands=_CHOICE, any_order=True),
)

_by_label = partial(_rounded, operands=_NOISE | {"k": inputs.labels})
_by_month = partial(_rounded, operands=_NOISE | {"k": inputs.months})
_on_masked = partial(_rounded, operands={"x": inputs.masked_noise})

LABELS = (
    _by_label("mean by label", "mean(x, by=k)", "idioms.mean_by(x.ravel(), k.ravel())"),
    _by_label("describe by label", "describe(x, by=k)[2:]", "idioms.describe_by(x, k)"),
    _by_label("median by label", "median(x, by=k)", "idioms.median_by(x, k)"),
    _by_month("std by month", "std(x, 0, by=k[:, None, None])", "idioms.std_by_month(x, k)"),
    _on_x("bincount", "np.bincount(lazy(k))", operands={"k": inputs.labels}),
    _inexact("histogram", "np.histogram(lazy(x), groups, (0, 1))[0]", operands=_NOISE),
    _inexact("histogram2d", "np.histogram2d(lazy(x), y, groups, [(0, 1)] * 2)[0]"),
    _on_codes("unique codes", "np.unique(lazy(x), return_counts=True)"),
    _on_x("unique ids", "np.unique(lazy(x), return_counts=True)", operands={"x": inputs.wide_ids}),
    *(
        _on_masked(f"{op} of a masked array", f"{op}(x, nan='omit')", f"np.ma.{op}(x)")
        for op in ("mean", "std", "median")
    ),
)

EVERY_OP = (*MASKS, *ORDER, *MATRICES, *EXPRESSIONS, *REDUCTIONS)
WORKLOADS = {workload.name: workload for workload in (*EVERY_OP, *CORNERS, *LABELS)}


def case(name: str, size: int | shapes.Shape, target: Any = None, **details: Any) -> Case:
    """The named workload on a shape, or on its usual shape of this size. See `Spec` for details."""
    workload = WORKLOADS[name]
    shape = workload.shape(size) if isinstance(size, int) else size
    spec = inputs.Spec(shape, **{"dtype": workload.dtype, "density": workload.density} | details)
    return Case(workload, spec, Target(target) if isinstance(target, int | float) else target)
