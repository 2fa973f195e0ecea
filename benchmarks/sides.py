"""The sides of a contest: each library's calls, ready to run on data in its own format."""

import functools
import importlib.util
import os
import timeit
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

import cyops

from . import machine, numpy_idioms
from .cases import Case
from .timing import Stopwatch
from .traffic import Operands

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

    def stopwatch(self) -> Stopwatch:
        # timeit pastes the statement into its loop, so no wrapper's cost blurs the small cases.
        return timeit.Timer(self.statement, globals=self.namespace).timeit


@dataclass(frozen=True)
class Library:
    name: str
    modules: Namespace
    convert: Callable[[np.ndarray], Any] = lambda array: array
    vectors_only: bool = False
    eager: str = "{}"
    """Wraps a call so that it returns only once its result is ready."""
    jit: Callable[[Callable[..., Any]], Callable[..., Any]] | None = None

    def side(self, idiom: str, case: Case, operands: Operands) -> Side:
        converted = {name: self.convert(operand) for name, operand in operands.items()}
        namespace = {"np": np, "idioms": numpy_idioms} | self.modules | case.constants() | converted
        return Side(self.name, idiom, self.eager.format(idiom), namespace)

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

    return Library("Polars", {"pl": pl}, pl.Series, vectors_only=True)


def _pandas(_threads: int) -> Library:
    import pandas as pd

    return Library("pandas", {"pd": pd}, pd.Series, vectors_only=True)


def _numba(threads: int) -> Library:
    os.environ["NUMBA_NUM_THREADS"] = str(threads)
    from . import numba_loops

    return Library("Numba", {"loops": numba_loops})


_PEERS: Mapping[str, Callable[[int], Library]] = {
    "torch": _pytorch,
    "tensorflow": _tensorflow,
    "jax": _jax,
    "polars": _polars,
    "pandas": _pandas,
    "numba": _numba,
}


def load_peers(*, numpy_only: bool) -> tuple[list[Library], list[str]]:
    """Return the peers, each set to use every core, and the packages that were skipped."""
    present = [] if numpy_only else [name for name in _PEERS if importlib.util.find_spec(name)]
    peers = [_PEERS[package](len(machine.cores())) for package in present]
    return [NUMPY, *peers], [package for package in _PEERS if package not in present]
