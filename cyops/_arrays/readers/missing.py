"""Parts a masked array, or a column with nulls, into its values and a mask of what is missing."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..._kernels.types import Array
from ..facts import Facts
from ..foreign import ArrowData, PandasData, is_dask_array, is_from
from . import pandas, read_container

if TYPE_CHECKING:
    from polars import Series


class Parted(NamedTuple):
    values: Array  # arbitrary where they are missing
    facts: Facts | None
    is_missing: Array


_ARROW_TYPES = ("int", "uint", "half", "float", "double", "bool", "time", "date", "dur")
_POLARS_TYPES = ("Int", "UInt", "Float", "Bool", "Time", "Date", "Dur")


def _from_arrow(
    column: ArrowData, wrap: Callable[[ArrowData], object] | None = None
) -> Parted | None:
    """`wrap` makes the container that the values are read through."""
    if hasattr(column, "chunks"):
        column = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    if hasattr(column, "dictionary_decode") and not column.type.ordered:
        column = column.dictionary_decode()
    if not str(column.type).startswith(_ARROW_TYPES):
        return None
    # The same memory without its bitmap.
    buffers = [None, column.buffers()[1]]
    values = type(column).from_buffers(column.type, len(column), buffers, 0, column.offset)
    return Parted(*read_container(wrap(values) if wrap else values), np.asarray(column.is_null()))


def _from_polars(column: "Series") -> Parted | None:
    name = str(column.dtype)
    if not name.startswith(_POLARS_TYPES) or name.endswith("128"):
        return None
    # Only through Arrow does Polars show the values beneath its nulls.
    if sys.modules.get("pyarrow") and column.n_chunks() == 1:
        return _from_arrow(column.to_arrow())
    filled = column.to_physical().fill_null(strategy="zero").cast(column.dtype)
    return Parted(*read_container(filled), np.asarray(column.is_null()))


def _from_pandas(column: PandasData) -> Parted | None:
    values: PandasData = getattr(column, "array", column)
    owner = type(column).__name__
    parted: Parted | None = None
    if hasattr(values, "_mask"):  # no public way gives both without a copy
        parted = Parted(values._data, None, values._mask)
    elif hasattr(values.dtype, "pyarrow_dtype"):
        parted = _from_arrow(values.__arrow_array__(), type(values))
    elif hasattr(values, "codes") and len(values.categories):
        parted = Parted(*read_container(values.fillna(values.categories[0])), values.isna())
    if parted is None:
        return None
    return parted._replace(facts=pandas.facts_of(column, parted.facts or Facts(owner)))


def part_missing(value: Any) -> Parted | None:
    """None for anything else, and for a column of what is no number, bool or time."""
    if is_dask_array(value) and hasattr(value._meta, "filled"):
        import dask.array

        return Parted(dask.array.ma.getdata(value), None, dask.array.ma.getmaskarray(value))
    if isinstance(value, np.ndarray) and hasattr(value, "filled"):
        if value.dtype.names:
            return None
        array, facts = read_container(
            getattr(value, "unmasked", np.ndarray.view(value, np.ndarray))
        )
        if facts is None and getattr(value, "unit", None) is not None:
            facts = Facts(type(value).__name__, unit=value.unit, unit_is_a_note=True)  # type: ignore[attr-defined]
        return Parted(array, facts, np.asarray(value.mask))  # type: ignore[attr-defined]
    if is_from(value, "pandas") and getattr(value, "ndim", 0) == 1:
        return _from_pandas(value)
    if is_from(value, "polars") and hasattr(value, "to_physical"):
        return _from_polars(value)
    if is_from(value, "pyarrow") and hasattr(value, "null_count"):
        return _from_arrow(value)
    return None
