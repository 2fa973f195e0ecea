from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from ..types import Array, DType, Shape
from .operations import Operation

class Program:
    def __init__(
        self,
        steps: Sequence[tuple[Operation, DType, tuple[int, ...], Any]],
        condition: int | None,
        values: int | None,
        labels: int | None = None,
        items: Sequence[int] = (),
        masks: Sequence[int] = (),
    ) -> None: ...

def has_loop(ufunc: np.ufunc, dtypes: tuple[DType, ...]) -> bool: ...

# For annotations only. An array stands for its own values, and for a hit where it is not zero.
Source: TypeAlias = Array | tuple[Program, tuple[Array, ...], Shape]
