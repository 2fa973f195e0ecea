"""The ops on Dask arrays."""
