from collections.abc import Callable

from ..types import Array

def fill_in_cancelled(reduce: Callable[..., object], q: Array, out: Array) -> None: ...
