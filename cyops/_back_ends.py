"""Connects the ops to their Dask back end, which is imported when the first Dask array arrives."""

from typing import Any

from ._expr import table
from ._ops.registry import Op


def _route_to_dask(entry: Op, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    from ._dask import route

    return route(entry, args, kwargs)


table.BACK_ENDS["dask"] = _route_to_dask
