"""Keeping a band of each matrix, of which the triangles are two."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, SupportsIndex

from .._graph.nodes import call
from .._kernels.types import Array
from .._plan.run.matrices import keep_band
from .._rules import diagonals as rules
from .._rules.spec import Use
from .calls import Definition

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


def _define(name: str, rule: Callable[..., object], *synonyms: str) -> Definition:
    uses = Use.STORE, Use.STORE
    return Definition(name, rule, keep_band, *uses, last_is_optional=True, synonyms=synonyms)


MATRIX_BAND_PART = _define("matrix_band_part", rules.matrix_band_part, "band_part")
TRIU = _define("triu", rules.triu)
TRIL = _define("tril", rules.tril)


def matrix_band_part(
    x: ArrayLike,
    /,
    num_lower: SupportsIndex,
    num_upper: SupportsIndex,
    *,
    out: Array | None = None,
    fill: ArrayLike | None = None,
) -> object:
    """Keep a band around the main diagonal of each matrix, and zero the rest.

    Parameters
    ----------
    x : array_like of shape (..., m, n)
    num_lower, num_upper : int
        How many diagonals to keep below and above the main one. Negative keeps them all.
    out : ndarray, optional
        Where to write the result. ``out=x`` writes only the zeros.
    fill : scalar, optional
        What to write in place of the zeros. It casts as `v` does in `matrix_set_diag`.

    Returns
    -------
    ndarray with the shape and dtype of `x`

    Examples
    --------
    >>> cyops.matrix_band_part(np.ones((3, 4), int), 0, 1)
    array([[1, 1, 0, 0],
           [0, 1, 1, 0],
           [0, 0, 1, 1]])
    """
    return call(MATRIX_BAND_PART, (x, fill), (num_lower, num_upper), out)


def triu(
    x: ArrayLike,
    /,
    k: SupportsIndex = 0,
    *,
    out: Array | None = None,
    fill: ArrayLike | None = None,
) -> object:
    """Keep the upper triangle of each matrix, and zero the rest.

    Parameters
    ----------
    x : array_like of shape (..., m, n)
        A vector is repeated as the rows of a square matrix.
    k : int, optional
        The lowest diagonal to keep. Positive is above the main one.
    out : ndarray, optional
        Where to write the result. ``out=x`` writes only the zeros.
    fill : scalar, optional
        What to write in place of the zeros. It casts as `v` does in `matrix_set_diag`.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> cyops.triu([[1, 2], [3, 4]])
    array([[1, 2],
           [0, 4]])
    """
    return call(TRIU, (x, fill), (k,), out)


def tril(
    x: ArrayLike,
    /,
    k: SupportsIndex = 0,
    *,
    out: Array | None = None,
    fill: ArrayLike | None = None,
) -> object:
    """Keep the lower triangle of each matrix, and zero the rest.

    Parameters
    ----------
    x : array_like of shape (..., m, n)
        A vector is repeated as the rows of a square matrix.
    k : int, optional
        The highest diagonal to keep. Positive is above the main one.
    out : ndarray, optional
        Where to write the result. ``out=x`` writes only the zeros.
    fill : scalar, optional
        What to write in place of the zeros. It casts as `v` does in `matrix_set_diag`.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> cyops.tril([[1, 2], [3, 4]], k=-1)
    array([[0, 0],
           [3, 0]])
    >>> cyops.tril([[1.0, 2.0], [3.0, 4.0]], fill=-np.inf)
    array([[  1., -inf],
           [  3.,   4.]])
    """
    return call(TRIL, (x, fill), (k,), out)
