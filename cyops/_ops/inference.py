"""The shape and dtype of an op's result, from its rule alone."""

import inspect
from collections.abc import Callable
from typing import Any

from .._arrays.intake import read_spec
from .._errors import NAMED_ERRORS, name_error
from .._expr.nodes import Node
from .._expr.operands import Wrapper
from .._rules.spec import WEAK_TYPES, ArraySpec
from .registry import Op, get_op, list_ops


def spec_of(value: Any) -> ArraySpec:
    """Describe anything that an op takes as an array, computing nothing."""
    if isinstance(value, Wrapper):
        is_boxed = value._facts is not None and value._facts.boxed
        return ArraySpec(value._node.shape, object if is_boxed else value._node.dtype)
    if isinstance(value, ArraySpec | Node):
        return ArraySpec(value.shape, value.dtype)
    return read_spec(value)


def bind(
    entry: Op, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[dict[str, Any], list[str]]:
    """All of a call's arguments by name, and the names of the arrays that it gives."""
    signature = inspect.signature(entry.function)
    bound = signature.bind(*args, **kwargs)
    bound.apply_defaults()
    arguments = bound.arguments
    defaults = {name: signature.parameters[name].default for name in entry._arrays}
    return arguments, [name for name in entry._arrays if arguments[name] is not defaults[name]]


def apply_rule(entry: Op, arguments: dict[str, Any], arrays: list[str]) -> tuple[Any, ...]:
    """Run an op's rule on what `bind` gave, with specs in place of the arrays."""
    specs = {
        name: spec_of(arguments[name])
        for name in arrays
        if not (name in entry._weak and type(arguments[name]) in WEAK_TYPES)
    }
    return entry._rule(*(arguments | specs).values())


def _resolve(op: object) -> Op:
    if isinstance(op, str):
        return get_op(op)
    for entry in list_ops():
        if getattr(op, "function", op) is entry.function:
            return entry
    raise TypeError(f"infer: op must be a cyops op or the name of one, not {op!r}")


def infer(
    op: str | Op | Callable[..., Any], *args: Any, **kwargs: Any
) -> ArraySpec | tuple[ArraySpec, ...]:
    """Give the shape and dtype of an op's result, without reading any data.

    Parameters
    ----------
    op : function or str
        An op, its name or a synonym.
    *args, **kwargs
        The op's own arguments. An `ArraySpec` may stand for any array.

    Returns
    -------
    ArraySpec
        A tuple of them where the op gives a tuple, and the spec of its bounds for `bounding_box`.
        Errors are those that the op would raise for these shapes and dtypes.

    Examples
    --------
    >>> cyops.infer("trace", cyops.ArraySpec((None, 3, 3), "int8"))
    ArraySpec(shape=(None,), dtype=int64)
    >>> cyops.infer(cyops.argwhere, np.eye(4), dtype=np.int32)
    ArraySpec(shape=(None, 2), dtype=int32)
    """
    entry = _resolve(op)
    try:
        shape, dtype, *_ = apply_rule(entry, *bind(entry, args, kwargs))
    except NAMED_ERRORS as error:
        name_error(entry.name, error)
        raise
    if isinstance(shape, list):
        dtypes = dtype if isinstance(dtype, tuple) else [dtype] * len(shape)
        return tuple(map(ArraySpec, shape, dtypes))
    return ArraySpec(shape, dtype)
