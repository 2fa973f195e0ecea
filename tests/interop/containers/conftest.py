"""Each library as a fixture, so that a test is skipped only for those that it uses."""

import pytest


def _library(module):
    return pytest.fixture(lambda: pytest.importorskip(module))


pd = _library("pandas")
pl = _library("polars")
pa = _library("pyarrow")
xr = _library("xarray")
da = _library("dask.array")
torch = _library("torch")
