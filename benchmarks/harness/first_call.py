"""A function's first call, as a new interpreter makes it. Nothing here may import cyops early."""

import importlib
import time

from .checking import FUSED, require_equal

WAYS = "plain", "fused", "fused and checked"


def seconds(module: str, name: str, scale: float, way: str) -> float:
    (function,) = (f for f in importlib.import_module(module).FUNCTIONS if f.name == name)
    call, inputs = function.plain, function.load(scale)
    start = time.perf_counter()
    if way != "plain":
        import cyops

        call = cyops.fuse(call)
    result = call(**inputs)
    taken = time.perf_counter() - start
    if way == "fused and checked":
        fresh = function.load(scale)
        require_equal((result, inputs), (function.plain(**fresh), fresh), FUSED)
    return taken
