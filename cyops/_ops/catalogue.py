"""Looking ops up by name, and inferring their results."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from .._rules.spec import ArraySpec
from . import bands, diagonals, find, order, reductions, select
from .calls import Asked, Definition


class Op(NamedTuple):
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

    name: str
    synonyms: tuple[str, ...]
    dtypes: tuple[str, ...]
    function: Callable[..., Any]


Op.__module__ = "cyops"

_OPS = {
    name: Op(each.name, each.synonyms, each.dtypes, getattr(module, each.name))
    for module in (bands, diagonals, find, order, reductions, select)
    for each in vars(module).values()
    if isinstance(each, Definition)
    for name in (each.name, *each.synonyms)
}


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
    if name not in _OPS:
        import difflib

        nearest = difflib.get_close_matches(name, _OPS, n=1, cutoff=0)[0]
        raise KeyError(f"get_op: there is no op {name!r}; did you mean {nearest!r}?")
    return _OPS[name]


def list_ops() -> tuple[Op, ...]:
    """Return every `Op`, sorted by name.

    Examples
    --------
    >>> cyops.list_ops()[0].name
    'all'
    """
    return tuple(entry for name, entry in sorted(_OPS.items()) if name == entry.name)


def infer(
    op: str | Op | Callable[..., Any], *args: object, **kwargs: object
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
        Errors are those that the op would raise before it reads a value.

    Examples
    --------
    >>> cyops.infer("trace", cyops.ArraySpec((None, 3, 3), "int8"))
    ArraySpec(shape=(None,), dtype=int64)
    >>> cyops.infer(cyops.argwhere, np.eye(4), dtype=np.int32)
    ArraySpec(shape=(None, 2), dtype=int32)
    """
    function = get_op(op).function if isinstance(op, str) else getattr(op, "function", op)
    if not any(function is entry.function for entry in _OPS.values()):
        raise TypeError(f"infer: op must be a cyops op or the name of one, not {op!r}")
    specs: ArraySpec | tuple[ArraySpec, ...] = function(*map(Asked, args[:1]), *args[1:], **kwargs)  # type: ignore[operator]
    return specs
