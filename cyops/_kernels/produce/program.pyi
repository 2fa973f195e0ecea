from collections.abc import Sequence

import numpy as np

from ..types import DType
from .operations import Operation

class Program:
    def __init__(
        self,
        steps: Sequence[tuple[Operation, DType, tuple[int, ...], object]],
        condition: int | None,
        values: int | None,
        labels: int | None = None,
        items: Sequence[int] = (),
        masks: Sequence[int] = (),
    ) -> None: ...

def has_loop(ufunc: np.ufunc, dtypes: tuple[DType, ...]) -> bool: ...
