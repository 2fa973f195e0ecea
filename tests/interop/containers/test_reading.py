"""Other libraries' arrays are read in place, or refused if np.asarray would misread them."""

import subprocess
import sys

import numpy as np
import pytest

import cyops
from cyops import lazy
from tests.interop.containers.answers import assert_refused, hits
from tests.interop.containers.no_copy import ascending_values, assert_read_in_place
from tests.support.memory import peak_bytes

VIEWS = {
    "pandas-series": ("pandas", lambda pd, x: pd.Series(x, copy=False)),
    "pandas-index": ("pandas", lambda pd, x: pd.Index(x, copy=False)),
    "pandas-frame": ("pandas", lambda pd, x: pd.DataFrame(x.reshape(-1, 4), copy=False)),
    "xarray": ("xarray", lambda xr, x: xr.DataArray(x.reshape(-1, 4))),
    "arrow": ("pyarrow", lambda pa, x: pa.array(x)),
    "arrow-chunked": ("pyarrow", lambda pa, x: pa.chunked_array([x])),
    "polars": ("polars", lambda pl, x: pl.Series(x)),
    "pandas-nullable": ("pandas", lambda pd, x: pd.arrays.FloatingArray(x, np.zeros(x.size, bool))),
    "torch": ("torch", lambda torch, x: torch.from_numpy(x).reshape(-1, 4)),
}


@pytest.mark.parametrize(("library", "wrap"), VIEWS.values(), ids=VIEWS)
def test_read_without_a_copy(library, wrap):
    values = ascending_values()
    assert_read_in_place(wrap(pytest.importorskip(library), values), values)


def test_a_wrapper_around_a_dask_array_is_refused():
    chunked = pytest.importorskip("dask.array").ones((3, 3))
    assert_refused(pytest.importorskip("xarray").DataArray(chunked), r"\.data")


@pytest.mark.parametrize("kind", ["csr_array", "coo_matrix", "dok_array"])
def test_sparse_matrices_are_refused(kind):
    assert_refused(getattr(pytest.importorskip("scipy.sparse"), kind)(np.eye(3)), r"\.toarray\(")


@pytest.mark.parametrize(
    "value", [None, {1: 2}, {1, 2}, iter([1, 2]), object()], ids=lambda value: type(value).__name__
)
def test_non_arrays_are_refused(value):
    assert_refused(value, "pass an array")


def test_a_list_that_holds_itself():
    endless = []
    endless += [endless, endless]
    with pytest.raises(ValueError, match=r"^argwhere: .*nested deeper"):
        cyops.argwhere(endless)


def test_a_list_of_dask_arrays_is_refused_before_it_is_computed(da):
    def fail(block):
        raise AssertionError("computed")

    chunked = da.ones(3).map_blocks(fail, meta=np.ones(0))
    for nested in ([chunked, chunked], ([[1, 2, 3]], [chunked])):
        assert_refused(nested, r"of Array backed by Dask.*stack")
    assert cyops.count_nonzero(da.stack([da.ones(3)] * 2)).compute() == 6


def test_infer_reads_no_stored_data(tmp_path):
    zarr, h5py = pytest.importorskip("zarr"), pytest.importorskip("h5py")
    shape = (10**6, 10**6)
    with h5py.File(tmp_path / "data.h5", "w") as file:
        for stored in (
            zarr.zeros(shape, chunks=(1000, 1000), dtype="f4"),
            file.create_dataset("x", shape, "f4", chunks=(100, 100)),
        ):
            assert cyops.infer("triu", stored) == cyops.ArraySpec(shape, "f4")
            assert cyops.infer("where", stored, stored, 0) == cyops.ArraySpec(shape, "f4")
        rows = file.create_dataset("rows", (2,), np.dtype(("i2", 3)))
        assert cyops.infer("triu", rows) == cyops.ArraySpec(rows[...].shape, "i2")


def test_a_tensor_that_requires_grad(torch):
    tensor = torch.tensor([0.0, 2.0], requires_grad=True)
    for name in ("argwhere", "is_sorted", "lazy"):
        with pytest.raises(RuntimeError, match=rf"^{name}: .*Tensor.*detach"):
            getattr(cyops, name)(tensor)
    assert hits(tensor.detach()) == [1]
    with torch.no_grad():
        assert hits(tensor) == [1]


def test_a_wide_frame_is_not_visited_column_by_column(pd):
    frame = pd.DataFrame(np.ones((1, 100_000)))
    assert cyops.count_nonzero(lazy(frame) > 0) == frame.size
    assert peak_bytes(lambda: lazy(frame)) < frame.size // 10


def test_readers_are_loaded_on_demand_and_import_no_library():
    code = """if True:
        import importlib, pkgutil, sys, cyops
        from cyops._arrays import readers
        assert not [name for name in sys.modules if name.startswith(readers.__name__ + ".")]
        names = [module.name for module in pkgutil.iter_modules(readers.__path__)]
        for name in names:
            importlib.import_module(f"{readers.__name__}.{name}")
        assert "pandas" in names and not set(names) & set(sys.modules)
    """
    subprocess.run([sys.executable, "-c", code], check=True)
