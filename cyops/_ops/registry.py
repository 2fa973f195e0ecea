"""Declaring ops, and looking them up by name."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ParamSpec, TypeVar

from .._arrays.facts import Use
from .._expr import table
from .._rules.dtypes import KERNEL_DTYPES
from .guard import guarded

P = ParamSpec("P")
R = TypeVar("R")

# The `arrays` of an op that takes only a condition.
COND = {"cond": Use.TRUTH}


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
    _arrays: Mapping[str, Use] = field(repr=False, hash=False)
    _weak: tuple[str, ...] = field(repr=False)


_ops: dict[str, Op] = {}


def op(
    rule: Callable[..., tuple[Any, ...]],
    *,
    arrays: Mapping[str, Use],
    weak: tuple[str, ...] = (),
    synonyms: tuple[str, ...] = (),
    dtypes: tuple[str, ...] = KERNEL_DTYPES,
) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Register a public function.

    `arrays` names the parameters that take arrays, with what the op does with each. `weak` names
    those where Python numbers stay such.
    """

    def register(function: Callable[..., Any]) -> Callable[..., Any]:
        name = function.__name__

        def to_dask(*args: Any, **kwargs: Any) -> Any:
            return table.BACK_ENDS["dask"](entry, args, kwargs)

        call = guarded(function, arrays, to_dask)
        call.__module__ = "cyops"
        entry = Op(name, synonyms, dtypes, call, rule, arrays, weak)
        _ops.update(dict.fromkeys((name, *synonyms), entry))
        table.OPS[name] = call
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
    'all'
    """
    return tuple(entry for name, entry in sorted(_ops.items()) if name == entry.name)
