"""Reading, writing and summing diagonals."""

from __future__ import annotations

from typing import TYPE_CHECKING, SupportsIndex

from .._graph.nodes import call
from .._kernels.types import Array
from .._plan.run import matrices as run
from .._rules import diagonals as rules
from .._rules.dtypes import kernel_dtypes_except
from .._rules.spec import Use
from .calls import Definition

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

TRACE = Definition(
    "trace", rules.trace, run.trace, Use.REDUCE, dtypes=kernel_dtypes_except("datetime")
)
DIAG = Definition("diag", rules.diag, run.diag, Use.COPY, synonyms=("MatrixDiag",))
DIAG_PART = Definition(
    "diag_part", rules.diag_part, run.diag_part, Use.COPY, synonyms=("DiagPart",)
)
MATRIX_DIAG = Definition("matrix_diag", rules.matrix_diag, run.matrix_diag, Use.COPY)
MATRIX_DIAG_PART = Definition(
    "matrix_diag_part", rules.matrix_diag_part, run.matrix_diag_part, Use.COPY
)
MATRIX_SET_DIAG = Definition(
    "matrix_set_diag",
    rules.matrix_set_diag,
    run.matrix_set_diag,
    Use.STORE,
    Use.STORE,
    synonyms=("MatrixSetDiag",),
)


def trace(
    x: ArrayLike,
    /,
    offset: SupportsIndex = 0,
    *,
    axis1: SupportsIndex = -2,
    axis2: SupportsIndex = -1,
    out: Array | None = None,
) -> object:
    """Sum a diagonal of each matrix. The matrices are the last two axes, as in np.linalg.trace.

    Parameters
    ----------
    x : array_like of shape (..., m, n)
    offset : int, optional
        Positive is above the main diagonal. One outside the matrix gives 0.
    axis1, axis2 : int, optional
        The axes of the rows and of the columns.
    out : ndarray, optional
        Where to write the result, with exactly its shape and dtype.

    Returns
    -------
    ndarray of shape (...), or a NumPy scalar for one matrix
        Bool and signed integers sum as int64, unsigned ones as uint64. Floats and complex numbers
        keep their dtype, but are summed in double precision and rounded once.

    Examples
    --------
    >>> cyops.trace(np.arange(8).reshape(2, 2, 2))
    array([ 3, 11])
    >>> cyops.trace([[1, 2], [3, 4]], offset=1)
    np.int64(2)
    """
    return call(TRACE, (x,), (offset, axis1, axis2), out)


def diag(x: ArrayLike, /, *, out: Array | None = None) -> object:
    """Build the array with ``result[i, i] = x[i]`` for every index ``i`` of `x`, and else zeros.

    Unlike np.diag, it always builds. `matrix_diag_part` reads a matrix's diagonal.

    Parameters
    ----------
    x : array_like of shape S
        With at most 3 axes. A scalar counts as shape (1,).
    out : ndarray, optional
        Where to write the result, with exactly its shape and dtype.

    Returns
    -------
    ndarray of shape S + S

    Examples
    --------
    >>> cyops.diag([1, 2])
    array([[1, 0],
           [0, 2]])
    >>> cyops.diag(np.ones((2, 3))).shape
    (2, 3, 2, 3)
    """
    return call(DIAG, (x,), (), out)


def diag_part(x: ArrayLike, /, *, out: Array | None = None) -> object:
    """Give ``x[i, i]`` for every index ``i`` of half the shape: the inverse of `diag`.

    Parameters
    ----------
    x : array_like of shape S + S
        With 2, 4 or 6 axes.
    out : ndarray, optional
        Where to write the result, with exactly its shape and dtype.

    Returns
    -------
    ndarray of shape S

    Examples
    --------
    >>> cyops.diag_part(cyops.diag([[1, 2], [3, 4]]))
    array([[1, 2],
           [3, 4]])
    """
    return call(DIAG_PART, (x,), (), out)


def matrix_diag(v: ArrayLike, /, offset: SupportsIndex = 0, *, out: Array | None = None) -> object:
    """Build a square matrix around each vector of a batch.

    Parameters
    ----------
    v : array_like of shape (..., n)
    offset : int, optional
        The diagonal to fill. Positive is above the main one.
    out : ndarray, optional
        Where to write the result, with exactly its shape and dtype.

    Returns
    -------
    ndarray of shape (..., n + abs(offset), n + abs(offset))

    Examples
    --------
    >>> cyops.matrix_diag([1, 2], offset=1)
    array([[0, 1, 0],
           [0, 0, 2],
           [0, 0, 0]])
    """
    return call(MATRIX_DIAG, (v,), (offset,), out)


def matrix_diag_part(
    x: ArrayLike, /, offset: SupportsIndex = 0, *, out: Array | None = None
) -> object:
    """Copy a diagonal out of each matrix.

    Parameters
    ----------
    x : array_like of shape (..., m, n)
    offset : int, optional
        Positive is above the main diagonal. One outside the matrix names an empty diagonal.
    out : ndarray, optional
        Where to write the result, with exactly its shape and dtype.

    Returns
    -------
    ndarray of shape (..., d)

    Examples
    --------
    >>> cyops.matrix_diag_part(np.arange(12).reshape(2, 2, 3), offset=1)
    array([[ 1,  5],
           [ 7, 11]])
    """
    return call(MATRIX_DIAG_PART, (x,), (offset,), out)


def matrix_set_diag(
    x: ArrayLike, v: ArrayLike, /, offset: SupportsIndex = 0, *, out: Array | None = None
) -> object:
    """Replace a diagonal of each matrix.

    Parameters
    ----------
    x : array_like of shape (..., m, n)
    v : array_like
        It broadcasts to the diagonals' shape, (..., d), and casts within its kind or upward.
        Integers go into any integer or bool dtype that holds their values.
    offset : int, optional
        Positive is above the main diagonal.
    out : ndarray, optional
        Where to write the result. ``out=x`` touches only the diagonal.

    Returns
    -------
    ndarray with the shape and dtype of `x`

    Examples
    --------
    >>> cyops.matrix_set_diag(np.ones((2, 3), int), [7, 8])
    array([[7, 1, 1],
           [1, 8, 1]])
    """
    return call(MATRIX_SET_DIAG, (x, v), (offset,), out)
