"""The ops by name, and what every call passes through: error naming and the route to Dask."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ParamSpec, TypeVar, cast

from .._arrays.foreign import dask_shape, is_dask_array
from .._arrays.intake import DaskOperand, as_array
from .._errors import NAMED_ERRORS, name_error
from .._expr.conditions import Condition, Lazy
from .._rules.dtypes import KERNEL_DTYPES
from .._rules.masks import ABSENT
from .._rules.spec import WEAK_TYPES, ArraySpec

P = ParamSpec("P")
R = TypeVar("R")

ARRAY_PARAMETERS = ("cond", "x", "y", "v")


@dataclass(frozen=True)
class Op:
    """An op, as `get_op` and `list_ops` describe it.

    Attributes
    ----------
    name : str
    synonyms : tuple of str
        Other names that `get_op` and `infer` accept.
    dtypes : tuple of str
        The dtypes that run on kernels.
    function : callable

    Examples
    --------
    >>> cyops.get_op("band_part").function is cyops.matrix_band_part
    True
    """

    __module__ = "cyops"

    name: str
    synonyms: tuple[str, ...]
    dtypes: tuple[str, ...]
    function: Callable[..., Any]
    _rule: Callable[..., tuple[Any, ...]] = field(repr=False)
    _weak: tuple[str, ...] = field(repr=False)


_ops: dict[str, Op] = {}


def op(
    rule: Callable[..., tuple[Any, ...]],
    *,
    synonyms: tuple[str, ...] = (),
    dtypes: tuple[str, ...] = KERNEL_DTYPES,
    weak: tuple[str, ...] = (),
) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Register a public function. `weak` names the parameters where Python numbers stay such."""

    def register(function: Callable[P, R]) -> Callable[P, R]:
        name = function.__name__
        unary: Callable[..., R] = function

        @functools.wraps(function)
        def call(*args: P.args, **kwargs: P.kwargs) -> R:
            try:
                try:
                    if len(args) == 1 and not kwargs:  # unpacking shows in a small call's time
                        return unary(args[0])
                    return function(*args, **kwargs)
                except DaskOperand:
                    pass
                from .. import _dask

                return cast(R, _dask.route(entry, args, kwargs))
            except NAMED_ERRORS as error:
                name_error(name, error)
                raise

        call.__module__ = "cyops"
        entry = Op(name, synonyms, dtypes, call, rule, weak)
        _ops.update(dict.fromkeys((name, *synonyms), entry))
        return call

    return register


def get_op(name: str) -> Op:
    """Look an op up by its name or a synonym.

    Parameters
    ----------
    name : str

    Returns
    -------
    Op

    Raises
    ------
    KeyError
        If there is no such op. The message suggests the nearest name.

    Examples
    --------
    >>> cyops.get_op("MatrixDiag").name
    'diag'
    """
    if not isinstance(name, str):
        raise TypeError(f"get_op: name must be a string, not {name!r}")
    if name not in _ops:
        import difflib

        nearest = difflib.get_close_matches(name, _ops, n=1, cutoff=0)[0]
        raise KeyError(f"get_op: there is no op {name!r}; did you mean {nearest!r}?")
    return _ops[name]


def list_ops() -> tuple[Op, ...]:
    """Return every `Op`, sorted by name.

    Examples
    --------
    >>> cyops.list_ops()[0].name
    'argwhere'
    """
    return tuple(entry for name, entry in sorted(_ops.items()) if name == entry.name)


def spec_of(value: Any) -> ArraySpec:
    """Describe anything that an op takes as an array, computing nothing."""
    if type(value) is Lazy:
        value = value._array
    if is_dask_array(value):
        return ArraySpec(dask_shape(value), value.dtype)
    if not isinstance(value, ArraySpec | Condition):
        value = as_array(value)
    return ArraySpec(value.shape, value.dtype)


def apply_rule(entry: Op, /, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
    """Run an op's rule on the specs of its arguments."""
    bound = inspect.signature(entry.function).bind(*args, **kwargs)
    bound.apply_defaults()
    arguments = []
    for name, value in bound.arguments.items():
        keeps_its_form = value is ABSENT or (name in entry._weak and type(value) in WEAK_TYPES)
        is_array = name in ARRAY_PARAMETERS and not keeps_its_form
        arguments.append(spec_of(value) if is_array else value)
    return entry._rule(*arguments)


def _resolve(op: object) -> Op:
    if isinstance(op, str):
        return get_op(op)
    for entry in _ops.values():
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
        A tuple of them for `nonzero`, and the spec of its bounds for `bounding_box`. Errors are
        those that the op would raise for these shapes and dtypes.

    Examples
    --------
    >>> cyops.infer("trace", cyops.ArraySpec((None, 3, 3), "int8"))
    ArraySpec(shape=(None,), dtype=int64)
    >>> cyops.infer(cyops.argwhere, np.eye(4), dtype=np.int32)
    ArraySpec(shape=(None, 2), dtype=int32)
    """
    entry = _resolve(op)
    try:
        shape, dtype, *_ = apply_rule(entry, *args, **kwargs)
    except NAMED_ERRORS as error:
        name_error(entry.name, error)
        raise
    if isinstance(shape, list):
        return tuple(ArraySpec(each, dtype) for each in shape)
    return ArraySpec(shape, dtype)
