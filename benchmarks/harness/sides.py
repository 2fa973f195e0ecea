"""The sides of a contest: each library's calls, ready to run on data in its own format."""

import functools
import importlib
import importlib.util
import os
import sys
import timeit
import tracemalloc
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import cyops

from ..cases import numpy_idioms
from ..cases.case import Case
from ..cases.traffic import Operands
from . import machine
from .timing import Stopwatch

Namespace = dict[str, Any]


@dataclass(frozen=True)
class Side:
    library: str
    idiom: str
    """The call, as a report shows it."""
    statement: str
    namespace: Namespace

    def result(self) -> Any:
        return eval(self.statement, dict(self.namespace))

    def result_and_peak(self) -> tuple[Any, int]:
        """The result, and the most bytes that the call held at once."""
        code = compile(self.statement, self.idiom, "eval")
        tracemalloc.start()
        try:
            return eval(code, dict(self.namespace)), tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    def stopwatch(self) -> Stopwatch:
        # timeit pastes the statement into its loop, so no wrapper's cost blurs the small cases.
        return timeit.Timer(self.statement, globals=self.namespace).timeit


@dataclass(frozen=True)
class Library:
    name: str
    modules: Namespace
    convert: Callable[[np.ndarray], Any] = lambda array: array
    vectors_only: bool = False
    helpers: Callable[[Namespace, Namespace], Namespace] = lambda data, constants: {}
    """Further names, made from the converted operands and the constants."""
    eager: str = "{}"
    """Wraps a call so that it returns only once its result is ready."""
    jit: Callable[[Callable[..., Any]], Callable[..., Any]] | None = None

    def side(self, idiom: str, case: Case, operands: Operands) -> Side:
        # A side that writes to shared operands would leave its answer there for the next.
        own = {name: x.copy() if case.workload.in_place else x for name, x in operands.items()}
        data = {name: self.convert(x) for name, x in own.items()}
        constants = case.constants()
        names = {"np": np, "idioms": numpy_idioms} | self.modules | self.helpers(data, constants)
        return Side(self.name, idiom, self.eager.format(idiom), names | constants | data)

    def sides(self, case: Case, operands: Operands) -> Iterator[Side]:
        """Each of the library's idioms for the case, both eager and compiled if it can be."""
        if self.vectors_only and len(case.spec.shape) > 1:
            return
        for template in case.workload.peers.get(self.name, ()):
            side = self.side(case.fill(template), case, operands)
            yield side
            if self.jit is not None and not case.workload.unknown_size:
                parameters = ", ".join(operands)
                compiled = self.jit(eval(f"lambda {parameters}: {side.idiom}", side.namespace))
                statement = self.eager.format(f"compiled({parameters})")
                namespace = side.namespace | {"compiled": compiled}
                yield Side(self.name, f"jit({side.idiom})", statement, namespace)


CYOPS = Library("cyops", {"cyops": cyops})
NUMPY = Library("NumPy", {})
OTHER_BUILD = "The other build"


@functools.cache
def other_build(folder: Path) -> Library:
    """The cyops that is built in another folder, imported beside this one."""

    def unlist() -> dict[str, Any]:
        return {name: sys.modules.pop(name) for name in [*sys.modules] if _is_cyops(name)}

    # Compiled modules import each other by their full names, so for a moment it must be `cyops`.
    ours = unlist()
    sys.path.insert(0, str(folder))
    try:
        return Library(OTHER_BUILD, {"cyops": importlib.import_module("cyops")})
    finally:
        sys.path.remove(str(folder))
        unlist()
        sys.modules.update(ours)


def _is_cyops(module: str) -> bool:
    return module.partition(".")[0] == "cyops"


def _pytorch(threads: int) -> Library:
    import torch

    torch.set_num_threads(threads)
    return Library("PyTorch", {"torch": torch}, torch.from_numpy)


def _tensorflow(threads: int) -> Library:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    import tensorflow as tf

    tf.config.set_visible_devices([], "GPU")
    tf.config.threading.set_intra_op_parallelism_threads(threads)
    jit = functools.partial(tf.function, jit_compile=True, autograph=False)
    return Library("TensorFlow", {"tf": tf}, tf.constant, jit=jit)


def _jax(_threads: int) -> Library:
    import jax  # It has no setting for threads, and takes every core.

    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_enable_x64", True)
    modules = {"jax": jax, "jnp": jax.numpy}
    return Library("JAX", modules, jax.device_put, eager="jax.block_until_ready({})", jit=jax.jit)


def _polars(threads: int) -> Library:
    os.environ["POLARS_MAX_THREADS"] = str(threads)
    os.environ.setdefault("POLARS_THP", "1")  # Huge pages, since its allocator is not glibc's.
    import polars as pl

    def helpers(columns: Namespace, _constants: Namespace) -> Namespace:
        frame = pl.LazyFrame(columns)
        return {"query": lambda *wanted: frame.select(*wanted).collect(engine="streaming")}

    series = functools.partial(pl.Series, nan_to_null=True)  # Null is its mark of a missing value.
    return Library("Polars", {"pl": pl, "col": pl.col}, series, vectors_only=True, helpers=helpers)


def _pandas(_threads: int) -> Library:
    import pandas as pd

    return Library("pandas", {"pd": pd}, pd.Series, vectors_only=True)


def _numba(_threads: int) -> Library:
    from ..cases import numba_masks, numba_numbers  # Numba takes every core that it may use.

    return Library("Numba", {"loops": numba_masks, "numbers": numba_numbers})


def _numexpr(threads: int) -> Library:
    os.environ["NUMEXPR_MAX_THREADS"] = str(threads)
    import numexpr

    def helpers(data: Namespace, constants: Namespace) -> Namespace:
        # A Python float would make it compute in float64.
        floats = {
            name: constants["native"].type(value)
            for name, value in constants.items()
            if isinstance(value, float)
        }
        return {"ne": functools.partial(numexpr.evaluate, local_dict=data | floats)}

    return Library("numexpr", {}, helpers=helpers)


def _bottleneck(_threads: int) -> Library:
    import bottleneck

    return Library("Bottleneck", {"bn": bottleneck})


def _numbagg(_threads: int) -> Library:
    import numbagg

    return Library("numbagg", {"numbagg": numbagg})


_PEERS: Mapping[str, tuple[str, Callable[[int], Library]]] = {
    "PyTorch": ("torch", _pytorch),
    "TensorFlow": ("tensorflow", _tensorflow),
    "JAX": ("jax", _jax),
    "Polars": ("polars", _polars),
    "pandas": ("pandas", _pandas),
    "Numba": ("numba", _numba),
    "numexpr": ("numexpr", _numexpr),
    "Bottleneck": ("bottleneck", _bottleneck),
    "numbagg": ("numbagg", _numbagg),
}


def load_peers(names: Collection[str]) -> tuple[list[Library], list[str]]:
    """Return these peers, each set to use every core, and the packages that are not installed."""
    wanted = dict(entry for name, entry in _PEERS.items() if name in names)
    absent = [package for package in wanted if not importlib.util.find_spec(package)]
    threads = len(machine.cores())
    return [load(threads) for package, load in wanted.items() if package not in absent], absent
