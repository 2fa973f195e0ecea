"""Astropy's quantities, columns, tables and times."""

from typing import Any

import numpy as np

from ..facts import Facts, Reading, Text
from ..foreign import check_unmasked
from .array_likes import plain_array


def read(value: Any, owner: str) -> Reading:
    # Tables and times have the methods of a masked array even when nothing in them is masked.
    if hasattr(value, "has_masked_values"):
        if value.has_masked_values:
            check_unmasked(value, owner)
        return np.asarray(value), None
    if hasattr(value, "jd1"):
        if np.any(value.mask):
            check_unmasked(value, owner)
        return np.asarray(value), Facts(owner, text=Text.PARSED)
    array, unit = plain_array(value, owner), getattr(value, "unit", None)
    text = Text.PARSED if array.dtype.kind == "S" else Text.PLAIN
    if unit is None and not text:
        return array, None
    return array, Facts(owner, unit=unit, unit_is_a_note=not hasattr(value, "to_value"), text=text)
