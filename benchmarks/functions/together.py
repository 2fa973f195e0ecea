"""Several reductions of one array that no cache holds, each set beside its costliest member."""

from ..harness.results import Target
from .function import Array, Functions

FUNCTIONS = Functions(target=Target(1))
_large = FUNCTIONS.on(lambda d: [d.normal(16_000_000, dtype="f8")])


@_large
def one_statistic(x: Array) -> float:
    return x.std()


@_large
def four_statistics(x: Array) -> tuple:
    return x.mean(), x.std(), x.min(), x.max()


@_large
def one_masked_mean(x: Array) -> float:
    return x[x > 0].mean()


@_large
def four_masked_means(x: Array) -> tuple:
    return x[x > 0].mean(), x[x < 0].mean(), x[x > 1].mean(), x[x < -1].mean()
