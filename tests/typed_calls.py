"""What a user's type checker must infer. `make lint` checks this file with mypy and Pyright."""

from typing import Any, assert_type

import dask.array as da
import numpy as np
from numpy.typing import NDArray

import cyops
from cyops import Condition, Lazy, Summary, lazy


def ops_on_arrays(x: NDArray[np.float32]) -> None:
    assert_type(cyops.count_nonzero(x), int)
    assert_type(cyops.count_nonzero(lazy(x) > 0), int)
    assert_type(cyops.count_nonzero(x, axis=0), NDArray[np.int64])
    assert_type(cyops.find_first(x), int)
    assert_type(cyops.find_last(x, 1), NDArray[np.int64])
    assert_type(cyops.bounding_box(x), tuple[slice, ...])
    assert_type(cyops.is_sorted(x), bool)
    assert_type(cyops.is_strictly_increasing(x), bool)
    assert_type(cyops.is_non_decreasing(x, 0), NDArray[np.bool_])
    assert_type(cyops.first_unsorted(x), int)
    assert_type(cyops.longest_run(lazy(x) > 0), int)


def expressions(x: NDArray[np.float32], mask: NDArray[np.bool_]) -> None:
    assert_type(lazy(x), Lazy)
    assert_type(lazy(x) == 1, Condition)
    assert_type(lazy(x) != x, Condition)
    assert_type(abs(2 * lazy(x) - x) ** 2, Lazy)
    assert_type(~(lazy(x) > 0) & mask | lazy(x).isnan(), Condition)
    assert_type((lazy(x).astype(int) & 6) == 0, Condition)
    assert_type(lazy(x).isin({1, 2}), Condition)
    assert_type(lazy(lazy(x) > 0), Condition)
    assert_type(cyops.evaluate(lazy(x) + 1), NDArray[Any])


def reductions(x: NDArray[np.float32]) -> None:
    assert_type(cyops.sum(x, where=lazy(x) > 0), np.float32)
    assert_type(cyops.median(x, nan="omit"), np.float32)
    assert_type(cyops.max(x), np.float32)
    assert_type(cyops.argmin(x), np.int64)
    assert_type(cyops.any(lazy(x) > 0), np.bool_)
    assert_type(cyops.describe(x), Summary)


def the_manuals_dask_calls(volume: da.Array) -> None:
    bright = lazy(volume) > 3000
    cyops.argwhere(bright).compute()
    cyops.boolean_mask(volume, bright).compute()
    cyops.count_nonzero(bright, axis=(1, 2)).compute()
    cyops.count_nonzero(volume).compute()
    cyops.bounding_box(bright).compute()
    cyops.is_sorted(volume, descending=True).compute()
    cyops.max(lazy(volume) - 3000, axis=(1, 2), where=bright, initial=0)[4:8].compute()
    cyops.describe(volume, where=bright).count.compute()


def other_ops_on_dask(x: da.Array) -> None:
    cyops.sum(x, where=x).compute()
    cyops.mean(x).compute()
    cyops.var(x, 0).compute()
    cyops.std(x, ddof=1).compute()
    cyops.min(x).compute()
    cyops.argmin(x).compute()
    cyops.argmax(x).compute()
    cyops.any(x).compute()
    cyops.all(x).compute()
    cyops.median(x, where=x).compute()
    cyops.quantile(x, 0.5).compute()
    cyops.find_runs(x)[0].compute()
    cyops.longest_run(x).compute()
    cyops.evaluate(x).compute()
    cyops.where(x, x, 0).compute()
    cyops.trace(x).compute()
    cyops.triu(x, fill=1).compute()
