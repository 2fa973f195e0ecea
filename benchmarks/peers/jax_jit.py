import types

from ..harness.sides import Call, Library
from .jax import jax


def _jit(function: Call) -> Call:
    """Compile the same code, with `np` meaning `jax.numpy`."""
    compiled = jax.jit(
        types.FunctionType(function.__code__, function.__globals__ | {"np": jax.numpy})
    )
    return lambda **inputs: jax.block_until_ready(compiled(**inputs))


LIBRARY = Library("jax.jit", {}, convert=jax.device_put, jit=_jit)
