"""Arrow's arrays, chunked arrays, tables and record batches."""

import numpy as np

from ..facts import Facts, Habit, Reading, Zone
from ..foreign import ArrowData
from ..labels import labelled
from . import array_likes
from .parts import joined_facts, refuse_nulls


def _holds_nulls(array: ArrowData) -> bool:
    """An encoded array keeps nulls among the values that it refers to, and need not use them."""
    if array.null_count:
        return True
    if hasattr(array, "run_ends"):
        used = array.values.slice(array.find_physical_offset(), array.find_physical_length())
        return _holds_nulls(used)
    if hasattr(array, "dictionary") and array.dictionary.null_count:
        return _holds_nulls(array.dictionary_decode())
    return hasattr(array, "storage") and _holds_nulls(array.storage)


def _nests_nulls(array: ArrowData) -> bool:
    """Whether there are nulls inside its lists or structs."""
    if not hasattr(array, "flatten") or hasattr(array, "keys"):  # a map cannot be flattened
        return False
    inner = array.flatten()
    children = inner if isinstance(inner, list) else [inner]
    return any(_holds_nulls(child) or _nests_nulls(child) for child in children)


def _is_ascending(dictionary: ArrowData) -> bool:
    values = dictionary.drop_null()
    return bool(values.equals(values.sort()))


def _read_column(column: ArrowData, owner: str) -> Reading:
    kind = column.type
    if str(kind).startswith(("int", "uint", "float", "double", "bool")) and not column.null_count:
        return np.asarray(column), None
    chunks = list(getattr(column, "chunks", [column]))
    if any(map(_holds_nulls, chunks)):
        refuse_nulls(owner)
    facts = Facts(owner, nulls=any(map(_nests_nulls, chunks)))
    if hasattr(kind, "index_type"):
        if kind.ordered and not all(_is_ascending(chunk.dictionary) for chunk in chunks):
            facts = facts._replace(own_order=".indices")
            if len(chunks) == 1:
                facts = facts._replace(ranks=lambda: np.asarray(chunks[0].indices))
        if any(chunk.dictionary.null_count for chunk in chunks):
            column = column.cast(kind.value_type)  # or the unused null makes floats of integers
    array = np.asarray(column)
    if array.dtype.kind == "M":
        zone = getattr(getattr(kind, "value_type", kind), "tz", None)
        return array, facts._replace(zone=Zone.ZONED if zone else Zone.NAIVE)
    return array, facts if facts.nulls or facts.own_order else None


def _read_table(table: ArrowData, owner: str) -> Reading:
    axes = (None, labelled(table.schema.names))
    if not table.num_columns:
        return np.asarray(table), None
    columns = [_read_column(column, owner) for column in table.columns]
    arrays = [column for column, _ in columns]
    array = np.stack(arrays, axis=1)  # as np.asarray(table) does
    facts = joined_facts(owner, array, columns)._replace(axes=axes, habits=Habit.KEYS_ARE_LABELS)
    if facts.large_integers and not facts.own_order:
        facts = facts._replace(ranks=lambda: np.stack(arrays, axis=1, dtype=object))
    return array, facts


def read(value: ArrowData, owner: str) -> Reading:
    if hasattr(value, "itercolumns"):
        return _read_table(value, owner)
    if hasattr(value, "null_count"):
        return _read_column(value, owner)
    if hasattr(value, "as_py"):
        raise TypeError(f"NumPy cannot read this {owner} as an array; pass .as_py()")
    return array_likes.read(value, owner)
